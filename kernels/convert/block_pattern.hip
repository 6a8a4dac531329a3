// Which blocks a CSR matrix has. Only tall, sparse blocks need a sort, and none a hash table.
//
// A block's *leader* is its first entry in CSR order. `mark_leaders` finds them: an entry leads if
// it is its row's first in the block, and no earlier row of the block row has one there. A block's
// place in its block row is then the number of leaders to its left, which `place_blocks` sums over
// the rows as differences of ranks.
//
// Searches wait for memory at every step, which only other threads can hide.
#define REGISTERS (IS_NARROW ? ALL_THREADS : FIVE_EIGHTHS)
#include "convert/blocks.h"
#include "primitives/marks.h"
#include "primitives/rows.h"

// The entries that a thread looks at together: two 16-byte loads, and one byte of marks.
constexpr u32 RUN = 8;

// Some of a tile's entries, in no order. Only some need a search, so they are collected first, and
// no lane idles through it.
struct EntryList {
  u32 count;
  u16 entries[TILE];
};

// The row of each entry of a tile. It is stored only where a run or a row begins.
struct RunRows {
  u8 starts[TILE / RUN];      // by run: bit k is set if a row is stored for its entry k
  u32 rows[RUN][TILE / RUN];  // by k, then by run

  METHOD u32 operator[](u32 i) const {
    u32 run = i / RUN, starts_so_far = starts[run] & low_bits<u32>(i % RUN + 1);
    return rows[highest_one(starts_so_far)][run];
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

// Whether an entry's block is in the row that is `first`, first + step, ... or `last` above it.
// The same place in the row is tried first: rows of one block tend to be alike.
FN bool is_in_rows_above(Pattern csr, Block block, u32 row, Offset entry, u32 first, u32 step,
                         u32 last) {
  u32 first_col = block.cols.round_down(csr.indices[entry]);
  u32 guess = entry - csr.offsets[row];
  UNROLL_BY(1) for (u32 above = first; above <= last; above += step) {
    if (reaches_into(csr.row(row - above), first_col, block.cols, guess)) return true;
  }
  return false;
}

// The most lanes that share an entry's searches of its block's rows. For a few rows, forming teams
// costs more than it saves.
FN u32 lanes_for(Block block) { return block.rows < 8 ? 1 : block.rows; }

// Marks the contenders that no earlier row beats. The nearest row beats most. What it leaves is
// collected again, so that a few entries get a lane for each of their other rows.
FN void settle(Pattern csr, Block block, RunRows const& rows, EntryList const& contenders,
               TileBits& bits) {
  constexpr u32 SHORT_BLOCK_ROWS = 3;
  SHARED(EntryList, finalists);
  bool is_short = block.rows <= SHORT_BLOCK_ROWS;
  Offset first_entry = Offset(group_index()) * TILE;
  auto mark = [&](u32 i) { shared_or(&bits[i / 32], 1u << i % 32); };
  if (!is_short && thread() == 0) finalists.count = 0;
  barrier();
  for_each(contenders.count, [&](u32 k) {
    u32 i = contenders.entries[k], above = block.rows.remainder(rows[i]);
    u32 tried = is_short ? above : 1;
    if (is_in_rows_above(csr, block, rows[i], first_entry + i, 1, 1, tried)) return;
    if (tried == above) return mark(i);
    finalists.entries[shared_add(&finalists.count, 1u)] = i;
  });
  if (is_short) return;
  barrier();
  for_each_in_teams(finalists.count, lanes_for(block), [&](u32 k, Team team) {
    u32 i = finalists.entries[k], above = team.is_spare ? 0 : block.rows.remainder(rows[i]);
    u32 beaten =
        is_in_rows_above(csr, block, rows[i], first_entry + i, 2 + team.member, team.size, above);
    if (team_sum(beaten, team.size) == 0 && team.reports()) mark(i);
  });
}

HOT_KERNEL mark_leaders(Pattern csr, u32 const* tile_rows, Known<Tiling> given, NewMarks leaders) {
  SHARED(TileBits, bits);
  SHARED(RunRows, rows);
  // Entries that lead their block unless an earlier row reaches into it.
  SHARED(EntryList, contenders);
  Block block = known(given).block;
  Tile tile = tile_of(csr.entries);
  RowCursor cursor(csr.offsets, tile_rows, group_index());
  if (thread() == 0) contenders.count = 0;
  barrier();

  for_each(TILE / RUN, [&](u32 run) {
    // Bit k of each tells of entry k of the run: whether it is its row's first in a block, whether
    // that row is the block's top one, and whether it is the first of its row in this run.
    u32 opens_block = 0, in_top_row = 0, row_starts = 0;
    u32 first = run * RUN;
    if (first < tile.count) {
      u32 count = least(RUN, tile.count - first);
      Offset start = Offset(tile.first) + first;
      opens_block = block_col_changes(csr, block, start, count);
      cursor.jump_to(start);
      opens_block |= start == cursor.start;
      // One turn for each row that the run reaches. It sets the bits from its first entry on, and
      // the next row overwrites those that are its own.
      for (u32 k = 0; k < count; k = least<Offset>(cursor.end - start, count)) {
        cursor.step_to(start + k);
        rows.rows[k][run] = cursor.row, row_starts |= 1 << k;
        u32 from_here = ~0u << k;
        bool is_top_row = block.rows.remainder(cursor.row) == 0;
        in_top_row = is_top_row ? in_top_row | from_here : in_top_row & ~from_here;
      }
      // A new row opens a block even in the same block column. Bit 0 only marks the run's start.
      opens_block |= row_starts & ~1u;
    }
    // In the top row nothing can beat an entry. A run's eight marks are one byte of the tile's.
    reinterpret_cast<u8*>(&bits)[run] = opens_block & in_top_row;
    rows.starts[run] = row_starts;
    if (u32 contending = opens_block & ~in_top_row) {
      u32 next = shared_add(&contenders.count, count_ones(contending));
      for (; contending; contending &= contending - 1) {
        contenders.entries[next++] = first + lowest_one(contending);
      }
    }
  });
  settle(csr, block, rows, contenders, bits);
  leaders.store(bits);
}

// How far a block's place is from its leader's rank. It moves past the leaders of later rows that
// are to its left, and back past those of earlier rows that are to its right. This is the part of
// one member of a team.
FN Offset displacement(Pattern csr, Block block, Marks leaders, u32 row, Offset entry,
                       u32 first_col, Team team) {
  u32 top = block.rows.round_down(row), others = least(block.rows - 1, csr.rows - 1 - top);
  auto before_row = [&](u32 i) { return leaders.rank(csr.offsets[i]); };
  // Where blocks are dense, the top row has all the leaders.
  if (block.rows > 2 && row == top && before_row(top + 1) == before_row(top + others + 1)) return 0;
  u32 guess = entry - csr.offsets[row];
  Offset moved = 0;
  UNROLL_BY(1) for (u32 k = top + team.member; k < top + others; k += team.size) {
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

// The blocks, and the block row of each tile of them, with a bound on all rows at the end.
struct NewBlocks {
  NewOffsets offsets;
  u32* cols;
  u32* patch_rows;
  u32 entry_tiles, block_tiles;
};

// The first `entry_tiles` groups place blocks, and the others write the block rows' offsets.
HOT_KERNEL place_blocks(Pattern csr, u32 const* tile_rows, Known<Tiling> given, Marks leaders,
                        NewBlocks blocks) {
  Block block = known(given).block;
  u32 tile = group_index(), tile_blocks = known(given).tile_blocks;
  if (tile >= blocks.entry_tiles) {
    if (tile == blocks.entry_tiles && thread() == 0) {
      blocks.patch_rows[blocks.block_tiles] = block.rows.quotient(most(csr.rows, 1u) - 1);
    }
    return rank_offsets(tile - blocks.entry_tiles, leaders, csr, block.rows, blocks.offsets);
  }
  Offset first_entry = Offset(tile) * TILE, first_rank = leaders.tile_starts[tile];
  u32 count = leaders.tile_starts[tile + 1] - first_rank;
  if (count == 0) return;

  auto starts_tile = [&](UnsignedOffset place) { return place % tile_blocks == 0; };
  SHARED(TileLeaders, own);
  RowCursor cursor(csr.offsets, tile_rows, tile);
  leaders.for_each_marked(tile, [&](u32 i, u32 rank) {
    if (block.rows > 1 || starts_tile(first_rank + rank)) {
      cursor.move_to(first_entry + i);
      own.rows[staggered(rank)] = cursor.row;
    }
    own.entries[rank] = i;
  });
  barrier();
  for_each_in_teams(count, lanes_for(block), [&](u32 k, Team team) {
    Offset entry = first_entry + own.entries[k], place = first_rank + k;
    u32 block_col = block.cols.quotient(csr.indices[entry]);
    if (block.rows > 1) {
      u32 row = own.rows[staggered(k)], first_col = block_col * block.cols;
      Offset moved =
          team.is_spare ? 0 : displacement(csr, block, leaders, row, entry, first_col, team);
      place += team_sum(moved, team.size);
    }
    if (!team.reports()) return;
    blocks.cols[place] = block_col;
    if (starts_tile(place)) {
      blocks.patch_rows[place / tile_blocks] = block.rows.quotient(own.rows[staggered(k)]);
    }
  });
}

// Where searching would take longer than sorting: each entry's block, from its row in `rows`.
KERNEL to_block_coordinates(Pattern csr, Block block, u32* rows, u32* cols) {
  Tile tile = tile_of(csr.entries);
  for_each(tile.count, [&](u32 i) {
    rows[tile.first + i] = block.rows.quotient(rows[tile.first + i]);
    cols[tile.first + i] = block.cols.quotient(csr.indices[tile.first + i]);
  });
}
