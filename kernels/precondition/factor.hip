// ILU(0) and IC(0) in one launch. Waves take the slices of the lower triangle in order. A team goes
// through its row's entries left of the diagonal. For each it waits for the finished row of that
// number, and meets it in the columns that both have.
#define REGISTERS (VALUE_BYTES < 16 ? THREE_EIGHTHS : UNBOUNDED)
#include "precondition/awaited.h"
#include "precondition/slices.h"

// The levels in flight are these, plus one for each step of a mean row, which takes about as long.
constexpr u32 LEVELS_AHEAD = 2;
// The values that each lane has room for in shared memory. An odd number spreads over the banks.
constexpr u32 STAGED = 9;

// Every row stores its diagonal entry.
struct Factoring {
  Triangle lower;
  Value const* given;
  Value* factors;
  Value* pivots;  // by row
  u64* words;     // a value's zeros for each entry, and then the counter's; null on the CPU

  METHOD u64* words_of(Row row) const { return words + i64(row.start) * VALUE_WORDS; }
};

// The place of each of some columns in a row, or PADDING. The searches go in step, so that their
// loads overlap.
FN Array<u32, HELD> find_each(Row row, Array<u32, HELD> const& cols) {
  Array<u32, HELD> places = {};
  UNROLL_BY(1) for (u32 left = row.length; left > 1; left -= left / 2) {
    UNROLL for (u32 k = 0; k < HELD; k++) {
      if (row.indices[places[k] + left / 2] <= cols[k]) places[k] += left / 2;
    }
  }
  UNROLL for (u32 k = 0; k < HELD; k++) {
    if (row.length == 0 || row.indices[places[k]] != cols[k]) places[k] = PADDING;
  }
  return places;
}

// A team at work on one row. A spare team has an empty one.
struct Worker {
  Factoring all;
  Team team;
  u32 number, steps;
  Row row;
  Value* values;  // of the row so far

  // Calls `meet(value, theirs, pivot)` for each column that two runs share: one of this row, with
  // its `value`, and one of an `earlier` row, whose pivot it returns. Every lane must call this.
  // The shorter run is looked up in the longer, so a dense row or column costs no more than its
  // length.
  template <class Meet>
  METHOD Value meet_runs(Row own, Row earlier, u32 diagonal, Row theirs, Meet meet) const {
    bool walks_own = own.length < theirs.length;
    Row walked = walks_own ? own : theirs, searched = walks_own ? theirs : own;
    Value* own_values = values + (own.start - row.start);
    if constexpr (IS_SERIAL) {
      Value pivot = all.factors[earlier.start + diagonal];
      for (u32 at = 0, found = 0; at < walked.length; at++) {
        u32 col = walked.indices[at];
        found = gallop(found, searched.length, [&](u32 k) { return searched.indices[k] < col; });
        if (found == searched.length || searched.indices[found] != col) continue;
        Value their_value = all.factors[theirs.start + (walks_own ? found : at)];
        meet(own_values[walks_own ? at : found], their_value, pivot);
      }
      return pivot;
    }
    for (u32 first = team.member;; first += HELD * team.size) {
      Array<u32, HELD> cols, own_places;
      UNROLL for (u32 k = 0, at = first; k < HELD; k++, at += team.size) {
        cols[k] = at < walked.length ? walked.indices[at] : PADDING;
      }
      Array<u32, HELD> found = find_each(searched, cols);
      Array<u32, HELD + 1> awaited;
      u32 skipped = theirs.start - earlier.start;
      UNROLL for (u32 k = 0, at = first; k < HELD; k++, at += team.size) {
        own_places[k] = walks_own ? at : found[k];
        awaited[k] = found[k] == PADDING ? PADDING : skipped + (walks_own ? found[k] : at);
      }
      awaited[HELD] = earlier.length > 0 ? diagonal : PADDING;
      Array<Value, HELD + 1> known = await_values(all.words_of(earlier), awaited);
      UNROLL for (u32 k = 0; k < HELD; k++) {
        if (awaited[k] != PADDING) meet(own_values[own_places[k]], known[k], known[HELD]);
      }
      if (!vote(first + HELD * team.size < walked.length)) return known[HELD];
    }
  }

  // Calls `body(step, earlier, diagonal)` in every lane, with the row that a step needs and the
  // place of its diagonal entry. A team that has no step left gets an empty row.
  template <class Body>
  METHOD void for_each_step(Body body) const {
    UNROLL_BY(1) for (u32 step = 0; vote(step < steps); step++) {
      bool is_idle = step >= steps;
      u32 needed = is_idle ? 0 : row.indices[step];
      body(step, is_idle ? Row{} : all.lower.pattern.row(needed),
           is_idle ? 0 : all.lower.left_of_diagonal(needed));
    }
    wave_barrier();
  }

  // Publishes the values from place `first` on, which later rows may need, and stores all.
  METHOD void finish(u32 first, Value pivot) const {
    UNROLL_BY(1) for (u32 k = first + team.member; !IS_SERIAL && k < row.length; k += team.size) {
      publish_value(all.words_of(row), k, values[k]);
    }
    wave_barrier();
    UNROLL_BY(1) for (u32 k = team.member; !IS_SERIAL && k < row.length; k += team.size) {
      all.factors[row.start + k] = values[k];
    }
    if (team.reports()) all.pivots[number] = pivot;
  }
};

// Calls `body(worker)` in whole waves, for each row with its given values.
template <class Body>
FN void for_each_row(Slices slices, Factoring all, Body body) {
  using Stage = Array<Value, GROUP * STAGED>;
  SHARED(Stage, stage);
  Pattern pattern = all.lower.pattern;
  u32 groups = slices.groups_for(LEVELS_AHEAD + float(slices.slots) / pattern.rows);
  u64* counter = IS_SERIAL ? nullptr : all.words + pattern.entries * VALUE_WORDS;
  for_each_ticket(counter, slices.tickets(), groups, [&](u32 ticket) {
    u32 slice = ticket * WAVES + wave();
    if (slice >= slices.count) return;
    Head head = slices.head(slice);
    Worker worker = {all, head.team(), 0, 0, {}, nullptr};
    if (head.has_lane()) {
      worker.number = slices.rows[head.position()];
      worker.steps = all.lower.left_of_diagonal(worker.number);
      worker.row = pattern.row(worker.number);
    }
    Row row = worker.row;
    Team team = worker.team;
    bool fits = !IS_SERIAL && row.length <= team.size * STAGED;
    worker.values = fits ? &stage[(thread() - team.member) * STAGED] : all.factors + row.start;
    UNROLL_BY(4) for (u32 k = team.member; k < row.length; k += team.size) {
      worker.values[k] = all.given[row.start + k];
    }
    wave_barrier();
    body(worker);
  });
}

FN Value minus_product(Value from, Value a, Value b) { return multiply_add(-a, b, from); }

// Gaussian elimination by rows. The factors are U, and L without its unit diagonal.
KERNEL factor_lu(Slices slices, Factoring all) {
  for_each_row(slices, all, [&](Worker const& worker) {
    Value* values = worker.values;
    worker.for_each_step([&](u32 step, Row earlier, u32 diagonal) {
      bool is_idle = earlier.length == 0, is_divided = false;
      Value factor = is_idle ? Value{} : values[step];
      auto divided_by = [&](Value pivot) {
        if (!is_divided) factor = factor / pivot, is_divided = true;
        return factor;
      };
      Row own = is_idle ? Row{} : worker.row.from(step + 1);
      Row theirs = is_idle ? Row{} : earlier.from(diagonal + 1);
      Value pivot =
          worker.meet_runs(own, earlier, diagonal, theirs, [&](Value& value, Value u, Value pivot) {
            value = minus_product(value, divided_by(pivot), u);
          });
      wave_barrier();
      if (worker.team.reports() && !is_idle) values[step] = divided_by(pivot);
    });
    worker.finish(worker.steps, worker.team.reports() ? values[worker.steps] : Value{});
  });
}

// Cholesky's method by rows, for a lower triangle whose diagonal is first multiplied by `growth`. A
// pivot that is not positive, or less than `least_part` of its diagonal entry, stays in the factors
// as it is, and is 0 among the pivots.
KERNEL factor_cholesky(Slices slices, Factoring all, double growth, double least_part) {
  for_each_row(slices, all, [&](Worker const& worker) {
    Value* values = worker.values;
    Team team = worker.team;
    Total squares = {};
    worker.for_each_step([&](u32 step, Row earlier, u32 diagonal) {
      bool is_idle = earlier.length == 0;
      Value sum = {};
      Row own = worker.row.before(is_idle ? 0 : step), theirs = earlier.before(diagonal);
      Value root = worker.meet_runs(own, earlier, diagonal, theirs, [&](Value& a, Value b, Value) {
        sum = minus_product(sum, a, conjugate(b));
      });
      sum = team_sum(sum, team.size);
      if (team.reports() && !is_idle) {
        Value entry = values[step] = (values[step] + sum) / from_real(real_part(root));
        squares = squares + widened(entry * conjugate(entry));
      }
      wave_barrier();
    });
    Value root = {};
    if (team.reports()) {
      Real diagonal = real_part(values[worker.steps]) * growth;
      Real pivot = diagonal - real_part(rounded(squares));
      bool is_good = pivot > 0 && pivot > diagonal * least_part;
      if (is_good) root = from_real(sqrt(pivot));
      values[worker.steps] = is_good ? root : from_real(pivot);
    }
    wave_barrier();
    worker.finish(0, root);
  });
}
