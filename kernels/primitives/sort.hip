// One pass of a stable radix sort of records: a key, another index and a value.
//
// digits.hip has found where each tile's records of each digit go. A group orders its tile in
// shared memory, so that the records of one digit leave as one run. Neighbouring tiles run at the
// same time, and the cache joins their runs.
#define GROUP_THREADS 256
#define REGISTERS (IS_NARROW ? THREE_EIGHTHS : UNBOUNDED)
#define SHARED_KIB 39
#include "primitives/ranking.h"
#include "primitives/rows.h"
#include "primitives/value.h"

// The records that fit in 30 KiB of shared memory, which holds first their indices and then their
// values. The shifts take up to 16 KiB more.
EXPORTED constexpr u32 SORT_TILE = GROUP_THREADS * (15 / ((sizeof(Value) + 7) / 8));
constexpr u32 HELD = SORT_TILE / GROUP, HELD_DIGITS = DIGITS / GROUP;

struct Records {
  u32 const* keys;
  Value const* values;  // may be null
  // Either the others are listed, or the records are a pattern's entries, and they are its rows.
  u32 const* others;
  Offsets offsets;
  u32 const* tile_rows;
};

struct NewRecords {
  u32* keys;  // may be null
  u32* others;
  Value* values;
};

struct VECTOR_ALIGNED(8) Indices {
  u32 key, other;
};

struct Ordered {
  union {
    Indices indices[SORT_TILE];
    Value values[SORT_TILE];
  };
  Offset shifts[DIGITS];  // from a place here to the output
};

// What shared memory holds, in turn.
union Stages {
  EntryRowsOf<SORT_TILE> rows;
  Ranking ranking;
  Ordered ordered;
};

// Calls `body(k, i)` where this thread's k-th record is the tile's i-th. Each wave has a run of
// them.
template <class Body>
FN void for_each_held(u32 count, Body body) {
  UNROLL for (u32 k = 0, i = wave() * HELD * WAVE + lane(); k < HELD; k++, i += WAVE) {
    if (i < count) body(k, i);
  }
}

// Records past the end take the highest digit, which orders them last.
FN void load_indices(Records from, Tile tile, Stages& stages, Indices (&held)[HELD]) {
  UNROLL for (Indices& own : held) own = {~0u, 0};
  for_each_held(tile.count, [&](u32 k, u32 i) { held[k].key = from.keys[tile.first + i]; });
  if (from.others) {
    for_each_held(tile.count, [&](u32 k, u32 i) { held[k].other = from.others[tile.first + i]; });
    return;
  }
  stages.rows.find(RowCursor(from.offsets, from.tile_rows, group_index()), tile);
  for_each_held(tile.count, [&](u32 k, u32 i) { held[k].other = stages.rows[i]; });
  barrier();
}

// Fetches the sector that a run of `length` will begin and another finish. Writing a part of one
// that is not in the cache is so slow that this can halve a pass's time.
template <class T>
FN void fetch_last_sector(T* array, Offset end, u32 length) {
  u32 begun = u32(end) % (32 / sizeof(T));
  if (array && begun > 0 && begun <= length) prefetch_far(array + end - 1);
}

FN void scatter_together(Records from, BucketTile tile, DigitCounts counts, NewRecords to) {
  SHARED(Stages, stages);
  Ranking& ranking = stages.ranking;
  Ordered& ordered = stages.ordered;
  u32 digits = counts.digits();
  auto digit_of = [&](Indices record) { return counts.digit.of(record.key); };

  Indices held[HELD];
  load_indices(from, {tile.first, tile.count}, stages, held);
  Offset shifts[HELD_DIGITS] = {};
  for_each_across<HELD_DIGITS>(
      digits, [&](u32 k, u32 d) { shifts[k] = counts.target(tile.bucket, group_index(), d); });

  u32 places[HELD];
  ranking.clear(digits);
  UNROLL for (u32 k = 0; k < HELD; k++) places[k] = ranking.count(digit_of(held[k]), digits);
  ranking.place(digits);
  UNROLL for (u32 k = 0; k < HELD; k++) places[k] += ranking.first_in_wave(digit_of(held[k]));
  for_each_across<HELD_DIGITS>(digits, [&](u32 k, u32 d) {
    u32 first = ranking.first_in_tile(d);
    u32 length = (d + 1 < digits ? ranking.first_in_tile(d + 1) : tile.count) - first;
    if (Offset end = shifts[k] + Offset(length); length > 0) {
      fetch_last_sector(to.keys, end, length);
      fetch_last_sector(to.others, end, length);
      fetch_last_sector(to.values, end, length);
    }
    shifts[k] -= Offset(first);
  });
  barrier();

  for_each_across<HELD_DIGITS>(DIGITS, [&](u32 k, u32 d) { ordered.shifts[d] = shifts[k]; });
  UNROLL for (u32 k = 0; k < HELD; k++) ordered.indices[places[k]] = held[k];
  Value values[HELD] = {};
  for_each_held(from.values ? tile.count : 0,
                [&](u32 k, u32 i) { values[k] = from.values[tile.first + i]; });
  barrier();
  Offset targets[HELD] = {};
  for_each_across<HELD>(tile.count, [&](u32 k, u32 i) {
    Indices own = ordered.indices[i];
    targets[k] = ordered.shifts[digit_of(own)] + Offset(i);
    if (to.keys) to.keys[targets[k]] = own.key;
    to.others[targets[k]] = own.other;
  });

  if (!from.values) return;
  barrier();
  UNROLL for (u32 k = 0; k < HELD; k++) ordered.values[places[k]] = values[k];
  barrier();
  for_each_across<HELD>(tile.count,
                        [&](u32 k, u32 i) { to.values[targets[k]] = ordered.values[i]; });
}

// A lone thread meets the records in order, and its cache joins the runs.
FN void scatter_alone(Records from, BucketTile tile, DigitCounts counts, NewRecords to) {
  Offset targets[DIGITS];
  for (u32 d = 0; d < counts.digits(); d++)
    targets[d] = counts.target(tile.bucket, group_index(), d);
  auto scatter = [&](auto other_at) {
    for (i64 i = tile.first; i < tile.first + tile.count; i++) {
      Offset target = targets[counts.digit.of(from.keys[i])]++;
      if (to.keys) to.keys[target] = from.keys[i];
      to.others[target] = other_at(i);
      if (from.values) to.values[target] = from.values[i];
    }
  };
  if (from.others) return scatter([&](i64 i) { return from.others[i]; });
  RowCursor cursor(from.offsets, from.tile_rows, group_index());
  cursor.jump_to(tile.first);
  scatter([&](i64 i) { return cursor.step_to(i), cursor.row; });
}

HOT_KERNEL scatter_records(Records from, Buckets buckets, DigitCounts counts, NewRecords to) {
  BucketTile tile = buckets.tile(group_index());
  if (tile.count == 0) return;
  if constexpr (IS_SERIAL) {
    scatter_alone(from, tile, counts, to);
  } else {
    scatter_together(from, tile, counts, to);
  }
}
