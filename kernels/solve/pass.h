// What the Krylov methods share. An iteration is a few *passes* over vectors, between products.
//
// A pass leaves a part of its inner products from each group. Every group of the next adds all of
// those up, in one order, and works out the method's scalars for itself. So no launch is spent on
// scalars, and the host waits for none. The first group hands them on, in the other of two places.
#pragma once
#include "primitives/group.h"
#include "primitives/number.h"

// Why a method has stopped, if it has.
EXPORTED constexpr u32 GOES_ON = 0, REACHED_GOAL = 1, REACHED_LIMIT = 2, NEEDS_RESTART = 3,
                       BROKE_DOWN = 4, NOT_FINITE = 5, SINGULAR = 6, MATRIX_NOT_POSITIVE = 7,
                       PRECONDITIONER_NOT_POSITIVE = 8;

// What the host reads, from a ring with a place for each of so many iterations.
EXPORTED constexpr u32 JOURNAL_ITERATIONS = 128;

struct Progress {
  u32 iteration, stop;
  double residual;     // as the method's recurrence has it
  double matrix_norm;  // an estimate, for least squares
};

// The start of each method's scalars.
struct Control {
  Progress progress;
  double goal;
  u64 limit;

  METHOD bool goes_on() const { return progress.stop == GOES_ON; }

  // The first reason stays.
  METHOD void stop_if(bool condition, u32 reason) {
    if (condition && goes_on()) progress.stop = reason;
  }

  METHOD void end_iteration(double residual, bool has_other_goal = false) {
    stop_if(!is_finite(residual), NOT_FINITE);
    if (!goes_on()) return;
    progress.iteration++, progress.residual = residual;
    stop_if(residual <= goal || has_other_goal, REACHED_GOAL);
    stop_if(progress.iteration >= limit, REACHED_LIMIT);
  }
};

// The room for a method's scalars, which start as a Control and then zeros.
EXPORTED constexpr u32 SCALAR_WORDS = 32;

// Two inner products.
struct Sums {
  Number first, second;

  METHOD Sums operator+(Sums b) const { return {first + b.first, second + b.second}; }
};

struct Pass {
  i64 length;
  u32 stretch, earlier_stretches;
  u64 const* scalars;
  u64* next_scalars;
  Sums const* earlier_sums;
  Sums* sums;
  Progress* journal;
  u32* is_done;  // lets a replay skip the products too

  // Loads the scalars, gives them to `update` with the last pass's sums, and hands them on. Returns
  // false if the method had stopped before.
  template <class Scalars, class Update>
  METHOD bool advance(Scalars& own, Update update) const {
    static_assert(sizeof(Scalars) <= 8 * SCALAR_WORDS);
    Sums earlier = sum_over<2>(earlier_stretches, [&](u32 i) { return earlier_sums[i]; });
    own = *reinterpret_cast<Scalars const*>(scalars);
    bool went_on = own.goes_on();
    if (went_on) update(earlier);
    if (group_index() == 0 && thread() == 0) {
      *reinterpret_cast<Scalars*>(next_scalars) = own;
      journal[own.progress.iteration % JOURNAL_ITERATIONS] = own.progress;
      if (!went_on) *is_done = 1;
    }
    return went_on;
  }

  // Leaves the sum of `use(i, load(i))` over this group's elements, if it `is_wanted`.
  template <u32 MOST_HELD = 4, class Load, class Use>
  METHOD void sweep(bool is_wanted, Load load, Use use) const {
    // What a thread can hold of its loads in flight.
    constexpr u32 FITTING = 128 / sizeof(load(0)),
                  BATCH = FITTING < MOST_HELD ? FITTING : MOST_HELD;
    Tile own = tile_of(is_wanted ? length : 0, group_index(), stretch);
    Sums total = {};
    pipeline<BATCH>(
        own.count, [&](u32 i) { return load(own.first + i); },
        [&](u32 i, auto held) { total = total + use(own.first + i, held); });
    if (!sums) return;
    total = group_sum(total);
    if (thread() == 0) sums[group_index()] = total;
  }
};

template <u32 COUNT>
using Values = Array<Value, COUNT>;

// A diagonal preconditioner, which a pass applies as it writes a vector. Without one both are null.
struct Scaling {
  Value const* factors;
  Value* scaled;

  METHOD Value factor(i64 i) const { return factors ? factors[i] : Value{}; }
  METHOD Value of(Value factor, Value a) const { return factors ? factor * a : a; }
  METHOD Value put(i64 i, Value factor, Value a) const {
    if (scaled) scaled[i] = factor * a;
    return of(factor, a);
  }
};
