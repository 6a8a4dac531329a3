// Which blocks a CSR matrix has. Only very tall blocks need a sort, and none a hash table.
//
// A block's *leader* is its first entry in CSR order. `mark_leaders` finds them: an entry leads if
// it is its row's first in the block, and no earlier row of the block row has one there. A block's
// place in its block row is then the number of leaders to its left, which `place_blocks` sums over
// the rows as differences of ranks.
#ifdef NARROW_OFFSETS
#define REGISTERS 32
#else
#define REGISTERS 48
#endif
#include "blocks.h"
#include "primitives/marks.h"
#include "primitives/rows.h"

// The entries that a thread looks at together: two 16-byte loads, and one byte of marks.
constexpr u32 RUN = 8;

// Entries that lead their block unless an earlier row reaches into it. Only some entries need that
// search, so they are collected first, and no lane idles through it.
struct Contenders {
  u32 count;
  u16 entries[TILE];
  // Where in each run its rows begin, and those rows, by that place and then by run.
  u8 row_starts[TILE / RUN];
  u32 rows[RUN][TILE / RUN];

  METHOD u32 row_of(u32 i) const {
    return rows[highest_one(row_starts[i / RUN] & low_bits<u32>(i % RUN + 1))][i / RUN];
  }
};

FN Array<u32, RUN> load_run(u32 const* indices, u32 available) {
  Array<u32, RUN> run;
  if (available >= RUN) {
    auto const* packed = reinterpret_cast<Packed<u32> const*>(indices);
    Packed<u32> low = packed[0], high = packed[1];
    UNROLL for (u32 k = 0; k < 4; k++) run[k] = low[k], run[4 + k] = high[k];
  } else {
    UNROLL for (u32 k = 0; k < RUN; k++) run[k] = indices[least(k, available - 1)];
  }
  return run;
}

// Bit k is set if entry k of the run is in another block column than the entry before it.
FN u32 block_col_changes(Pattern csr, Block block, Offset start, u32 available) {
  Array<u32, RUN> cols = load_run(csr.indices + start, available);
  u32 previous = block.cols.quotient(csr.indices[most<Offset>(start - 1, 0)]), changes = 0;
  UNROLL for (u32 k = 0; k < RUN; k++) {
    u32 block_col = block.cols.quotient(cols[k]);
    changes |= u32(block_col != previous) << k;
    previous = block_col;
  }
  return changes;
}

// Whether a row has an entry in the `width` columns from `first_col`.
FN bool reaches_into(Row row, u32 first_col, u32 width, u32 guess) {
  u32 low = 0, high = row.length;
  for (u32 probe = least(guess, high - 1); low < high; probe = (low + high) / 2) {
    u32 col = row.indices[probe];
    if (col - first_col < width) return true;
    low = col < first_col ? probe + 1 : low;
    high = col < first_col ? high : probe;
  }
  return false;
}

// The nearest row is tried first, and in it the same place: rows of one block tend to be alike.
FN bool is_in_earlier_row(Pattern csr, Block block, u32 row, Offset entry) {
  u32 first_col = block.cols.round_down(csr.indices[entry]);
  u32 guess = entry - csr.offsets[row];
  UNROLL_BY(1) for (u32 above = block.rows.remainder(row); above > 0; above--) {
    if (reaches_into(csr.row(--row), first_col, block.cols, guess)) return true;
  }
  return false;
}

KERNEL mark_leaders(Pattern csr, u32 const* tile_rows, Block given, NewMarks leaders) {
  SHARED(TileBits, bits);
  SHARED(Contenders, contenders);
  Block block = known(given);
  Tile tile = tile_of(csr.entries);
  RowCursor cursor(csr.offsets, tile_rows, group_index());
  if (thread() == 0) contenders.count = 0;
  barrier();

  for_each(TILE / RUN, [&](u32 run) {
    u32 first = run * RUN, opens_block = 0, in_top_row = 0, row_starts = 0;
    if (first < tile.count) {
      u32 count = least(RUN, tile.count - first);
      Offset start = Offset(tile.first) + first;
      opens_block = block_col_changes(csr, block, start, count);
      cursor.jump_to(start);
      opens_block |= start == cursor.start;
      for (u32 k = 0; k < count; k = least<Offset>(cursor.end - start, count)) {
        cursor.step_to(start + k);
        contenders.rows[k][run] = cursor.row, row_starts |= 1 << k;
        in_top_row =
            block.rows.remainder(cursor.row) ? in_top_row & ~(~0u << k) : in_top_row | ~0u << k;
      }
      opens_block |= row_starts & ~1u;
    }
    reinterpret_cast<u8*>(&bits)[run] = opens_block & in_top_row;
    contenders.row_starts[run] = row_starts;
    if (u32 contending = opens_block & ~in_top_row) {
      u32 next = atomic_add(&contenders.count, count_ones(contending));
      for (; contending; contending &= contending - 1) {
        contenders.entries[next++] = first + lowest_one(contending);
      }
    }
  });
  barrier();

  for_each(contenders.count, [&](u32 k) {
    u32 i = contenders.entries[k];
    if (!is_in_earlier_row(csr, block, contenders.row_of(i), Offset(tile.first) + i)) {
      atomic_or(&bits[i / 32], 1u << i % 32);
    }
  });
  leaders.store(bits);
}

// How far a block's place is from its leader's rank. It moves past the leaders of later rows that
// are to its left, and back past those of earlier rows that are to its right.
FN Offset displacement(Pattern csr, Block block, Marks leaders, u32 row, Offset entry,
                       u32 first_col) {
  u32 top = block.rows.round_down(row), others = least(block.rows - 1, csr.rows - 1 - top);
  auto before_row = [&](u32 i) { return leaders.rank(csr.offsets[i]); };
  // Where blocks are dense, the top row has all the leaders.
  if (block.rows > 2 && row == top && before_row(top + 1) == before_row(top + others + 1)) return 0;
  u32 guess = entry - csr.offsets[row];
  Offset moved = 0;
  UNROLL_BY(1) for (u32 k = top; k < top + others; k++) {
    Row other = csr.row(k < row ? k : k + 1);
    Offset before = leaders.rank(other.start), after = leaders.rank(other.start + other.length);
    if (before == after) continue;
    moved += leaders.rank(other.start + other.find_from_guess(first_col, guess));
    moved -= k < row ? after : before;
  }
  return moved;
}

struct TileLeaders {
  u32 rows[TILE + TILE / 32];
  u16 entries[TILE];
};

// The first `entry_tiles` groups write block columns, and the others the block rows' offsets.
KERNEL place_blocks(Pattern csr, u32 const* tile_rows, Block given, Marks leaders, u32 entry_tiles,
                    Offsets block_offsets, u32* block_cols) {
  Block block = known(given);
  u32 tile = group_index();
  if (tile >= entry_tiles) {
    return rank_offsets(tile - entry_tiles, leaders, csr, block.rows, block_offsets);
  }
  Offset first_entry = Offset(tile) * TILE, first_rank = leaders.tile_starts[tile];
  u32 count = leaders.tile_starts[tile + 1] - first_rank;
  if (count == 0) return;

  SHARED(TileLeaders, own);
  RowCursor cursor(csr.offsets, tile_rows, tile);
  leaders.for_each_marked(tile, [&](u32 i, u32 rank) {
    if (block.rows > 1) {
      cursor.end == 0 ? cursor.jump_to(first_entry + i) : cursor.step_to(first_entry + i);
      own.rows[staggered(rank)] = cursor.row;
    }
    own.entries[rank] = i;
  });
  barrier();
  for_each(count, [&](u32 k) {
    Offset entry = first_entry + own.entries[k], place = first_rank + k;
    u32 block_col = block.cols.quotient(csr.indices[entry]);
    if (block.rows > 1) {
      place +=
          displacement(csr, block, leaders, own.rows[staggered(k)], entry, block_col * block.cols);
    }
    block_cols[place] = block_col;
  });
}

// For blocks too tall to search: replaces each entry's row and column by its block's, for sorting.
KERNEL to_block_coordinates(Block block, i64 entries, u32* rows, u32* cols) {
  Tile tile = tile_of(entries);
  for_each(tile.count, [&](u32 i) {
    rows[tile.first + i] = block.rows.quotient(rows[tile.first + i]);
    cols[tile.first + i] = block.cols.quotient(cols[tile.first + i]);
  });
}
