// Checks arrays that came from outside, before any other kernel trusts them.
#define REGISTERS ROOMY
#include "primitives/pattern.h"

// All start at 0. A position is stored as its complement, so that the maximum finds the first.
struct Findings {
  u64 bad_row, bad_entry;
  u64 unsorted;  // entries whose index is not above that of the entry before them in their row
};

// Group g checks tile g of the rows + 1 offsets and tile g of the entries. No entry looks up its
// row: every descent of the indices is counted, and those at the start of a row are taken off.
KERNEL check_pattern(Pattern pattern, Findings* findings) {
  auto descends_at = [&](i64 e) { return e > 0 && pattern.indices[e] <= pattern.indices[e - 1]; };

  Tile rows = tile_of(i64(pattern.rows) + 1);
  i32 at_row_starts = sum_over(rows.count, [&](u32 i) -> i32 {
    u32 row = rows.first + i;
    Offset start = pattern.offsets[row];
    Offset end = row < pattern.rows ? pattern.offsets[row + 1] : pattern.entries;
    bool is_valid = 0 <= start && start <= end && end <= pattern.entries &&
                    (row > 0 || start == 0) && (row < pattern.rows || start == end);
    if (!is_valid) atomic_max(&findings->bad_row, ~u64(row));
    return is_valid && start < end && descends_at(start);
  });

  Tile entries = tile_of(pattern.entries);
  i32 anywhere = sum_over(entries.count, [&](u32 i) -> i32 {
    i64 entry = entries.first + i;
    if (pattern.indices[entry] >= pattern.cols) atomic_max(&findings->bad_entry, ~u64(entry));
    return descends_at(entry);
  });

  i64 surplus = anywhere - at_row_starts;
  if (thread() == 0 && surplus != 0) atomic_add(&findings->unsorted, u64(surplus));
}

// For two patterns with as many rows and entries. Groups take tiles as above.
KERNEL count_differences(Pattern a, Pattern b, u64* differences) {
  Tile rows = tile_of(i64(a.rows) + 1), entries = tile_of(a.entries);
  auto differing = [](Tile tile, auto left, auto right) {
    return sum_over(tile.count,
                    [&](u32 i) { return u32(left[tile.first + i] != right[tile.first + i]); });
  };
  u32 own = differing(rows, a.offsets, b.offsets) + differing(entries, a.indices, b.indices);
  if (thread() == 0 && own > 0) atomic_add(differences, u64(own));
}
