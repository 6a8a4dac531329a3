// y = alpha * A * x + beta * y for CSR and GEBSR, with the same bits on every run.
//
// A group first multiplies each strip of its span (one row of one block, or one CSR entry) with x,
// reading the matrix in the order in which it is stored. It then adds up each line from shared
// memory. `add_carries` finishes the rows that were split.
#if !defined(KNOWN_WORDS) || VALUE_BYTES == 16
#define REGISTERS 96
#else
#define REGISTERS (VALUE_BYTES == 8 && !VALUE_IS_COMPLEX ? 40 : 56)
#endif
#include "primitives/sums.h"
#include "product.h"

// Staggered, so that lines of a length like 16 start in different banks.
struct StripSums {
  Value sums[TILE + TILE / 16];
  METHOD Value& operator[](u32 i) { return sums[i + i / 16]; }
};

// One lane's share of a strip's product. RUN neighbours are read at once.
template <u32 RUN, bool MAY_OVERHANG>
FN Value strip_product(Block block, Value const* strip, u32 first_col, Operands dense, u32 member,
                       u32 lanes) {
  using Run = Packed<Value, RUN>;
  u32 steps = (block.cols + lanes * RUN - 1) / (lanes * RUN);
  Value sum = {};
  UNROLL_KNOWN for (u32 step = 0; step < steps; step++) {
    u32 j = (step * lanes + member) * RUN;
    if (j >= block.cols || (MAY_OVERHANG && first_col + j >= dense.x_rows)) continue;
    Run a = load_once(reinterpret_cast<Run const*>(strip + block.element(0, 0, j)));
    Run x = *reinterpret_cast<Run const*>(dense.x + (first_col + j));
    UNROLL for (u32 k = 0; k < RUN; k++) sum = multiply_add(a[k], x[k], sum);
  }
  return sum;
}

// Leaves `product(b, i, member, lanes)` of each strip in `sums`, with BATCH in flight per thread.
template <u32 BATCH, class Product>
FN void multiply_strips(Span span, Product product, StripSums& sums) {
  u32 lanes = span.tiling.strip_lanes, member = thread() % lanes;
  u32 strips = span.blocks() * span.tiling.rows, teams = GROUP / lanes;
  UNROLL_BY(1) for (u32 done = 0; done < strips; done += BATCH * teams) {
    u32 first = done + thread() / lanes;
    Value held[BATCH];
    // Past the end the last strip is repeated. A branch would make each load of x wait for its
    // turn.
    UNROLL for (u32 k = 0; k < BATCH; k++) {
      u32 s = least(first + k * teams, strips - 1);
      held[k] = product(span.tiling.rows.quotient(s), span.tiling.rows.remainder(s), member, lanes);
    }
    UNROLL for (u32 k = 0; k < BATCH; k++) {
      Value sum = team_sum(held[k], lanes);
      if (member == 0 && first + k * teams < strips) sums[first + k * teams] = sum;
    }
  }
  barrier();
}

template <u32 BATCH, u32 RUN, bool MAY_OVERHANG>
FN void multiply_span(Pattern pattern, Value const* values, Outlet outlet, StripSums& sums) {
  Span span = outlet.span;
  Block block = span.tiling.block;
  u32 const* indices = as_base(pattern.indices + span.from.block);
  values = as_base(values + span.from.block * block.size());
  auto product = [&](u32 b, u32 i, u32 member, u32 lanes) {
    return strip_product<RUN, MAY_OVERHANG>(
        block, values + block.element(b, span.row_in_block(i), 0),
        load_once(indices + b) * block.cols, outlet.dense, member, lanes);
  };
  // A lone thread reads in order anyway.
  if constexpr (GROUP > 1) multiply_strips<BATCH>(span, product, sums);
  add_up(span.lines(), [&](u32 k) {
    Span::Line line = span.line(pattern.offsets, k);
    auto strip = [&, line](u32 n) {
      u32 b = line.first_block + n;
      return GROUP > 1 ? sums[b * span.tiling.rows + line.i] : product(b, line.i, 0, 1);
    };
    return sum_of(line.blocks, strip, [&, line](Value sum) { outlet.put(line, 0, sum); });
  });
}

KERNEL spmv(Pattern blocks, Value const* values, Cut const* cuts, ProductTiling given,
            Operands dense, Update update, Value* carries) {
  constexpr u32 RUN = 16 / sizeof(Value);
  SHARED(StripSums, sums);
  dense.cols = 1;
  auto outlet = [&](ProductTiling tiling) {
    return Outlet{Span(tiling, cuts), dense, update, carries};
  };
  ProductTiling tiling = known(given);
  Block block = tiling.block;
  if (block.size() == 1) {
    multiply_span<8, 1, false>(blocks, values, outlet(csr_tiling()), sums);
  } else if (blocks.cols * block.cols != dense.x_rows) {
    multiply_span<2, 1, true>(blocks, values, outlet(tiling), sums);
  } else if (!block.is_col_major && block.cols % RUN == 0) {
    multiply_span<2, RUN, false>(blocks, values, outlet(tiling), sums);
  } else {
    multiply_span<2, 1, false>(blocks, values, outlet(tiling), sums);
  }
}
