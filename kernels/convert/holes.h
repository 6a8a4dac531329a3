// A *hole* is an element of a block that is no entry, and that a product must not multiply: 0 times
// an infinity in x would be NaN. Only the blocks of `optimize()` have holes. Each holds one
// unlikely NaN, so telling it from an entry takes no extra memory and no extra load.
#pragma once
#include "primitives/basics.h"

// A NaN as a float, and as the high half of a double.
constexpr u32 HOLE_WORD = 0x7ff4a5c3;

template <class Value>
struct Words {
  static constexpr u32 MARKED = sizeof(Value) > 4;  // the word that is either, in every type
  u32 of[sizeof(Value) / 4];

  METHOD explicit Words(Value value) { memcpy(of, &value, sizeof(Value)); }
  METHOD Value with_mark(u32 word) {
    Value value;
    of[MARKED] = word;
    memcpy(&value, of, sizeof(Value));
    return value;
  }
};

template <class Value>
FN bool is_hole(Value value) {
  return Words<Value>(value).of[Words<Value>::MARKED] == HOLE_WORD;
}

// What a block holds for an element. An entry that happens to be that very NaN becomes another.
template <class Value>
FN Value entry_or_hole(bool is_entry, Value value) {
  if (is_entry && !is_hole(value)) return value;
  return Words<Value>(value).with_mark(HOLE_WORD ^ is_entry);
}
