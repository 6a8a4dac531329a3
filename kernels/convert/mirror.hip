// The transpose of a square matrix whose pattern is symmetric, as that of most meshes is.
//
// Such a pattern stays as it is, and entry (i, j) takes the value of its *mirror* (j, i), which a
// search of row j finds. That beats sorting where those rows are short and still in the cache.
#include "primitives/rows.h"
#include "primitives/samples.h"
#include "primitives/value.h"

// A lone thread waits for each probe, so it is better off sorting sooner.
constexpr u32 LONGEST_SEARCHED = IS_SERIAL ? 32 : 128, NEAR_COLS = 8;

// The place of `col` in a row, or the row's length. Indices ascend strictly, so the distance of a
// probe's column bounds that of its place, which ends the search early among neighbouring columns.
FN u32 place_of(Row row, u32 col, u32 guess) {
  u32 low = 0, high = row.length;
  for (u32 probe = least(guess, high - 1); low < high;) {
    u32 found = row.indices[probe];
    if (found == col) return probe;
    low = found < col ? probe + 1 : most(low, probe - least(probe, found - col));
    high = found < col ? least(high, probe + 1 + (col - found)) : probe;
    // A near column is likely in the same run of neighbours, and so right at that bound.
    bool is_near = most(found, col) - least(found, col) <= NEAR_COLS;
    probe = !is_near ? (low + high) / 2 : found < col ? high - 1 : low;
  }
  return row.length;
}

// Whether a sample's search is long, or reads rows that the row above has not just read.
FN bool is_costly(Pattern csr, Sample at) {
  if (csr.row(at.col).length > LONGEST_SEARCHED) return true;
  if (at.row == 0) return false;
  Row above = csr.row(at.row - 1);
  u32 place = above.find(at.col - least(at.col, NEAR_COLS));
  return place == above.length || above.indices[place] > at.col + NEAR_COLS;
}

// Each group counts its costly samples. One that has no mirror counts as much as all of them.
KERNEL sample_mirrors(Pattern csr, u32 const* tile_rows, u32 samples, i64* mailbox) {
  Tile own = tile_of(samples, group_index(), GROUP_THREADS);
  u32 costly = sum_over<1>(own.count, [&](u32 i) -> u32 {
    Sample at = sample_of(csr, tile_rows, own.first + i, samples);
    Row other = csr.row(at.col);
    return place_of(other, at.row, other.length / 2) == other.length ? samples : is_costly(csr, at);
  });
  if (thread() == 0) post(mailbox + group_index(), costly);
}

HOT_KERNEL mirror_values(Pattern csr, u32 const* tile_rows, Value const* values, Value* mirrored,
                         u64* unmatched) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(csr.entries);
  Offset first = tile.first;
  rows.find(RowCursor(csr.offsets, tile_rows, group_index()), tile);
  u32 lacking = 0;
  pipeline<2>(
      tile.count,
      [&](u32 i) {
        Row other = csr.row(csr.indices[first + i]);
        // In a stencil, the k-th entry from a row's end has the k-th from the start as its mirror.
        u32 place = place_of(other, rows[i], csr.offsets[rows[i] + 1] - 1 - (first + i));
        lacking += place == other.length;
        return place == other.length ? Value{} : values[other.start + place];
      },
      [&](u32 i, Value value) { mirrored[first + i] = value; });
  lacking = team_sum(lacking);
  if (lane() == 0 && lacking > 0) atomic_add(unmatched, u64(lacking));
}
