// The place of each record of a tile when they are ordered by a digit, and else stay in order.
#pragma once
#include "primitives/digits.h"

// For shared memory. Each wave counts the digits of its own run of the tile.
union Ranking {
  u16 counts[WAVES][DIGITS];
  u64 fours[WAVES][DIGITS / 4];

  METHOD void clear(u32 digits) {
    for (u32 four = lane(); 4 * four < digits; four += WAVE) fours[wave()][four] = 0;
  }

  // Counts the record that this lane holds. Returns how many of the wave's came before with its
  // digit.
  METHOD u32 count(u32 digit, u32 digits) {
    Lanes same = lanes_with_same<8>(digit);
    if (digits > 1 << 8) same &= lanes_with_same<DIGIT_BITS - 8>(digit >> 8);
    wave_barrier();
    u32 rank = counts[wave()][digit] + ones_below(same, lane());
    wave_barrier();
    if (same >> lane() == 1) counts[wave()][digit] = rank + 1;
    return rank;
  }

  // Turns each count into the place of the first record that it counts. Four are added as one word,
  // since none overflows into its neighbour. Starts and ends with a barrier.
  METHOD void place(u32 digits) {
    constexpr u64 ONES = 0x0001000100010001;
    barrier();
    UNROLL_BY(1) for (u32 first = 0, passed = 0; 4 * first < digits; first += GROUP) {
      u32 four = first + thread();
      bool is_used = 4 * four < digits;
      u64 in_tile = 0;
      UNROLL for (u32 w = 0; w < WAVES; w++) in_tile += is_used ? fours[w][four] : 0;
      u64 running = in_tile * ONES;
      Scanned<u32> sums = group_scan(u32(running >> 48));
      u64 places = running - in_tile + (passed + sums.before) * ONES;
      passed += sums.total;
      if (!is_used) continue;
      UNROLL for (u32 w = 0; w < WAVES; w++) {
        u64 counted = fours[w][four];
        fours[w][four] = places, places += counted;
      }
    }
    barrier();
  }

  METHOD u32 first_in_wave(u32 digit) const { return counts[wave()][digit]; }
  METHOD u32 first_in_tile(u32 digit) const { return counts[0][digit]; }
};
