// Submatrices, triangles and lists of rows: measuring the part of each row, and copying the parts.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_QUARTERS : ROOMY)
#include "algebra/row_parts.h"
#include "primitives/marks.h"
#include "primitives/prefix.h"

struct Choice {
  Offsets list;  // of the rows; null for those from `first_row` on
  u32 first_row, rows, first_col, end_col;
  bool starts_at_diagonal, ends_at_diagonal;
};

// A thread to each row, since a search is a long chain of loads.
HOT_KERNEL measure_parts(Pattern from, Choice choice, NewOffsets sources, u32* lengths) {
  Tile tile = tile_of(choice.rows, group_index(), GROUP_THREADS);
  for_each(tile.count, [&](u32 k) {
    u32 i = tile.first + k;
    u32 own = choice.list.exist() ? choice.list[i] : choice.first_row + i;
    Row row = from.row(own);
    u32 first_col = choice.starts_at_diagonal ? own : choice.first_col;
    u32 end_col = choice.ends_at_diagonal ? own + 1 : choice.end_col;
    u32 begin = first_col > 0 ? row.find_from_guess(first_col, 0) : 0;
    u32 end = end_col >= from.cols || begin == row.length || row.indices[row.length - 1] < end_col
                  ? row.length
                  : row.find(end_col);
    sources.set(i, row.start + begin);
    lengths[i] = end - begin;
  });
}

HOT_KERNEL count_parts(u32 const* lengths, u32 rows, PrefixPass pass) {
  pass.run(rows, [&](u32 i) { return lengths[i]; });
}

HOT_KERNEL copy_parts(Parts parts, u32* indices, Value* values) {
  for_each_entry(
      parts.result, parts.tile_rows,
      [&](Offset entry, u32 row) {
        Offset source = parts.source(entry, row);
        return Entry{parts.col(source), parts.values[source]};
      },
      [&](Offset entry, Entry held) { indices[entry] = held.col, values[entry] = held.value; });
}
