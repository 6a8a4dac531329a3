// The product of one span with a vector, with the same bits on every run.
//
// A group first multiplies each strip of its span (in CSR, each entry) with x,
// reading the matrix in the order in which it is stored. It then adds up each line from shared
// memory. `add_carries` finishes the rows that were split.
#pragma once
#include "primitives/stored.h"
#include "primitives/sums.h"
#include "product/operands.h"

// Staggered, so that lines of a length like 16 start in different banks.
struct StripSums {
  Value sums[TILE + TILE / 16];
  METHOD Value& operator[](u32 i) { return sums[i + i / 16]; }
};

// Leaves `product(b, i, member, lanes)` of each strip in `sums`, with BATCH in flight per thread.
template <u32 BATCH, class Product>
FN void multiply_strips(Span span, Product product, StripSums& sums) {
  u32 lanes = span.tiling.strip_lanes, member = thread() % lanes;
  u32 strips = span.blocks() * span.tiling.rows, teams = GROUP / lanes;
  UNROLL_BY(1) for (u32 done = 0; done < strips; done += BATCH * teams) {
    u32 first = done + thread() / lanes;
    Value held[BATCH];
    // Past the end the last strip is repeated, into sums that nobody reads. A branch would make
    // each load of x wait for its turn.
    UNROLL for (u32 k = 0; k < BATCH; k++) {
      u32 s = least(first + k * teams, strips - 1);
      held[k] = product(span.tiling.rows.quotient(s), span.tiling.rows.remainder(s), member, lanes);
    }
    UNROLL for (u32 k = 0; k < BATCH; k++) {
      Value sum = team_sum(held[k], lanes);
      if (member == 0) sums[first + k * teams] = sum;
    }
  }
  barrier();
}

// Calls `finish(line, sum)` with the sum of each line's strips.
template <u32 BATCH, class Product, class Finish>
FN void multiply_span(Span span, Offsets offsets, Product product, Finish finish, StripSums& sums) {
  // A lone thread reads in order anyway.
  if constexpr (!IS_SERIAL) multiply_strips<BATCH>(span, product, sums);
  add_up(span.lines(), [&](u32 k) {
    Span::Line line = span.line(offsets, k);
    auto strip = [&, line](u32 n) {
      u32 b = line.first_block + n;
      return !IS_SERIAL ? sums[b * span.tiling.rows + line.i] : product(b, line.i, 0, 1);
    };
    return sum_of(line.blocks, strip, [&, line](Value sum) { finish(line, sum); });
  });
}

// The same for single entries. Entry i of the span is in column `col_of(i)`.
template <class ColOf, class Finish>
FN void multiply_entries(Span span, Offsets offsets, ColOf col_of, Stored const* values,
                         Value const* x, Finish finish, StripSums& sums) {
  values = as_base(values + span.from.block);
  offsets.fetch_ahead(span.from.row, span.to.row);
  auto product = [&](u32 i, u32, u32, u32) { return loaded(load_once(values + i)) * x[col_of(i)]; };
  multiply_span<8>(span, offsets, product, finish, sums);
}

// The `col_of` of plain indices.
FN auto stored_cols(Span span, Pattern pattern) {
  return [indices = as_base(pattern.indices + span.first_block())](u32 i) {
    return load_once(indices + i);
  };
}
