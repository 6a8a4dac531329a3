// y = alpha * A * x + beta * y for CSR and GEBSR. span_product.h has the algorithm.
#define REGISTERS register_budget(KNOWN<ProductTiling>.block)
#include "convert/holes.h"
#include "product/span_product.h"

[[maybe_unused]] constexpr Budget register_budget(Block block) {
  u64 size = u64(block.rows.value) * block.cols.value;
  if (!IS_SPECIALISED || sizeof(Value) == 16) return ROOMY;
  // A large strip keeps the bus busy by itself, but needs registers for its loads.
  if (VALUE_IS_COMPLEX || size > 4 || block.has_holes) return HALF_THE_THREADS;
  // Small strips need every thread. A thread of CSR holds eight entries.
  return size > 1 ? ALL_THREADS : sizeof(Value) == 4 ? FIVE_EIGHTHS : HALF_THE_THREADS;
}

// One lane's share of the product of a strip of `cols` elements. RUN neighbours are read at once.
template <u32 RUN, bool MAY_OVERHANG>
FN Value strip_product(Block block, Stored const* strip, u32 first_col, u32 cols, Operands dense,
                       u32 member, u32 lanes) {
  using Run = Packed<Value, RUN>;
  u32 steps = (cols + lanes * RUN - 1) / (lanes * RUN);
  Value sum = {};
  UNROLL_KNOWN for (u32 step = 0; step < steps; step++) {
    u32 j = (step * lanes + member) * RUN;
    if (j >= cols || (MAY_OVERHANG && first_col + j >= dense.x_rows)) continue;
    auto a =
        load_once(reinterpret_cast<Packed<Stored, RUN> const*>(strip + block.element(0, 0, j)));
    Run x = *reinterpret_cast<Run const*>(dense.x + (first_col + j));
    UNROLL for (u32 k = 0; k < RUN; k++) {
      sum = block.has_holes && is_hole(a[k]) ? sum : multiply_add(loaded(a[k]), x[k], sum);
    }
  }
  return sum;
}

template <u32 RUN, bool MAY_OVERHANG>
FN void multiply_blocks(Pattern blocks, Stored const* values, Outlet outlet, StripSums& sums) {
  Span span = outlet.span;
  Block block = span.tiling.block;
  auto block_col_of = stored_cols(span, blocks);
  values = as_base(values + span.first_element());
  u32 skipped_cols = span.first_col_in_block(), cols = span.strip_cols();
  auto product = [&](u32 b, u32 i, u32 member, u32 lanes) {
    return strip_product<RUN, MAY_OVERHANG>(
        block, values + block.element(b, span.row_in_block(i), 0),
        block_col_of(b) * block.cols + skipped_cols, cols, outlet.dense, member, lanes);
  };
  // Strips of a few bytes need more of them in flight.
  constexpr u32 BYTES = KNOWN<ProductTiling>.block.cols.value * sizeof(Stored);
  multiply_span<BYTES == 4 || BYTES == 8 ? 4 : 2>(span, blocks.offsets, product, outlet, sums);
}

template <u32 COUNT>
FN Value dot(Stored const* a, Value const* x) {
  if constexpr (COUNT == 1)
    return loaded(*a) * *x;
  else
    return dot<COUNT / 2>(a, x) + dot<COUNT - COUNT / 2>(a + COUNT / 2, x + COUNT / 2);
}

// A lone thread takes row-major blocks whole, in the order of memory. It is not specialised, so
// this makes their width a constant, or takes wide strips COLS at a time. Holes, which show as NaN,
// and the matrix's edge are left to `strip_product`.
template <u32 COLS, u32 MOST_COLS = 8>
FN void multiply_serially(Pattern blocks, Stored const* values, Outlet outlet) {
  Span span = outlet.span;
  Block block = span.tiling.block;
  if constexpr (COLS < MOST_COLS) {
    if (block.cols > COLS) return multiply_serially<COLS + 1>(blocks, values, outlet);
  }
  u32 rows = block.rows, cols = COLS < MOST_COLS ? COLS : block.cols;
  for (u32 k = 0; k < span.lines(); k += rows) {
    Span::Line line = span.line(blocks.offsets, k);
    Value sums[PATCH_ROWS];
    for (u32 i = 0; i < rows; i++) sums[i] = {};
    i64 first = span.first_block() + line.first_block;
    Stored const* strip = values + block.element(first, 0, 0);
    for (i64 b = first; b < first + line.blocks; b++) {
      u32 first_col = blocks.indices[b] * cols;
      auto careful = [&] {
        return strip_product<1, true>(block, strip, first_col, cols, outlet.dense, 0, 1);
      };
      if (first_col + cols > outlet.dense.x_rows) {
        for (u32 i = 0; i < rows; i++, strip += cols) sums[i] = sums[i] + careful();
        continue;
      }
      Value const* x = outlet.dense.x + first_col;
      for (u32 i = 0; i < rows; i++, strip += cols) {
        Value sum = dot<COLS>(strip, x);
        u32 j = COLS;
        for (; j + COLS <= cols; j += COLS) sum = sum + dot<COLS>(strip + j, x + j);
        for (; j < cols; j++) sum = sum + dot<1>(strip + j, x + j);
        if (is_nan(sum)) UNLIKELY sum = careful();
        sums[i] = sums[i] + sum;
      }
    }
    for (; line.i < rows; line.i++) outlet(line, sums[line.i]);
  }
}

HOT_KERNEL spmv(Pattern blocks, Stored const* values, Cut const* cuts, Known<ProductTiling> given,
                Operands dense, Update update, Value* carries) {
  constexpr u32 RUN = 16 / sizeof(Value);
  SHARED(StripSums, sums);
  auto outlet = [&](ProductTiling tiling) {
    return Outlet{Span(tiling, cuts), dense.as_vectors(), update, {carries, 1}};
  };
  ProductTiling tiling = known(given);
  Block block = tiling.block;
  // The code of a step takes registers that small strips need to keep their loads in flight.
  if (tiling.is_no_step) dense.z = nullptr;
  if (block.size() == 1) {
    Outlet own = outlet(csr_tiling());
    multiply_entries(own.span, blocks.offsets, stored_cols(own.span, blocks), values, dense.x, own,
                     sums);
  } else if (IS_SERIAL && !block.is_col_major && tiling.rows == block.rows &&
             tiling.cols == block.cols) {
    if constexpr (IS_SERIAL) multiply_serially<1>(blocks, values, outlet(tiling));
  } else if (blocks.cols * block.cols != dense.x_rows) {
    multiply_blocks<1, true>(blocks, values, outlet(tiling), sums);
  } else if (!block.is_col_major && block.cols % RUN == 0) {
    multiply_blocks<RUN, false>(blocks, values, outlet(tiling), sums);
  } else {
    multiply_blocks<1, false>(blocks, values, outlet(tiling), sums);
  }
}
