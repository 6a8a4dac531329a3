// Many sums of uneven length by one group, each in a fixed order.
#pragma once
#include "primitives/group.h"

// The terms of `sum` that lane `first` of a team takes.
template <class Sum>
FN auto add_terms(Sum const& sum, u32 first, u32 team) {
  decltype(sum.term(0)) total = {};
  UNROLL_BY(8) for (u32 k = first; k < sum.terms; k += team) total = total + sum.term(k);
  return total;
}

// For each i below `count`, `sum_of(i)` has `terms`, `term(k)`, and `finish(total)`, which one
// thread calls. Each sum gets the largest team of lanes that leaves none waiting for its turn, and
// one that is long for its team gets the whole wave afterwards. Every thread must call this.
template <class SumOf>
FN void add_up(u32 count, SumOf sum_of) {
  constexpr u32 LONG_TERMS_PER_LANE = 32;
  u32 team_bits = 0;
  while (2u << team_bits <= WAVE && count << (team_bits + 1) <= GROUP) team_bits++;
  u32 team = 1 << team_bits, member = thread() & (team - 1);

  for (u32 first = wave() * WAVE >> team_bits; first < count; first += GROUP >> team_bits) {
    u32 own = first + (lane() >> team_bits);
    auto sum = sum_of(least(own, count - 1));
    bool is_long = team < WAVE && sum.terms > LONG_TERMS_PER_LANE * team;
    if (is_long || own >= count) sum.terms = 0;
    auto total = team_sum(add_terms(sum, member, team), team);
    bool reports = member == 0 && own < count;
    if (reports && !is_long) sum.finish(total);

    for (Lanes waiting = vote(reports && is_long); waiting; waiting &= waiting - 1) {
      auto long_sum = sum_of(first + (lowest_one(waiting) >> team_bits));
      total = team_sum(add_terms(long_sum, lane(), WAVE));
      if (lane() == 0) long_sum.finish(total);
    }
  }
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
