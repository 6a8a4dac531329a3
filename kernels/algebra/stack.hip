// Putting matrices side by side and one above the other. Each is a *cell* of the result, and one
// cell or two beside each other make a *band* of its rows.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_QUARTERS : ROOMY)
#include "primitives/rows.h"
#include "primitives/value.h"

struct Cell {
  Pattern pattern;
  Value const* values;
  u32 left;

  METHOD Entry operator[](Offset e) const { return {left + pattern.indices[e], values[e]}; }
};

// Where a band's entries go.
struct Band {
  u32* indices;
  Value* values;
  i64 first;

  METHOD void set(i64 e, Entry entry) const {
    indices[first + e] = entry.col, values[first + e] = entry.value;
  }
};

// The `count` offsets of a band, from row `top` on. `right` may be null.
HOT_KERNEL add_offsets(Offsets left, Offsets right, i64 count, u32 top, i64 entries_above,
                       NewOffsets offsets) {
  Tile tile = tile_of(count);
  pipeline(
      tile.count,
      [&](u32 i) { return left[tile.first + i] + (right.exist() ? right[tile.first + i] : 0); },
      [&](u32 i, Offset sum) { offsets.set(top + tile.first + i, entries_above + sum); });
}

HOT_KERNEL copy_cell(Cell cell, Band band) {
  Tile tile = tile_of(cell.pattern.entries);
  pipeline<4>(
      tile.count, [&](u32 i) { return cell[Offset(tile.first) + i]; },
      [&](u32 i, Entry entry) { band.set(tile.first + i, entry); });
}

// Groups split the band and not its cells, since a sector that is written in parts costs double.
HOT_KERNEL join_cells(Cell left, Cell right, Pattern joined, u32 const* tile_rows, Band band) {
  for_each_entry(
      joined, tile_rows,
      [&](Offset e, u32 row) {
        Offset in_left = e - right.pattern.offsets[row], left_end = left.pattern.offsets[row + 1];
        bool is_left = in_left < left_end;
        return (is_left ? left : right)[is_left ? in_left : e - left_end];
      },
      [&](Offset e, Entry entry) { band.set(e, entry); });
}
