// y = alpha * A * x + beta * y for CSR and GEBSR. span_product.h has the algorithm.
#define REGISTERS register_budget(KNOWN<ProductTiling>.block)
#include "span_product.h"

// Small blocks need many threads to keep enough loads in flight, and large ones many registers.
[[maybe_unused]] constexpr u32 register_budget(Block block) {
  u64 size = u64(block.rows.value) * block.cols.value;
  if (size == 0 || sizeof(Value) == 16) return 96;
  return VALUE_IS_COMPLEX || size > 4 ? 64 : size > 1 ? 32 : 40;
}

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

template <u32 RUN, bool MAY_OVERHANG>
FN void multiply_blocks(Pattern blocks, Value const* values, Outlet outlet, StripSums& sums) {
  Span span = outlet.span;
  Block block = span.tiling.block;
  auto block_col_of = stored_cols(span, blocks);
  values = as_base(values + span.from.block * block.size());
  auto product = [&](u32 b, u32 i, u32 member, u32 lanes) {
    return strip_product<RUN, MAY_OVERHANG>(
        block, values + block.element(b, span.row_in_block(i), 0), block_col_of(b) * block.cols,
        outlet.dense, member, lanes);
  };
  // Strips of a few bytes need more of them in flight.
  constexpr u32 BYTES = KNOWN<ProductTiling>.block.cols.value * sizeof(Value);
  multiply_span<BYTES == 4 || BYTES == 8 ? 4 : 2>(span, blocks.offsets, product, outlet, sums);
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
    Outlet own = outlet(csr_tiling());
    multiply_entries(own.span, blocks.offsets, stored_cols(own.span, blocks), values, dense.x, own,
                     sums);
  } else if (blocks.cols * block.cols != dense.x_rows) {
    multiply_blocks<1, true>(blocks, values, outlet(tiling), sums);
  } else if (!block.is_col_major && block.cols % RUN == 0) {
    multiply_blocks<RUN, false>(blocks, values, outlet(tiling), sums);
  } else {
    multiply_blocks<1, false>(blocks, values, outlet(tiling), sums);
  }
}
