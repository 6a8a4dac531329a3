// Many sums of uneven length by one group, each in a fixed order.
#pragma once
#include "primitives/group.h"

// The terms of `sum` that lane `first` of so many `lanes` takes.
template <class Sum>
FN auto add_terms(Sum const& sum, u32 first, u32 lanes) {
  decltype(sum.term(0)) total = {};
  UNROLL_BY(8) for (u32 k = first; k < sum.terms; k += lanes) total = total + sum.term(k);
  return total;
}

// For each i below `count`, `sum_of(i)` has `terms`, `term(k)`, and `finish(total)`, which one
// thread calls. A sum that is long for its team gets the whole wave afterwards. Every thread must
// call this.
template <class SumOf>
FN void add_up(u32 count, SumOf sum_of) {
  constexpr u32 LONG_TERMS_PER_LANE = 32;
  for_each_in_teams(count, WAVE, [&](u32 i, Team team) {
    auto sum = sum_of(i);
    bool is_long = team.size < WAVE && sum.terms > LONG_TERMS_PER_LANE * team.size;
    if (is_long || team.is_spare) sum.terms = 0;
    auto total = team_sum(add_terms(sum, team.member, team.size), team.size);
    if (team.reports() && !is_long) sum.finish(total);

    for (Lanes waiting = vote(team.reports() && is_long); waiting; waiting &= waiting - 1) {
      auto long_sum = sum_of(shuffle(i, lowest_one(waiting)));
      total = team_sum(add_terms(long_sum, lane(), WAVE));
      if (lane() == 0) long_sum.finish(total);
    }
  });
}

template <class Term, class Finish>
struct Sum {
  u32 terms;
  Term term;
  Finish finish;
};

template <class Term, class Finish>
FN Sum<Term, Finish> sum_of(u32 terms, Term term, Finish finish) {
  return {terms, term, finish};
}

// Like `add_up`, for at most GROUP_THREADS sums that may have any length. The longest get the whole
// group.
template <class SumOf>
FN void add_up_any(u32 count, SumOf sum_at) {
  constexpr u32 LONG_TERMS = 2 * GROUP_THREADS;
  using List = Array<u32, GROUP_THREADS>;
  SHARED(List, long_sums);
  SHARED(u32, long_count);
  if (thread() == 0) long_count = 0;
  barrier();
  add_up(count, [&](u32 i) {
    auto sum = sum_at(i);
    bool is_long = sum.terms > LONG_TERMS;
    return sum_of(is_long ? 0 : sum.terms, sum.term, [&, i, is_long, sum](auto total) {
      is_long ? void(long_sums[shared_add(&long_count, 1u)] = i) : sum.finish(total);
    });
  });
  barrier();
  UNROLL_BY(1) for (u32 k = 0; k < long_count; k++) {
    auto sum = sum_at(long_sums[k]);
    auto total = sum_over(sum.terms, sum.term);
    if (thread() == 0) sum.finish(total);
  }
}
