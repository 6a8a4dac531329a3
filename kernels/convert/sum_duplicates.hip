// Sums each run of duplicates among sorted triplets.
//
// The sort is stable, so a short run is added in the order of the input. A long one is cut at the
// tiles' borders, and its pieces are added by many threads, in double precision and a fixed order.
#define REGISTERS ROOMY
#include "primitives/arithmetic.h"
#include "primitives/marks.h"
#include "primitives/sums.h"

constexpr u32 SHORT_RUN = 128;

// Each triplet has `width` values: one, or a block's. Groups take a tile of triplets, and one of
// those values.
struct Runs {
  Marks firsts;
  i64 length, width;
  Offsets origins;  // where each sorted triplet's values are; null if they were sorted along
  Value const* values;

  METHOD Value value(i64 triplet, i64 k) const {
    return values[(origins.exist() ? origins[triplet] : triplet) * width + k];
  }
};

// Sums the pieces of runs that lie in one tile. The piece before the tile's first mark goes to
// `heads`.
KERNEL sum_pieces(Runs runs, Value* sums, Value* heads) {
  using Values = Array<Value, TILE>;
  using Starts = Array<u16, TILE + 2>;
  SHARED(Values, staged);
  SHARED(Starts, starts);
  u32 index = group_index() / u32(runs.width), k = group_index() % u32(runs.width);
  Tile tile = tile_of(runs.length, index);
  i64 first_run = runs.firsts.tile_starts[index];
  u32 pieces = runs.firsts.tile_starts[index + 1] - first_run + 1;
  pipeline(
      tile.count, [&](u32 i) { return runs.value(tile.first + i, k); },
      [&](u32 i, Value value) { staged[i] = value; });
  runs.firsts.for_each_marked(index, [&](u32 i, u32 rank) { starts[rank + 1] = i; });
  if (thread() == 0) starts[0] = 0, starts[pieces] = tile.count;
  barrier();

  auto target = [&](u32 piece) {
    return piece == 0 ? heads + group_index() : sums + (first_run + piece - 1) * runs.width + k;
  };
  UNROLL_BY(1) for (u32 first = wave() * WAVE; first < pieces; first += GROUP) {
    u32 piece = first + lane(), count = piece < pieces ? starts[piece + 1] - starts[piece] : 0;
    if (count > 0 && count <= SHORT_RUN) {
      Value sum = staged[starts[piece]];
      for (u32 i = 1; i < count; i++) sum = sum + staged[starts[piece] + i];
      *target(piece) = sum;
    }
    for (Lanes waiting = vote(count > SHORT_RUN); waiting; waiting &= waiting - 1) {
      piece = first + lowest_one(waiting);
      Total total = {};
      for (u32 i = starts[piece] + lane(); i < starts[piece + 1]; i += WAVE) {
        total = total + widened(staged[i]);
      }
      total = team_sum(total);
      if (lane() == 0) *target(piece) = rounded(total);
    }
  }
}

// Finishes each run that goes on past the tile in which it starts. Groups split the
// (tiles - 1) * width borders.
KERNEL join_pieces(Runs runs, u32 tiles, Value const* heads, Value* sums) {
  Tile own = tile_of((tiles - 1) * runs.width, group_index(), GROUP_THREADS);
  i64 const* tile_starts = runs.firsts.tile_starts;
  add_up_any(own.count, [&](u32 i) {
    u32 next = (own.first + i) / runs.width + 1, k = (own.first + i) % runs.width, last = next;
    i64 border = i64(next) * TILE, run = tile_starts[next] - 1, end = border;
    if (tile_starts[next - 1] <= run && !runs.firsts.has(border)) {
      last = gallop(next, tiles - 1, [&](u32 tile) { return tile_starts[tile + 1] == run + 1; });
      end = least(runs.firsts.next_in_tile(i64(last) * TILE), runs.length);
    }
    bool is_short = end - border <= SHORT_RUN;
    Value* sum = sums + run * runs.width + k;
    return sum_of(
        is_short ? 0 : (end - border + TILE - 1) / TILE,
        [=](u32 n) { return widened(heads[(next + n) * runs.width + k]); },
        [=](Total rest) {
          if (end == border) return;
          Value total = is_short ? *sum : rounded(widened(*sum) + rest);
          for (i64 e = border; is_short && e < end; e++) total = total + runs.value(e, k);
          *sum = total;
        });
  });
}
