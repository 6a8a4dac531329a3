// The order in which a triangle's rows are worked on.
//
// Each row has a *position*: by level, and within a level by the size of the team of lanes that
// shares it. A *slice* is the job of one wave: neighbouring positions of one level and one size of
// team. So lanes never wait for their own wave, and no level is padded to whole waves.
//
// A solve reads its own copy of the entries, in *slots*. Those of a slice take turns by lane, as in
// ELL. On the CPU a slice is one row, and so the slots are plain compressed rows.
#pragma once
#include "precondition/triangle.h"

// The entries that a lane holds at once. A team is as small as can hold its row, and at most a
// wave.
constexpr u32 HELD = 4;

// The slices of a group, in the kernels that do not wait.
EXPORTED constexpr u32 SLICE_TILE = 8;

struct VECTOR_ALIGNED(16) Head {
  u32 first, rows;
  u32 team_bits;
  // A position a few levels back, or PADDING. A wave that is far ahead waits for this one word, and
  // not for all that its lanes need, since that would leave the cache no time for the working
  // waves.
  u32 gate;

  METHOD u32 lanes() const { return rows << team_bits; }
  METHOD bool has_lane() const { return lane() < lanes(); }
  METHOD u32 position() const { return first + (lane() >> team_bits); }
  METHOD Team team() const { return {1u << team_bits, lane() % (1u << team_bits), !has_lane()}; }
};

struct Slices {
  Head const* heads;  // the CPU has no use for them
  Offsets starts;     // count + 1: of each slice's slots
  u32 const* rows;    // by position
  i64 slots;
  u32 count, levels;

  METHOD Head head(u32 slice) const {
    return IS_SERIAL ? Head{slice, 1, 0, PADDING} : heads[slice];
  }

  // A ticket is good for a slice to each wave.
  METHOD u32 tickets() const { return (count + WAVES - 1) / WAVES; }

  // How many groups it takes to be at work on so many levels of the mean size. A long row counts as
  // several, so that it starts sooner.
  METHOD u32 groups_for(float levels_ahead) const {
    float waves = most<float>(count, slots / (WAVE * HELD)) * levels_ahead / levels;
    return least<float>(waves / WAVES + 1, 1 << 30);
  }
};

// Calls `body(slice)` in one whole wave for each slice of this group's tile.
template <class Body>
FN void for_each_slice(u32 count, Body body) {
  Tile tile = tile_of(count, group_index(), SLICE_TILE);
  UNROLL_BY(1) for (u32 k = wave(); k < tile.count; k += WAVES) body(u32(tile.first) + k);
}

// Sets each slot of this group's slices to `of_entry(part, place)`, or to `padding`.
template <class T, class OfEntry>
FN void fill_slots(Triangle triangle, Slices slices, T* slots, T padding, OfEntry of_entry) {
  for_each_slice(slices.count, [&](u32 slice) {
    Head head = slices.head(slice);
    if (!head.has_lane()) return;
    Offset start = slices.starts[slice];
    u32 count = slices.starts[slice + 1] - start;
    Row part = triangle.part(slices.rows[head.position()]);
    Team team = head.team();
    constexpr u32 BATCH = in_flight(HELD);
    UNROLL_BY(1) for (u32 done = 0; done * head.lanes() < count; done += BATCH) {
      T held[BATCH];
      UNROLL for (u32 k = 0; k < BATCH; k++) {
        u32 entry = (done + k) * team.size + team.member;
        held[k] = entry < part.length ? of_entry(part, triangle.place(part, entry)) : padding;
      }
      UNROLL for (u32 k = 0; k < BATCH; k++) {
        u32 slot = (done + k) * head.lanes() + lane();
        if (slot < count) slots[start + slot] = held[k];
      }
    }
  });
}
