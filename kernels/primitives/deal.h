// Each lane brings a *run* of items, and the wave takes them all, WAVE to a *turn*. Runs are
// numbered without the empty ones.
#pragma once
#include "primitives/wave.h"

struct Turn {
  u32 run;  // of this lane's item, or the last where the items have run out
  u32 first_run, end_run;
};

struct Deal {
  u32 start;  // of this lane's run among the items, or PADDING if it is empty
  u32 total, dealt = 0, runs_begun = 0;

  METHOD explicit Deal(u32 count) {
    u32 end = wave_running_sum(count);
    start = count > 0 ? end - count : PADDING, total = shuffle(end, WAVE - 1);
  }

  METHOD Turn take_turn() {
    Lanes heads = wave_or(start - dealt < WAVE ? Lanes(1) << (start - dealt) : 0);
    u32 before = runs_begun - 1;
    dealt += WAVE, runs_begun += count_ones(heads);
    return {before + count_ones(heads & low_bits<Lanes>(lane() + 1)), before + u32(heads & 1),
            runs_begun};
  }
};
