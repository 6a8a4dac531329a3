// Where each row meets the diagonal, and the level of each row of a triangle.

// Few registers let more rows be in flight, and so more of a grid's planes.
#define REGISTERS ALL_THREADS
#include "precondition/marks.h"
#include "primitives/rows.h"

// `missing` starts at 0, and becomes the complement of the first row that has no diagonal entry.
KERNEL split_rows(Pattern pattern, u32* splits, u64* missing) {
  Tile tile = tile_of(pattern.rows, group_index(), GROUP_THREADS);
  u64 first_missing = 0;
  for_each(tile.count, [&](u32 k) {
    u32 i = tile.first + k;
    Row row = pattern.row(i);
    u32 left = row.find_from_guess(i, row.length / 2);
    bool is_stored = row.holds(left, i);
    splits[i] = 2 * left + is_stored;
    if (!is_stored) first_missing = most(first_missing, ~u64(i));
  });
  report_largest(first_missing, missing);
}

// A mark above all that the row needs.
struct Level {
  u32 highest;

  METHOD static Level of(u32 mark) { return {mark}; }
  METHOD Level operator|(Level other) const { return {most(highest, other.highest)}; }
  METHOD u32 mark() const { return highest + 1; }

  // Along a line of a grid, each lane needs just the one below it. Levels then take only a scan.
  METHOD void pass_on(bool is_through, Lanes& inside) {
    if (vote(inside & ~(Lanes(1) << lane() >> 1))) return pass_in_turn(is_through, inside, *this);
    constexpr u32 UNKNOWN = 1u << 31;
    u32 own = is_through ? mark() : UNKNOWN;
    // The lanes whose chain reaches at least `distance` lanes down.
    Lanes linked = vote(inside);
    UNROLL for (u32 distance = 1; distance < WAVE; linked &= linked << distance, distance *= 2) {
      u32 below = shuffle(own, (lane() - distance) % WAVE);
      if (linked >> lane() & 1) own = most(own, below + distance);
    }
    u32 needed = shuffle(own, (lane() - 1) % WAVE);
    if (inside && needed < UNKNOWN) highest = most(highest, needed), inside = 0;
  }
};

KERNEL find_levels(Triangle triangle, u64* marks) { mark_rows<Level>(triangle, marks); }

// Of the entries above the diagonal: how many there are, and how many need a row that has no higher
// level in the lower triangle. It starts at 0.
struct UpperCensus {
  u64 entries, misfits;
};

KERNEL survey_upper(Pattern pattern, u32 const* tile_rows, u64 const* marks, UpperCensus* census) {
  u32 entries = 0, misfits = 0;
  for_each_entry(
      pattern, tile_rows,
      [&](Offset entry, u32 row) {
        u32 col = pattern.indices[entry];
        return UpperCensus{col > row, col > row && marks[col] <= marks[row]};
      },
      [&](Offset, UpperCensus one) { entries += one.entries, misfits += one.misfits; });
  entries = group_sum(entries), misfits = group_sum(misfits);
  if (thread() == 0 && entries > 0) atomic_add(&census->entries, u64(entries));
  if (thread() == 0 && misfits > 0) atomic_add(&census->misfits, u64(misfits));
}
