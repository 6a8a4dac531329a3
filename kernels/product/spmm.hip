// Y = alpha * A * X + beta * Y for CSR and GEBSR, on the spans of cuts.h.
//
// A team of threads takes one line and lies across the columns, so it reads whole rows of X. A long
// line would keep one team busy while the rest idle, so afterwards the teams form a *crew* for
// each.
//
// Each thread holds four runs of X, and the budget is the smallest at which those do not spill.
#define REGISTERS (!IS_SPECIALISED ? ROOMIEST : VALUE_IS_COMPLEX ? THREE_EIGHTHS : HALF_THE_THREADS)
#include "convert/holes.h"
#include "primitives/stored.h"
#include "product/dense_rows.h"

constexpr u32 LONG_TERMS = 64;
// With this many rows to a block, the lines of one block row keep every team busy.
constexpr u32 BUSY_ROWS = 8;

struct LongLines {
  u32 count;
  u16 lines[SPAN_ELEMENTS / LONG_TERMS];
  Value shares[WIDEST_RUN][GROUP];  // of the sums, by thread
};

template <bool MAY_OVERHANG, u32 RUN>
FN void multiply_lines(Teams<RUN> teams, Offsets offsets, u32 const* indices, Stored const* values,
                       Outlet outlet, LongLines& long_lines) {
  using Run = typename Teams<RUN>::Run;
  Span span = outlet.span;
  Block block = span.tiling.block;
  u32 cols = outlet.dense.cols, skipped_cols = span.first_col_in_block();
  auto terms_of = [&](Span::Line line) { return line.blocks * span.strip_cols(); };
  auto combine = [&](Span::Line line, u32 col, u32 first, u32 step) {
    return teams.template combine<MAY_OVERHANG>(
        outlet.dense, col, first, step, terms_of(line), [&](u32 k) {
          u32 b = line.first_block + block.cols.quotient(k), j = block.cols.remainder(k);
          Stored value = values[block.element(b, span.row_in_block(line.i), j)];
          bool is_entry = !(block.has_holes && is_hole(value));
          return Entry{is_entry ? indices[b] * block.cols + skipped_cols + j : PADDING,
                       loaded(value)};
        });
  };

  for (u32 k = teams.index; k < span.lines(); k += teams.count) {
    Span::Line line = span.line(offsets, k);
    if (teams.count > 1 && block.rows < BUSY_ROWS && terms_of(line) > LONG_TERMS) {
      if (teams.member == 0) long_lines.lines[shared_add(&long_lines.count, 1u)] = k;
      continue;
    }
    for (u32 col = teams.member * RUN; col < cols; col += teams.size * RUN) {
      Run sum = combine(line, col, 0, 1);
      outlet.put_with(line, col, [&](Update update, Value* y) { teams.apply(update, sum, y); });
    }
  }
  if constexpr (IS_SERIAL) return;
  barrier();

  u32 crews = 1;
  while (crews < least(long_lines.count, teams.count)) crews *= 2;
  u32 crew_teams = teams.count / crews, width = teams.size * RUN;
  for (u32 first = 0; first < long_lines.count; first += crews) {
    u32 busy = least(crews, long_lines.count - first), crew = teams.index / crew_teams;
    auto line_of = [&](u32 crew) { return span.line(offsets, long_lines.lines[first + crew]); };
    for (u32 first_col = 0; first_col < cols; first_col += width) {
      u32 col = first_col + teams.member * RUN;
      if (col < cols && crew < busy) {
        Run share = combine(line_of(crew), col, teams.index % crew_teams, crew_teams);
        UNROLL for (u32 j = 0; j < RUN; j++) long_lines.shares[j][thread()] = share[j];
      }
      barrier();
      for_each(busy * width, [&](u32 k) {
        u32 crew = k / width, j = k % width;
        if (first_col + j >= cols) return;
        Value const* own = &long_lines.shares[j % RUN][crew * crew_teams * teams.size + j / RUN];
        Value sum = {};
        for (u32 t = 0; t < crew_teams; t++) sum = sum + own[t * teams.size];
        outlet.put_with(line_of(crew), first_col + j,
                        [&](Update update, Value* y) { update.apply(sum, y); });
      });
      barrier();
    }
  }
}

// `indices` and `values` start at the span's first block. Starts with a barrier.
template <bool MAY_OVERHANG>
FN void multiply_in_teams(Offsets offsets, u32 const* indices, Stored const* values, Outlet outlet,
                          LongLines& long_lines) {
  if (thread() == 0) long_lines.count = 0;
  barrier();
  with_teams(outlet.dense, [&](auto teams) {
    multiply_lines<MAY_OVERHANG>(teams, offsets, indices, values, outlet, long_lines);
  });
}

// Teams read the entries of different rows, which shared memory serves in one access.
struct StagedEntries {
  u32 indices[TILE];
  Stored values[TILE];
};

HOT_KERNEL spmm(Pattern blocks, Stored const* values, Cut const* cuts, Known<ProductTiling> given,
                Operands all, Update update, Carries carries) {
  SHARED(LongLines, long_lines);
  auto [dense, first_col, group] = own_columns(all);
  carries.sums += first_col;
  Span span(known(given), cuts, group);
  i64 size = span.tiling.block.size();
  u32 const* indices = blocks.indices + span.first_block();
  values += span.first_element();
  if (size > 1) {
    return multiply_in_teams<true>(blocks.offsets, indices, values, {span, dense, update, carries},
                                   long_lines);
  }

  SHARED(StagedEntries, staged);
  pipeline(
      span.blocks(),
      [&](u32 i) { return EntryOf<Stored>{load_once(indices + i), load_once(values + i)}; },
      [&](u32 i, EntryOf<Stored> entry) {
        staged.indices[i] = entry.col, staged.values[i] = entry.value;
      });
  multiply_in_teams<false>(blocks.offsets, staged.indices, staged.values,
                           {Span(csr_tiling(), cuts, group), dense, update, carries}, long_lines);
}
