// The steps of a radix sort's pass that come before it moves the records: see digits.h.
#define GROUP_THREADS 256
#include "primitives/digits.h"

// A bucket holds the keys that agree but for their `low_bits`. The buckets ascend.
KERNEL find_buckets(u32 const* keys, i64 records, u32 low_bits, u32 count, i64* starts) {
  Tile own = tile_of(count + 1, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 k) {
    u32 bucket = own.first + k;
    starts[bucket] = bisect<i64>(0, records, [&](i64 i) { return keys[i] >> low_bits < bucket; });
  });
}

KERNEL cut_buckets(Buckets buckets, u32 tile_count, BucketTile* tiles) {
  Tile own = tile_of(tile_count, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 k) {
    u32 index = own.first + k;
    u32 bucket =
        bisect(0u, buckets.count - 1, [&](u32 b) { return buckets.first_tile(b + 1) <= index; });
    i64 start = buckets.start(bucket), length = buckets.start(bucket + 1) - start;
    i64 used = most<i64>(1, (length + buckets.tile_size - 1) / buckets.tile_size);
    Tile part = tile_of(length, index - buckets.first_tile(bucket), (length + used - 1) / used);
    tiles[index] = {start + part.first, part.count, bucket};
  });
}

// A group to each stretch.
KERNEL count_digits(u32 const* keys, Buckets buckets, DigitCounts counts) {
  SHARED(Histogram<DIGITS>, seen);
  seen.clear();
  u32 first = group_index() * STRETCH_TILES;
  for (u32 index = first; index < first + STRETCH_TILES && index <= counts.tiles; index++) {
    BucketTile tile = index < counts.tiles ? buckets.tile(index) : BucketTile{};
    for_each(counts.digits(),
             [&](u32 d) { counts.in_stretch[counts.at(index, d)] = seen.counts[d]; });
    seen.add<16>(
        {tile.first, tile.count}, [&](i64 i) { return keys[i]; },
        [&](u32 key) { return counts.digit.of(key); });
  }
  for_each(counts.digits(),
           [&](u32 d) { counts.stretches.set(counts.at(group_index(), d), seen.counts[d]); });
}

// A group takes the digits that share a sector of memory, and a thread some stretches of one.
EXPORTED constexpr u32 SCANNED_DIGITS = 8;

KERNEL scan_digits(DigitCounts counts) {
  constexpr u32 JOBS = IS_SERIAL ? SCANNED_DIGITS : GROUP, PARTS = JOBS / SCANNED_DIGITS;
  constexpr u32 HELD = in_flight(8);
  using Sums = Array<i64, JOBS>;
  SHARED(Sums, sums);
  u32 stretches = counts.tiles / STRETCH_TILES + 1;
  // Adds the counts of job k to `sum`. If it `leaves_sums`, they replace the counts.
  auto add_up = [&](u32 k, i64 sum, bool leaves_sums) {
    u32 d = group_index() * SCANNED_DIGITS + k % SCANNED_DIGITS;
    Tile own = tile_of(stretches, k / SCANNED_DIGITS, (stretches + PARTS - 1) / PARTS);
    UNROLL_BY(1) for (u32 done = 0; d < counts.digits() && done < own.count; done += HELD) {
      auto at = [&](u32 j) { return counts.at(own.first + done + j, d); };
      u32 held[HELD];
      UNROLL for (u32 j = 0; j < HELD; j++) {
        held[j] = done + j < own.count ? counts.stretches[at(j)] : 0;
      }
      UNROLL for (u32 j = 0; j < HELD; sum += held[j++]) {
        if (leaves_sums && done + j < own.count) counts.stretches.set(at(j), sum);
      }
    }
    return sum;
  };
  for_each(JOBS, [&](u32 k) { sums[k] = add_up(k, 0, false); });
  barrier();
  for_each(JOBS, [&](u32 k) {
    i64 before = 0;
    for (u32 i = k % SCANNED_DIGITS; i < k; i += SCANNED_DIGITS) before += sums[i];
    add_up(k, before, true);
  });
}

// A group to each bucket. Where a bucket and a digit make up a key, the first `keys` of `offsets`
// get the place of each key's first record.
KERNEL place_digits(Buckets buckets, DigitCounts counts, NewOffsets offsets, u32 keys) {
  u32 bucket = group_index(), first = buckets.first_tile(bucket),
      end = buckets.first_tile(bucket + 1);
  using PerDigit = Array<Offset, DIGITS>;
  SHARED(PerDigit, earlier);
  SHARED(PerDigit, places);
  // Digits wrap around, since a bound would make each load wait for the one before.
  UNROLL for (u32 k = 0, d = thread(); k < DIGITS / GROUP; k++, d += GROUP) {
    earlier[d] = counts.before(first, d & counts.digit.mask);
    places[d] = counts.before(end, d & counts.digit.mask) - earlier[d];
  }
  barrier();
  scan_over(
      counts.digits(), buckets.start(bucket), [&](u32 d) { return places[d]; },
      [&](u32 d, i64 start) { places[d] = start; });
  barrier();
  for_each(counts.digits(), [&](u32 d) {
    i64 key = counts.at(bucket, d);
    counts.bases.set(key, places[d] - earlier[d]);
    if (key < keys) offsets.set(key, places[d]);
  });
}
