// y = alpha * A * x + beta * y for CSR and GEBSR, with the same bits on every run.
//
// A group first multiplies each strip of its span (one row of one block, or one CSR entry) with x,
// reading the matrix in the order in which it is stored. It then adds up each line from shared
// memory. `add_carries` finishes the rows that were split.
#include "primitives/sums.h"
#include "product.h"

// Staggered, so that lines of a length like 16 start in different banks.
struct StripSums {
  Value sums[TILE + TILE / 16];
  METHOD Value& operator[](u32 i) { return sums[WAVE == 1 ? i : i + i / 16]; }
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

// A thread has BATCH strips in flight.
template <u32 BATCH, u32 RUN, bool MAY_OVERHANG>
FN void multiply_strips(Span span, u32 const* indices, Value const* values, Operands dense,
                        StripSums& sums) {
  constexpr u32 HELD = WAVE == 1 ? 1 : BATCH;
  Block block = span.tiling.block;
  u32 lanes = least(span.tiling.strip_lanes, +WAVE), member = thread() % lanes;
  u32 strips = span.blocks() * span.tiling.rows, teams = GROUP / lanes;
  indices += span.from.block, values += span.from.block * block.size();

  UNROLL_BY(1) for (u32 done = 0; done < strips; done += HELD * teams) {
    u32 first = done + thread() / lanes;
    Value held[HELD];
    UNROLL for (u32 k = 0; k < HELD; k++) {
      u32 s = least(first + k * teams, strips - 1), b = span.tiling.rows.quotient(s);
      u32 i = span.row_in_block(span.tiling.rows.remainder(s));
      held[k] = strip_product<RUN, MAY_OVERHANG>(block, values + block.element(b, i, 0),
                                                 load_once(indices + b) * block.cols, dense, member,
                                                 lanes);
    }
    UNROLL for (u32 k = 0; k < HELD; k++) {
      Value sum = team_sum(held[k], lanes);
      if (member == 0 && first + k * teams < strips) sums[first + k * teams] = sum;
    }
  }
}

FN void add_lines(Offsets offsets, Outlet outlet, StripSums& sums) {
  barrier();
  u32 rows = outlet.span.tiling.rows;
  add_up(outlet.span.lines(), [&](u32 k) {
    Span::Line line = outlet.span.line(offsets, k);
    return sum_of(
        line.blocks, [&, line](u32 b) { return sums[(line.first_block + b) * rows + line.i]; },
        [&, line](Value sum) { outlet.put(line, 0, sum); });
  });
}

KERNEL csr_spmv(Pattern csr, Value const* values, Cut const* cuts, Operands dense, Update update,
                Value* carries) {
  SHARED(StripSums, sums);
  Span span(csr_tiling(), cuts);
  dense.cols = 1;
  multiply_strips<8, 1, false>(span, csr.indices, values, dense, sums);
  add_lines(csr.offsets, {span, dense, update, carries}, sums);
}

KERNEL gebsr_spmv(Pattern blocks, Value const* values, Cut const* cuts, ProductTiling given,
                  Operands dense, Update update, Value* carries) {
  constexpr u32 RUN = 16 / sizeof(Value);
  SHARED(StripSums, sums);
  Span span(known(given), cuts);
  Block block = span.tiling.block;
  dense.cols = 1;
  if (blocks.cols * block.cols != dense.x_rows) {
    multiply_strips<4, 1, true>(span, blocks.indices, values, dense, sums);
  } else if (!block.is_col_major && block.cols % RUN == 0) {
    multiply_strips<4, RUN, false>(span, blocks.indices, values, dense, sums);
  } else {
    multiply_strips<4, 1, false>(span, blocks.indices, values, dense, sums);
  }
  add_lines(blocks.offsets, {span, dense, update, carries}, sums);
}
