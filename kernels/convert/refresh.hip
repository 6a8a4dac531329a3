// Looks up the entries of one matrix in the pattern of another.
#include "convert/blocks.h"
#include "primitives/value.h"

// `stored` is a pattern of blocks. For 1x1 blocks, `placed` may take each value at its place there.
// `outside` starts at 0, and becomes the complement of the row and column of the first entry that
// has no place.
KERNEL place_entries(Pattern csr, u32 const* tile_rows, Value const* values, Pattern stored,
                     Block block, Value* placed, u64* outside) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(csr.entries);
  rows.find(RowCursor(csr.offsets, tile_rows, group_index()), tile);
  u64 first_outside = 0;
  for_each(tile.count, [&](u32 i) {
    Offset entry = tile.first + i;
    u32 col = csr.indices[entry], block_col = block.cols.quotient(col);
    Row row = stored.row(block.rows.quotient(rows[i]));
    u32 place = row.find_from_guess(block_col, block.cols.quotient(entry - csr.offsets[rows[i]]));
    if (!row.holds(place, block_col)) {
      first_outside = most(first_outside, ~(u64(rows[i]) << 32 | col));
    } else if (placed) {
      placed[row.start + place] = values[entry];
    }
  });
  report_largest(first_outside, outside);
}
