// Searches by one thread. Each returns the first index in [low, high) at which `is_before` is
// false, or `high`. `is_before` must be true up to some index and false from there on.
#pragma once
#include "primitives/basics.h"

template <class Index, class IsBefore>
FN Index bisect(Index low, Index high, IsBefore is_before) {
  while (low < high) {
    Index middle = low + ((high - low) >> 1);
    bool before = is_before(middle);
    low = before ? middle + 1 : low;
    high = before ? high : middle;
  }
  return low;
}

// For an answer near `low`: the cost grows with its distance, not with the range.
template <class Index, class IsBefore>
FN Index gallop(Index low, Index high, IsBefore is_before) {
  for (Index step = 1; step <= high - low; step *= 2) {
    if (!is_before(low + step - 1)) return bisect(low, low + step - 1, is_before);
    low += step;
  }
  return bisect(low, high, is_before);
}

// For an answer that is often `guess` exactly.
template <class IsBefore>
FN u32 bisect_from_guess(u32 count, u32 guess, IsBefore is_before) {
  u32 low = 0, high = count;
  if (guess < count) {
    if (is_before(guess)) {
      low = guess + 1;
    } else if (guess == 0 || is_before(guess - 1)) {
      return guess;
    } else {
      high = guess - 1;
    }
  }
  return bisect(low, high, is_before);
}
