// A matrix with its rows and columns scaled, in single precision.
#define REGISTERS HALF_THE_THREADS
#include "primitives/rows.h"
#include "primitives/stored.h"

// Null factors are 1.
KERNEL round_scaled(Pattern csr, u32 const* tile_rows, Value const* values,
                    Value const* row_factors, Value const* col_factors, Stored* singles) {
  for_each_entry(
      csr, tile_rows,
      [&](Offset entry, u32 row) {
        Value factor = row_factors ? row_factors[row] : from_real(1);
        if (col_factors) factor = factor * col_factors[csr.indices[entry]];
        return factor * values[entry];
      },
      [&](Offset entry, Value value) { singles[entry] = to_stored(value); });
}
