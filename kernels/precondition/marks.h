// Gives each row of a triangle a *mark*, from 1 up, that follows from those of the rows it needs.
//
// It takes one launch. A wave has the rows of neighbouring turns, one to a lane. Marks from outside
// the wave are awaited, and those inside it are passed on by shuffles. Each lane publishes as soon
// as it can: waiting for its whole wave would chain the end of each line of a grid to the start of
// the next, and so make all the work serial.
//
// A *rule* is what a row has learnt of the marks that it needs. `of` makes one from a mark, `|`
// joins two, `mark` gives the row's own, and `pass_on` does what `pass_in_turn` does. Seeing a mark
// twice must change nothing.
#pragma once
#include "precondition/triangle.h"
#include "primitives/waiting.h"

// The marks that a lane looks for at once.
constexpr u32 LOOKS = 4;
// While a row has more entries than this to go, the whole wave looks for their marks.
constexpr u32 LONG_ROW = 64;

// A row on its way through the entries that need rows outside its wave.
template <class Rule>
struct Walk {
  Row part;
  u32 next, end;
  Rule seen;

  // Looks at the next entries, as one of so many `lanes`. Returns the first at which this lane
  // found no mark, or else the end of all lanes' entries.
  METHOD u32 look(Triangle triangle, u64 const* marks, u32 member, u32 lanes) {
    u32 rows[LOOKS], found[LOOKS], stop = least(end, next + LOOKS * lanes);
    auto entry = [&](u32 k) { return next + k * lanes + member; };
    UNROLL for (u32 k = 0; k < LOOKS; k++) {
      rows[k] = entry(k) < end ? triangle.needed(part, entry(k)) : PADDING;
    }
    UNROLL for (u32 k = 0; k < LOOKS; k++) {
      found[k] = rows[k] != PADDING ? peek(marks + rows[k]) : 0;
    }
    UNROLL for (u32 k = 0; k < LOOKS; k++) {
      if (found[k] == 0) stop = least(stop, entry(k));
      if (found[k] != 0) seen = seen | Rule::of(found[k]);
    }
    return stop;
  }

  // Every lane calls this. Returns whether this one may get further at once.
  METHOD bool advance(Triangle triangle, u64 const* marks) {
    bool is_long = end - next > LONG_ROW;
    u32 before = next, most_steps = is_long ? LOOKS * WAVE : LOOKS;
    if (!is_long) next = look(triangle, marks, 0, 1);
    for (Lanes owners = vote(is_long); owners; owners &= owners - 1) {
      Walk shared = shuffle(*this, lowest_one(owners));
      u32 stop = shared.look(triangle, marks, lane(), WAVE);
      stop = team_reduce(stop, WAVE, [](u32 a, u32 b) { return least(a, b); });
      Rule all = team_reduce(shared.seen, WAVE, [](Rule a, Rule b) { return a | b; });
      if (lane() == lowest_one(owners)) next = stop, seen = all;
    }
    return next < end && next - before == most_steps;
  }
};

// Hands the marks of the lanes that are through their walks to the lanes that need them, and clears
// them from `inside`. A lane needs only lower ones, so one pass upwards takes each as far as it can
// go.
template <class Rule>
FN void pass_in_turn(bool is_through, Lanes& inside, Rule& seen) {
  for (Lanes from = vote(is_through) & wave_or(inside); from; from &= from - 1) {
    Lanes bit = from & ~(from - 1);
    u32 mark = shuffle(inside ? 0 : seen.mark(), lowest_one(from));
    if (mark != 0 && (inside & bit)) seen = seen | Rule::of(mark), inside ^= bit;
  }
}

template <class Rule>
FN void mark_in_wave(Triangle triangle, u32 first_turn, u64* marks) {
  bool is_done = first_turn + lane() >= triangle.pattern.rows;
  u32 row = triangle.turn_of(first_turn + lane());
  Row part = is_done ? Row{} : triangle.part(row);
  Walk<Rule> walk = {part, 0, part.length, {}};
  // The lanes whose marks this one has yet to see.
  Lanes inside = 0;
  UNROLL_BY(1) for (; walk.end > 0; walk.end--) {
    u32 turn = triangle.turn_of(triangle.needed(part, walk.end - 1));
    if (turn < first_turn) break;
    inside |= Lanes(1) << (turn - first_turn);
  }

  for (;;) {
    bool goes_on = walk.advance(triangle, marks), is_through = !is_done && walk.next == walk.end;
    if (vote(is_through && !inside)) {
      walk.seen.pass_on(is_through, inside);
      if (is_through && !inside) publish(marks + row, walk.seen.mark()), is_done = true;
    }
    if (!vote(!is_done)) return;
    if (vote(goes_on)) continue;
    // Most waves wait most of the time. To spare the cache, only the lanes that could finish first
    // keep watch, each on one word.
    u64 const* watched = is_done || inside ? nullptr : marks + triangle.needed(part, walk.next);
    while (!vote(watched && peek(watched) != 0)) pause();
  }
}

// `marks` has a zero for each row, and then the counter's.
template <class Rule>
FN void mark_rows(Triangle triangle, u64* marks) {
  u32 rows = triangle.pattern.rows;
  for_each_ticket(marks + rows, (rows + GROUP - 1) / GROUP, ~0u, [&](u32 ticket) {
    if constexpr (IS_SERIAL) {
      Row part = triangle.part(triangle.turn_of(ticket));
      Rule seen = {};
      for (u32 k = 0; k < part.length; k++) seen = seen | Rule::of(marks[part.indices[k]]);
      marks[triangle.turn_of(ticket)] = seen.mark();
    } else {
      mark_in_wave<Rule>(triangle, ticket * GROUP + wave() * WAVE, marks);
    }
  });
}
