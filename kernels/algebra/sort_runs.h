// Sorting the runs of a tile's columns in shared memory. The columns of a run all differ. Each
// leaves the place in the tile that it came from in `origins`.
#pragma once
#include "primitives/group.h"
#include "primitives/search.h"

using Cols = Array<u32, TILE>;
using Origins = Array<u16, TILE>;

struct Run {
  u32 start, length;
};

// So many entries are sorted by plain counting.
constexpr u32 COUNTED = 16;

FN u32 count_smaller(u32 const* sorted, u32 count, u32 col) {
  return bisect(0u, count, [&](u32 k) { return sorted[k] < col; });
}

// By a group, for the first `count` columns, of which `run_at(i)` holds the i-th. Ends with a
// barrier.
template <class RunAt>
FN void sort_together(u32 count, RunAt run_at, Cols& cols, Origins& origins) {
  constexpr u32 HELD = TILE / GROUP;
  // Each entry stays with its thread. Its row has `length` entries in the tile, from `start` on.
  struct Held {
    u32 col, start, length, place;
  } held[HELD] = {};
  auto for_each_held = [&](auto body) {
    for_each_across<HELD>(count, [&](u32 k, u32 i) { body(i, held[k]); });
  };
  u32 longest = 0;
  for_each_held([&](u32 i, Held& own) {
    Run run = run_at(i);
    own = {cols[i], run.start, run.length, 0};
    longest = most(longest, own.length);
  });
  for_each_held([&](u32 i, Held& own) {
    u32 run = (i - own.start) / COUNTED * COUNTED, end = least(run + COUNTED, own.length);
    own.place = run;
    UNROLL_BY(1) for (u32 k = run; k < end; k++) own.place += cols[own.start + k] < own.col;
  });
  longest = group_reduce(longest, [](u32 a, u32 b) { return most(a, b); });
  UNROLL_BY(1) for (u32 run = COUNTED; run < longest; run *= 2) {
    for_each_held([&](u32, Held& own) { cols[own.start + own.place] = own.col; });
    barrier();
    for_each_held([&](u32, Held& own) {
      u32 other = (own.place & ~(run - 1)) ^ run;
      if (other >= own.length) return;
      own.place = (own.place & ~run) +
                  count_smaller(&cols[own.start + other], least(run, own.length - other), own.col);
    });
    barrier();
  }
  for_each_held([&](u32 i, Held& own) {
    cols[own.start + own.place] = own.col, origins[own.start + own.place] = i;
  });
  barrier();
}

// By a lone thread, which merges in order and needs no search.
FN void sort_alone(Run run, Cols& cols, Origins& origins) {
  u64 keys[2][TILE], *from = keys[0], *to = keys[1];
  for (u32 first = 0; first < run.length; first += COUNTED) {
    u32 const* counted = &cols[run.start + first];
    for (u32 count = least(COUNTED, run.length - first), i = 0; i < count; i++) {
      u32 place = first;
      for (u32 k = 0; k < count; k++) place += counted[k] < counted[i];
      from[place] = u64(counted[i]) << 32 | (run.start + first + i);
    }
  }
  for (u32 sorted = COUNTED; sorted < run.length; sorted *= 2) {
    for (u32 place = 0; place < run.length;) {
      u32 left = place, middle = least(left + sorted, run.length), right = middle;
      u32 end = least(middle + sorted, run.length);
      while (left < middle && right < end) {
        bool takes_right = from[right] < from[left];
        to[place++] = least(from[left], from[right]), right += takes_right, left += !takes_right;
      }
      for (left = left < middle ? left : right; place < end;) to[place++] = from[left++];
    }
    u64* merged = to;
    to = from, from = merged;
  }
  for (u32 i = 0; i < run.length; i++)
    cols[run.start + i] = from[i] >> 32, origins[run.start + i] = u16(from[i]);
}
