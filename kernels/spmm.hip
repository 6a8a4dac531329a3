// Y = alpha * A * X + beta * Y for CSR and GEBSR, on the spans and carries of spmv.hip.
//
// A team of threads takes one line and lies across the columns, so it reads whole rows of X. A long
// line would keep one team busy while the rest idle, so all teams share it afterwards.
#if defined(KNOWN_WORDS) && !VALUE_IS_COMPLEX
#define REGISTERS 64
#else
#define REGISTERS 96
#endif
#include "dense_rows.h"

constexpr u32 LONG_TERMS = 128;
// With this many rows to a block, the lines of one block row keep every team busy.
constexpr u32 BUSY_ROWS = 8;

struct LongLines {
  u32 count;
  u16 lines[128];  // a span of several blocks has at most 8 * TILE elements
};

template <bool MAY_OVERHANG, u32 RUN>
FN void multiply_lines(Teams<RUN> teams, Offsets offsets, u32 const* indices, Value const* values,
                       Outlet outlet, LongLines& long_lines) {
  using Run = typename Teams<RUN>::Run;
  Span span = outlet.span;
  Block block = span.tiling.block;
  u32 cols = outlet.dense.cols;
  auto combine = [&](Span::Line line, u32 col, u32 first, u32 step) {
    return teams.template combine<MAY_OVERHANG>(
        outlet.dense, col, first, step, line.blocks * block.cols, [&](u32 k) {
          u32 b = line.first_block + block.cols.quotient(k), j = block.cols.remainder(k);
          return Entry{indices[b] * block.cols + j,
                       values[block.element(b, span.row_in_block(line.i), j)]};
        });
  };

  for (u32 k = teams.index; k < span.lines(); k += teams.count) {
    Span::Line line = span.line(offsets, k);
    if (teams.count > 1 && block.rows < BUSY_ROWS && line.blocks * block.cols > LONG_TERMS) {
      if (teams.member == 0) long_lines.lines[atomic_add(&long_lines.count, 1u)] = k;
      continue;
    }
    for (u32 col = teams.member * RUN; col < cols; col += teams.size * RUN) {
      Run sum = combine(line, col, 0, 1);
      outlet.put_with(line, col, [&](Update update, Value* y) { teams.apply(update, sum, y); });
    }
  }
  if constexpr (GROUP == 1) return;
  barrier();

  using Shares = Array<Run, GROUP>;
  SHARED(Shares, shares);
  for (u32 n = 0; n < long_lines.count; n++) {
    Span::Line line = span.line(offsets, long_lines.lines[n]);
    for (u32 first_col = 0; first_col < cols; first_col += teams.size * RUN) {
      u32 col = first_col + teams.member * RUN;
      if (col < cols) shares[thread()] = combine(line, col, teams.index, teams.count);
      barrier();
      for_each(least(teams.size * RUN, cols - first_col), [&](u32 j) {
        Value sum = {};
        for (u32 t = 0; t < teams.count; t++) sum = sum + shares[t * teams.size + j / RUN][j % RUN];
        outlet.put(line, first_col + j, sum);
      });
      barrier();
    }
  }
}

// `indices` and `values` start at the span's first block. Starts with a barrier.
template <bool MAY_OVERHANG>
FN void multiply_span(Offsets offsets, u32 const* indices, Value const* values, Outlet outlet) {
  SHARED(LongLines, long_lines);
  if (thread() == 0) long_lines.count = 0;
  barrier();
  with_teams(outlet.dense.cols, [&](auto teams) {
    multiply_lines<MAY_OVERHANG>(teams, offsets, indices, values, outlet, long_lines);
  });
}

// Teams read the entries of different rows, which shared memory serves in one access.
struct StagedEntries {
  u32 indices[TILE];
  Value values[TILE];
};

KERNEL spmm(Pattern blocks, Value const* values, Cut const* cuts, ProductTiling given,
            Operands dense, Update update, Value* carries) {
  Span span(known(given), cuts);
  i64 size = span.tiling.block.size();
  u32 const* indices = blocks.indices + span.from.block;
  values += span.from.block * size;
  if (size > 1)
    return multiply_span<true>(blocks.offsets, indices, values, {span, dense, update, carries});

  SHARED(StagedEntries, staged);
  pipeline(
      span.blocks(), [&](u32 i) { return Entry{load_once(indices + i), load_once(values + i)}; },
      [&](u32 i, Entry entry) { staged.indices[i] = entry.col, staged.values[i] = entry.value; });
  multiply_span<false>(blocks.offsets, staged.indices, staged.values,
                       {Span(csr_tiling(), cuts), dense, update, carries});
}
