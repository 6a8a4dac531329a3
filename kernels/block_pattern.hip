// Which blocks a CSR matrix has, with no sort and no hash table.
//
// A block's *leader* is its first entry in CSR order. `mark_leaders` finds them: an entry leads if
// it is its row's first in the block, and no earlier row of the block row has one there. A block's
// place in its block row is then the number of leaders to its left, which `place_blocks` sums over
// the rows as differences of ranks.
#include "blocks.h"
#include "primitives/marks.h"
#include "primitives/rows.h"

// The entries that a thread looks at together: two 16-byte loads, and one byte of marks.
constexpr u32 RUN = 8;

// Entries that lead their block unless an earlier row reaches into it. Only some entries need that
// search, so they are collected first, and no lane idles through it.
struct Contenders {
  u32 count;
  u32 rows[TILE];
  u16 entries[TILE];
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

// The nearest row is tried first, and in it the same place: rows of one block tend to be alike.
FN bool is_in_earlier_row(Pattern csr, Block block, u32 row, Offset entry) {
  u32 first_col = block.cols.round_down(csr.indices[entry]);
  u32 guess = entry - csr.offsets[row];
  for (u32 above = block.rows.remainder(row); above > 0; above--) {
    Row earlier = csr.row(--row);
    u32 place = earlier.find_from_guess(first_col, guess);
    if (place < earlier.length && earlier.indices[place] - first_col < block.cols) return true;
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
    u32 first = run * RUN, leading = 0, contending = 0, rows[RUN];
    if (first < tile.count) {
      Offset start = Offset(tile.first) + first;
      Array<u32, RUN> cols = load_run(csr.indices + start, tile.count - first);
      u32 previous = block.cols.quotient(csr.indices[most<Offset>(start - 1, 0)]);
      cursor.jump_to(start);
      UNROLL for (u32 k = 0; k < RUN; k++) {
        if (first + k >= tile.count) break;
        cursor.step_to(start + k);
        u32 block_col = block.cols.quotient(cols[k]);
        u32 opens_block = block_col != previous || start + k == cursor.start;
        u32 is_top_row = block.rows.remainder(cursor.row) == 0;
        leading |= (opens_block & is_top_row) << k;
        contending |= (opens_block & !is_top_row) << k;
        rows[k] = cursor.row, previous = block_col;
      }
    }
    reinterpret_cast<u8*>(&bits)[run] = leading;
    if (!contending) return;
    u32 next = atomic_add(&contenders.count, count_ones(contending));
    UNROLL for (u32 k = 0; k < RUN; k++) {
      if (contending >> k & 1)
        contenders.rows[next] = rows[k], contenders.entries[next++] = first + k;
    }
  });
  barrier();

  for_each(contenders.count, [&](u32 k) {
    u32 i = contenders.entries[k];
    if (!is_in_earlier_row(csr, block, contenders.rows[k], Offset(tile.first) + i)) {
      atomic_or(&bits[i / 32], 1u << i % 32);
    }
  });
  leaders.store(bits);
}

// Where a block goes, from its leader: entry `in_row` of `row`, and the `rank`-th of all leaders.
FN Offset place_of(Pattern csr, Block block, Marks leaders, u32 row, u32 in_row, Offset rank,
                   u32 first_col) {
  u32 top = block.rows.round_down(row), bottom = least(top + block.rows, csr.rows);
  Offset before_row = leaders.rank(csr.offsets[top]), place = before_row;
  Offset after_block_row = leaders.rank(csr.offsets[bottom]);
  // Where blocks are dense the top row has all the leaders, and this ends at once.
  for (u32 i = top; before_row < after_block_row; i++) {
    Row other = csr.row(i);
    Offset after_row = i + 1 == bottom ? after_block_row : leaders.rank(other.start + other.length);
    if (i == row) {
      place += rank - before_row;
    } else if (after_row > before_row) {
      place += leaders.rank(other.start + other.find_from_guess(first_col, in_row)) - before_row;
    }
    before_row = after_row;
  }
  return place;
}

// The first `entry_tiles` groups write block columns, and the others the block rows' offsets.
KERNEL place_blocks(Pattern csr, u32 const* tile_rows, Block given, Marks leaders, u32 entry_tiles,
                    Offsets block_offsets, u32* block_cols) {
  Block block = known(given);
  u32 tile = group_index();
  if (tile >= entry_tiles) {
    return rank_offsets(tile - entry_tiles, leaders, csr, block.rows, block_offsets);
  }
  Offset first_rank = leaders.tile_starts[tile];
  u32 count = leaders.tile_starts[tile + 1] - first_rank;
  if (count == 0) return;

  using Entries = Array<u16, TILE>;
  SHARED(Entries, entries);
  RowCursor cursor(csr.offsets, tile_rows, tile);
  leaders.for_each_marked(tile, [&](u32 i, u32 rank) { entries[rank] = i; });
  barrier();
  for_each(count, [&](u32 k) {
    Offset entry = Offset(tile) * TILE + entries[k];
    u32 block_col = block.cols.quotient(csr.indices[entry]);
    cursor.jump_to(entry);
    block_cols[place_of(csr, block, leaders, cursor.row, entry - cursor.start, first_rank + k,
                        block_col * block.cols)] = block_col;
  });
}

// For blocks too tall to search: replaces each entry's row and column by its block's, for sorting.
KERNEL to_block_coordinates(Block given, i64 entries, u32* rows, u32* cols) {
  Block block = known(given);
  Tile tile = tile_of(entries);
  for_each(tile.count, [&](u32 i) {
    rows[tile.first + i] = block.rows.quotient(rows[tile.first + i]);
    cols[tile.first + i] = block.cols.quotient(cols[tile.first + i]);
  });
}
