// Putting matrices side by side and one above the other. Each is a *cell* of the result.
//
// The offset of each row is first made to point at the row's end. The cells are then placed from
// right to left, and each moves the offsets back over its entries.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_QUARTERS : ROOMY)
#include "primitives/rows.h"
#include "primitives/value.h"

struct Cell {
  Pattern pattern;
  u32 top, left;
  i64 entries_above;
};

// Adds the end of each of the cell's rows to its offset, which the first cell of these rows sets.
HOT_KERNEL add_ends(Cell cell, bool is_first, NewOffsets offsets) {
  Tile tile = tile_of(cell.pattern.rows);
  i64 top = cell.top + tile.first;
  pipeline(
      tile.count,
      [&](u32 i) {
        return (is_first ? Offset(cell.entries_above) : offsets[top + i]) +
               cell.pattern.offsets[tile.first + i + 1];
      },
      [&](u32 i, Offset end) { offsets.set(top + i, end); });
}

HOT_KERNEL move_back(Cell cell, NewOffsets offsets) {
  Tile tile = tile_of(cell.pattern.rows);
  i64 top = cell.top + tile.first;
  pipeline(
      tile.count,
      [&](u32 i) { return Offset(offsets[top + i] - cell.pattern.row(tile.first + i).length); },
      [&](u32 i, Offset start) { offsets.set(top + i, start); });
}

HOT_KERNEL place_cell(Cell cell, u32 const* tile_rows, Value const* from, Offsets starts,
                      u32* indices, Value* values) {
  struct Placed {
    Offset place;
    Entry entry;
  };
  for_each_entry(
      cell.pattern, tile_rows,
      [&](Offset e, u32 row) {
        return Placed{starts[cell.top + row] + (e - cell.pattern.offsets[row]),
                      {cell.pattern.indices[e], from[e]}};
      },
      [&](Offset, Placed own) {
        indices[own.place] = cell.left + own.entry.col, values[own.place] = own.entry.value;
      });
}

// For one group.
KERNEL set_last_offset(u32 rows, i64 entries, NewOffsets offsets) {
  if (thread() == 0) offsets.set(rows, entries);
}
