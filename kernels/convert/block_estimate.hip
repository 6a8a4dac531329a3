// Estimates how many blocks of each candidate shape a matrix has.
//
// A block with n entries gets 1/n from each of them, so the mean of 1/n over a sample of entries,
// times their number, estimates the blocks. One small bitmap around an entry gives n for every
// shape. The shares are summed as integers, so every device gets the same sums.
#include "convert/blocks.h"
#include "primitives/samples.h"

// Every shape up to SMALL_SIDE, then the squares of twice that up to LARGE_SIDE.
EXPORTED constexpr u32 SMALL_SIDE = 8, LARGE_SIDE = 64, CANDIDATES = SMALL_SIDE * SMALL_SIDE + 3;
// The rows and columns that a small block around the entry can reach.
constexpr u32 REACH = SMALL_SIDE - 1, NEAR = 2 * REACH + 1;
EXPORTED constexpr u32 GROUP_SAMPLES = 4;
// Additions to one word wait for each other, so the groups spread theirs over several sets of sums.
EXPORTED constexpr u32 SUM_SETS = 8;

struct Neighbourhood {
  u32 row, col;
  u64 near[NEAR];           // centred on the entry
  u64 aligned[LARGE_SIDE];  // the largest block that holds it
};

// Rows and columns before the first wrap to large numbers, and are empty.
FN u64 row_bits(Pattern csr, u32 row, i64 first_col, u32 width) {
  if (row >= csr.rows) return 0;
  Row own = csr.row(row);
  u32 skipped = most<i64>(0, -first_col), col = first_col + skipped;
  return own.present<u64>(own.find(col), col, width - skipped) << skipped;
}

FN u32 count_in(u64 const* bitmap, u32 first_row, u32 rows, u32 first_col, u32 cols) {
  u64 columns = low_bits<u64>(cols) << first_col;
  u32 count = 0;
  for (u32 i = 0; i < rows; i++) count += count_ones(bitmap[first_row + i] & columns);
  return count;
}

FN u32 entries_in_block(Neighbourhood const& around, u32 candidate) {
  if (candidate < SMALL_SIDE * SMALL_SIDE) {
    u32 rows = candidate / SMALL_SIDE + 1, cols = candidate % SMALL_SIDE + 1;
    return count_in(around.near, REACH - around.row % rows, rows, REACH - around.col % cols, cols);
  }
  u32 side = 2 * SMALL_SIDE << (candidate - SMALL_SIDE * SMALL_SIDE), corner = LARGE_SIDE - side;
  return count_in(around.aligned, around.row & corner, side, around.col & corner, side);
}

// Adds 2^32 / n for each sample to each candidate's element in one set of `shares`.
KERNEL sample_blocks(Pattern csr, u32 const* tile_rows, u32 samples, u64* shares) {
  using Neighbourhoods = Array<Neighbourhood, GROUP_SAMPLES>;
  SHARED(Neighbourhoods, around);
  Tile own = tile_of(samples, group_index(), GROUP_SAMPLES);
  for_each(own.count, [&](u32 s) {
    Sample at = sample_of(csr, tile_rows, own.first + s, samples);
    around[s].row = at.row, around[s].col = at.col;
  });
  barrier();
  for_each(own.count * (NEAR + LARGE_SIDE), [&](u32 t) {
    Neighbourhood& at = around[t / (NEAR + LARGE_SIDE)];
    u32 i = t % (NEAR + LARGE_SIDE);
    bool is_near = i < NEAR;
    u32 row = is_near ? at.row - REACH + i : at.row / LARGE_SIDE * LARGE_SIDE + i - NEAR;
    i64 col = is_near ? i64(at.col) - REACH : at.col / LARGE_SIDE * LARGE_SIDE;
    (is_near ? at.near[i] : at.aligned[i - NEAR]) =
        row_bits(csr, row, col, is_near ? NEAR : LARGE_SIDE);
  });
  barrier();
  for_each(CANDIDATES, [&](u32 candidate) {
    u64 sum = 0;
    for (u32 s = 0; s < own.count; s++)
      sum += u64(~0u / entries_in_block(around[s], candidate)) + 1;
    atomic_add(&shares[own.first * SUM_SETS / samples * CANDIDATES + candidate], sum);
  });
}

// For one group.
KERNEL post_shares(u64 const* shares, i64* mailbox) {
  for_each(CANDIDATES, [&](u32 candidate) {
    u64 sum = 0;
    UNROLL for (u32 set = 0; set < SUM_SETS; set++) sum += shares[set * CANDIDATES + candidate];
    post(mailbox + candidate, sum);
  });
}

// Each group counts its samples that would search all rows of their block: those that are their
// row's first in it, where the row just above has none.
KERNEL sample_searches(Pattern csr, u32 const* tile_rows, u32 samples, Block block, i64* mailbox) {
  Tile own = tile_of(samples, group_index(), GROUP_THREADS);
  u32 searching = sum_over<1>(own.count, [&](u32 i) -> u32 {
    Sample at = sample_of(csr, tile_rows, own.first + i, samples);
    u32 first_col = block.cols.round_down(at.col);
    auto first_in_block = [&](Row row) {
      u32 place = row.find(first_col);
      return place < row.length && row.indices[place] - first_col < block.cols ? row.indices[place]
                                                                               : PADDING;
    };
    bool is_top_row = block.rows.remainder(at.row) == 0;
    return first_in_block(csr.row(at.row)) == at.col &&
           (is_top_row || first_in_block(csr.row(at.row - 1)) == PADDING);
  });
  if (thread() == 0) post(mailbox + group_index(), searching);
}
