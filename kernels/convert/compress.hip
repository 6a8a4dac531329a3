// Marks the entries that compress and prune keep. marks.hip then moves them.
#include "primitives/magnitude.h"
#include "primitives/histogram.h"
#include "primitives/marks.h"

KERNEL mark_above(Value const* values, i64 length, double tolerance, NewMarks kept) {
  kept.mark(
      length, [&](i64 e) { return values[e]; },
      [&](i64, Value value) { return is_above(value, tolerance); });
}

KERNEL count_moduli(Value const* values, i64 length, SelectPass pass) {
  pass.run(
      length, [&](i64 e) { return values[e]; }, [](Value value) { return modulus_key(value); });
}

KERNEL mark_ties(Value const* values, i64 length, u64 key, NewMarks ties) {
  ties.mark(
      length, [&](i64 e) { return values[e]; },
      [&](i64, Value value) { return modulus_key(value) == key; });
}

// Keeps what is larger than `key`, and of the ties all but the first `dropped_ties`.
KERNEL mark_unpruned(Value const* values, i64 length, u64 key, Marks ties, i64 dropped_ties,
                     NewMarks kept) {
  kept.mark(
      length, [&](i64 e) { return values[e]; },
      [&](i64 e, Value value) {
        u64 own = modulus_key(value);
        return own > key || (own == key && ties.rank(e) >= dropped_ties);
      });
}
