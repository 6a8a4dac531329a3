// Marks the elements of blocks that are entries.
#include "convert/holes.h"
#include "primitives/marks.h"
#include "primitives/value.h"

KERNEL mark_entries(Value const* values, i64 length, NewMarks entries) {
  entries.mark(
      length, [&](i64 e) { return values[e]; }, [](i64, Value value) { return !is_hole(value); });
}
