// A matrix whose every row is a *part* of one row of another: a run of its neighbouring entries.
#pragma once
#include "primitives/rows.h"
#include "primitives/value.h"

struct Parts {
  Pattern result;  // without its indices
  u32 const* tile_rows;
  Offsets sources;  // by row of the result: its first entry in the other matrix
  u32 const* indices;
  Value const* values;
  u32 const* new_cols;  // for each old column, one more than its new one, or 0; may be null
  u32 first_col;        // which becomes column 0, where that is null

  METHOD Offset source(Offset entry, u32 row) const {
    return sources[row] + (entry - result.offsets[row]);
  }

  // PADDING for a column that is dropped.
  METHOD u32 col(Offset source) const {
    return new_cols ? new_cols[indices[source]] - 1 : indices[source] - first_col;
  }
};
