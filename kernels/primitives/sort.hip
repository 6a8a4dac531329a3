// One pass of a stable radix sort of records: a key, another index and a value.
//
// `count_digits` counts the digits of each tile, and `scan_digits` sums the counts across tiles.
// `scatter_records` then orders each tile in shared memory, so that the records of one digit leave
// as one run. Neighbouring tiles run at the same time, and the cache joins their runs.
#define GROUP_THREADS 256
#include "primitives/histogram.h"
#include "primitives/value.h"

EXPORTED constexpr u32 DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
// What fits in 32 KiB of shared memory, where a record takes 8 bytes and then its value's size.
EXPORTED constexpr u32 SORT_TILE = 4096 / ((sizeof(Value) + 7) / 8);
constexpr u32 HELD = SORT_TILE / GROUP;

struct Records {
  u32 const* keys;
  u32 const* others;
  Value const* values;  // may be null
};

struct NewRecords {
  u32* keys;
  u32* others;
  Value* values;
};

// Counting by stretches of a few tiles leaves `scan_digits` that many times less to do.
EXPORTED constexpr u32 STRETCH_TILES = 4;

// Where each tile's records of each digit go.
struct DigitCounts {
  u16* in_stretch;  // by tile, then by digit: the records in the stretch's earlier tiles
  i64* stretches;   // by digit, then by stretch: its records, and after the scan, those of earlier
                    // stretches
  i64* totals;      // by digit
  u32 stretch_count;
  Digit digit;

  METHOD u16& before_tile(u32 tile, u32 d) const { return in_stretch[i64(tile) * DIGITS + d]; }
  METHOD i64& of_stretch(u32 stretch, u32 d) const {
    return stretches[i64(d) * stretch_count + stretch];
  }
};

KERNEL count_digits(u32 const* keys, i64 length, DigitCounts counts) {
  SHARED(Histogram<DIGITS>, seen);
  seen.clear();
  for (u32 index = group_index() * STRETCH_TILES; index < (group_index() + 1) * STRETCH_TILES;
       index++) {
    Tile tile = tile_of(length, index, SORT_TILE);
    for_each(DIGITS, [&](u32 d) { counts.before_tile(index, d) = seen.counts[d]; });
    seen.add<16>(
        tile, [&](i64 i) { return keys[i]; }, [&](u32 key) { return counts.digit.of(key); });
  }
  for_each(counts.digit.mask + 1,
           [&](u32 d) { counts.of_stretch(group_index(), d) = seen.counts[d]; });
}

// One group per digit.
KERNEL scan_digits(DigitCounts counts) {
  i64* own = &counts.of_stretch(0, group_index());
  i64 total = scan_over(
      counts.stretch_count, 0, [&](u32 i) { return own[i]; },
      [&](u32 i, i64 start) { own[i] = start; });
  if (thread() == 0) counts.totals[group_index()] = total;
}

struct VECTOR_ALIGNED(8) Indices {
  u32 key, other;
};

// Each wave holds a stretch of the tile, so the order of waves, k and lanes is the records'.
FN u32 held_record(u32 k) { return (wave() * HELD + k) * WAVE + lane(); }

struct Sorter {
  i64 shift[DIGITS];  // from a place in the ordered tile to the output
  u16 counts[WAVES][DIGITS];
  union {
    Indices indices[SORT_TILE];
    Value values[SORT_TILE];
  };

  // How many earlier records of this wave have the digit of the one that this lane holds.
  METHOD u32 rank_in_wave(u32 digit) {
    Lanes same = lanes_with_same<DIGIT_BITS>(digit);
    wave_barrier();
    u32 rank = counts[wave()][digit] + ones_below(same, lane());
    wave_barrier();
    if (same >> lane() == 1) counts[wave()][digit] = rank + 1;
    return rank;
  }

  // Turns the counts into the place of each wave's first record of each digit.
  METHOD void place_digits(DigitCounts all) {
    // One scan serves two sums: records in the tile in the low bits, and in the whole above them.
    constexpr u32 LOW = 16;
    u64 passed = 0;
    for (u32 first = 0; first < DIGITS; first += GROUP) {
      u32 d = first + thread(), in_tile = 0;
      bool is_used = d <= all.digit.mask;
      i64 start = is_used ? all.of_stretch(group_index() / STRETCH_TILES, d) +
                                all.before_tile(group_index(), d)
                          : 0;
      u64 total = is_used ? all.totals[d] : 0;
      barrier();
      UNROLL for (u32 w = 0; w < WAVES; w++) in_tile += is_used ? counts[w][d] : 0;
      Scanned<u64> sums = group_scan(total << LOW | in_tile);
      u64 before = passed + sums.before;
      passed += sums.total;
      if (!is_used) continue;
      u32 place = u16(before);
      shift[d] = (before >> LOW) + start - place;
      UNROLL for (u32 w = 0; w < WAVES; w++) {
        u32 count = counts[w][d];
        counts[w][d] = place, place += count;
      }
    }
    barrier();
  }
};

KERNEL scatter_records(Records from, i64 length, DigitCounts counts, NewRecords to) {
  Digit digit = counts.digit;
  SHARED(Sorter, sorter);
  Tile tile = tile_of(length, group_index(), SORT_TILE);
  u32 const *keys = from.keys + tile.first, *others = from.others + tile.first;
  Value const* values = from.values + tile.first;

  // Records past the end take the highest digit, which orders them last.
  u32 held[HELD], held_others[HELD], places[HELD];
  UNROLL for (u32 k = 0; k < HELD; k++) {
    held[k] = held_record(k) < tile.count ? keys[held_record(k)] : ~0u;
    held_others[k] = held_record(k) < tile.count ? others[held_record(k)] : 0;
  }
  for (u32 d = lane(); d < DIGITS; d += WAVE) sorter.counts[wave()][d] = 0;
  UNROLL for (u32 k = 0; k < HELD; k++) places[k] = sorter.rank_in_wave(digit.of(held[k]));
  sorter.place_digits(counts);
  UNROLL for (u32 k = 0; k < HELD; k++) {
    places[k] += sorter.counts[wave()][digit.of(held[k])];
    sorter.indices[places[k]] = {held[k], held_others[k]};
  }
  Value held_values[HELD] = {};
  UNROLL for (u32 k = 0; k < HELD; k++) {
    if (from.values && held_record(k) < tile.count) held_values[k] = values[held_record(k)];
  }
  barrier();
  UNROLL for (u32 k = 0, i = thread(); k < HELD; k++, i += GROUP) {
    Indices own = sorter.indices[i];
    held[k] = digit.of(own.key);
    i64 target = sorter.shift[held[k]] + i;
    if (i < tile.count) to.keys[target] = own.key, to.others[target] = own.other;
  }

  if (!from.values) return;
  barrier();
  UNROLL for (u32 k = 0; k < HELD; k++) sorter.values[places[k]] = held_values[k];
  barrier();
  UNROLL for (u32 k = 0, i = thread(); k < HELD; k++, i += GROUP) {
    if (i < tile.count) to.values[sorter.shift[held[k]] + i] = sorter.values[i];
  }
}
