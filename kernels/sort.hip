// One pass of a stable radix sort of records: a key, another index and a value.
//
// Each group owns a span of the records. `count_digits` counts its digits, and `scan_digits` sums
// the counts across groups. `scatter_records` then orders the span tile by tile in shared memory,
// so that the records of one digit leave as one run. No group waits for another.
#define GROUP_THREADS 256
#include "primitives/histogram.h"
#include "value.h"

constexpr u32 DIGIT_BITS = 8, DIGITS = 1 << DIGIT_BITS;
constexpr u32 SORT_TILE = 2048, HELD = SORT_TILE / GROUP;

struct Records {
  u32* keys;
  u32* others;
  Value* values;  // may be null
};

// `counts` is indexed by digit, then by group.
KERNEL count_digits(u32 const* keys, i64 length, u32 span, Digit digit, i64* counts) {
  histogram<DIGITS>(
      tile_of(length, group_index(), span), [&](i64 i) { return keys[i]; },
      [&](u32 key) { return digit.of(key); },
      [&](u32 bin, u32 count) { counts[bin * group_count() + group_index()] = count; });
}

// One group per digit turns its counts into starts, in place.
KERNEL scan_digits(i64* counts, u32 spans, i64* totals) {
  i64* own = counts + group_index() * spans;
  i64 total =
      scan_over(spans, 0, [&](u32 i) { return own[i]; }, [&](u32 i, i64 start) { own[i] = start; });
  if (thread() == 0) totals[group_index()] = total;
}

struct VECTOR_ALIGNED(8) Indices {
  u32 key, other;
};

struct Sorter {
  i64 next[DIGITS];   // where the span's next record of each digit goes
  i64 shift[DIGITS];  // from a place in the ordered tile to the output
  u16 counts[WAVES][DIGITS];
  union {
    Indices indices[SORT_TILE];
    Value values[SORT_TILE];
  };

  // Each wave holds a stretch of the tile, so the order of waves, k and lanes is the records'.
  METHOD static u32 held_record(u32 k) { return (wave() * HELD + k) * WAVE + lane(); }

  // Turns the digits that each thread holds into their places in the ordered tile.
  METHOD void find_places(u32 const (&digits)[HELD], u32 (&places)[HELD]) {
    for (u32 d = lane(); d < DIGITS; d += WAVE) counts[wave()][d] = 0;
    UNROLL for (u32 k = 0; k < HELD; k++) {
      Lanes same = lanes_with_same<DIGIT_BITS>(digits[k]);
      wave_barrier();
      places[k] = counts[wave()][digits[k]] + ones_below(same, lane());
      wave_barrier();
      if (same >> lane() == 1) counts[wave()][digits[k]] = places[k] + 1;
    }
    barrier();
    for (u32 d = thread(), start = 0; d < DIGITS; d += GROUP) {
      u32 total = 0;
      UNROLL for (u32 w = 0; w < WAVES; w++) total += counts[w][d];
      Scanned<u32> sums = group_scan(total);
      u32 place = start + sums.before;
      shift[d] = next[d] - place, next[d] += total, start += sums.total;
      UNROLL for (u32 w = 0; w < WAVES; w++) {
        u32 count = counts[w][d];
        counts[w][d] = place, place += count;
      }
    }
    barrier();
    UNROLL for (u32 k = 0; k < HELD; k++) places[k] += counts[wave()][digits[k]];
  }

  METHOD void scatter(Records from, Tile tile, Digit digit, Records to) {
    // Records past the end take the highest digit, which orders them last.
    u32 digits[HELD], places[HELD];
    Indices held[HELD];
    auto source = [&](u32 k) { return tile.first + least(held_record(k), tile.count - 1); };
    UNROLL for (u32 k = 0; k < HELD; k++) held[k] = {from.keys[source(k)], from.others[source(k)]};
    if (from.values) prefetch_all(from.values + tile.first, tile.count);
    UNROLL for (u32 k = 0; k < HELD; k++) {
      digits[k] = held_record(k) < tile.count ? digit.of(held[k].key) : DIGITS - 1;
    }
    find_places(digits, places);
    UNROLL for (u32 k = 0; k < HELD; k++) indices[places[k]] = held[k];

    Value held_values[HELD];
    UNROLL for (u32 k = 0; k < HELD; k++) {
      held_values[k] = from.values ? from.values[source(k)] : Value{};
    }
    barrier();
    UNROLL for (u32 k = 0, i = thread(); k < HELD; k++, i += GROUP) {
      Indices own = indices[i];
      digits[k] = digit.of(own.key);
      i64 target = shift[digits[k]] + i;
      if (i < tile.count) to.keys[target] = own.key, to.others[target] = own.other;
    }
    if (!from.values) return;
    barrier();
    UNROLL for (u32 k = 0; k < HELD; k++) values[places[k]] = held_values[k];
    barrier();
    UNROLL for (u32 k = 0, i = thread(); k < HELD; k++, i += GROUP) {
      if (i < tile.count) to.values[shift[digits[k]] + i] = values[i];
    }
  }
};

KERNEL scatter_records(Records from, i64 length, u32 span, Digit digit, i64 const* starts,
                       i64 const* totals, Records to) {
  SHARED(Sorter, sorter);
  scan_over(
      DIGITS, 0, [&](u32 d) { return totals[d]; },
      [&](u32 d, i64 start) {
        sorter.next[d] = start + starts[d * group_count() + group_index()];
      });
  Tile own = tile_of(length, group_index(), span);
  for (u32 done = 0; done < own.count; done += SORT_TILE) {
    sorter.scatter(from, {own.first + done, least(SORT_TILE, own.count - done)}, digit, to);
  }
}
