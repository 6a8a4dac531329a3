// The small rows of C = A * B. One thread merges the few rows of B that its row of A names, with
// the head of each in registers. Columns come out in order, and each sum is in the order of A's
// row.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? THREE_EIGHTHS : UNBOUNDED)
#include "primitives/arithmetic.h"
#include "primitives/pattern.h"

// A wave waits for its slowest thread, so a row with more terms is better left to a wave of its
// own.
constexpr u32 LISTS = 8, MOST_TERMS = 96;

struct Merge {
  u32 const* indices;
  Offset at[LISTS], end[LISTS];
  u32 head[LISTS];
  bool is_small;

  // A row that is not small looks empty.
  METHOD Merge(Row row, Pattern b) : indices(as_base(b.indices)), is_small(row.length <= LISTS) {
    i64 terms = 0;
    UNROLL for (u32 k = 0; k < LISTS; k++) {
      Row list = is_small && k < row.length ? b.row(row.indices[k]) : Row{};
      at[k] = list.start, end[k] = list.start + list.length, terms += list.length;
    }
    is_small &= terms <= MOST_TERMS;
    UNROLL for (u32 k = 0; k < LISTS; k++) head[k] =
        is_small && at[k] < end[k] ? indices[at[k]] : PADDING;
  }

  // The next column, or PADDING. Calls `take(k, entry of B)` for each list k that has it.
  template <class Take>
  METHOD u32 next(Take take) {
    u32 col = PADDING;
    UNROLL for (u32 k = 0; k < LISTS; k++) col = least(col, head[k]);
    if (col == PADDING) return col;
    UNROLL for (u32 k = 0; k < LISTS; k++) {
      if (head[k] != col) continue;
      take(k, at[k]++);
      head[k] = at[k] < end[k] ? indices[at[k]] : PADDING;
    }
    return col;
  }
};

// Gives each row its length, or PADDING if it is not small. `longest_left` starts at 0, and becomes
// the most entries that A has in any such row.
HOT_KERNEL count_merged(Pattern a, Pattern b, u32* lengths, u64* longest_left) {
  Tile own = tile_of(a.rows, group_index(), GROUP_THREADS);
  u32 longest = 0;
  for_each(own.count, [&](u32 i) {
    Row row = a.row(own.first + i);
    Merge merge(row, b);
    u32 length = 0;
    while (merge.next([](u32, Offset) {}) != PADDING) length++;
    lengths[own.first + i] = merge.is_small ? length : PADDING;
    if (!merge.is_small) longest = most(longest, row.length);
  });
  report_largest(longest, longest_left);
}

// A thread makes so many entries at a time. They leave through shared memory, a few rows side by
// side, so that each store fills whole sectors.
constexpr u32 RUN = 8;

struct Staged {
  u32 cols[GROUP][RUN + 1];
  Value values[GROUP][RUN + 1];
};

// `indices` may be null.
HOT_KERNEL fill_merged(Pattern a, Value const* a_values, Pattern b, Value const* b_values,
                       Offsets offsets, u32* indices, Value* values) {
  SHARED(Staged, staged);
  Tile own = tile_of(a.rows, group_index(), GROUP_THREADS);
  b_values = as_base(b_values);
  for_each(GROUP_THREADS, [&](u32 i) {
    Row row = i < own.count ? a.row(own.first + i) : Row{};
    Offset next = i < own.count ? offsets[own.first + i] : 0;
    Merge merge(row, b);
    Value factors[LISTS];
    UNROLL for (u32 k = 0; k < LISTS; k++) factors[k] =
        merge.head[k] != PADDING ? a_values[row.start + k] : Value{};

    for (bool goes_on = true; goes_on;) {
      u32 made = 0;
      UNROLL_BY(1) for (; made < RUN; made++) {
        Value sum = {};
        u32 col = merge.next(
            [&](u32 k, Offset entry) { sum = multiply_add(factors[k], b_values[entry], sum); });
        if (col == PADDING) break;
        staged.cols[thread()][made] = col, staged.values[thread()][made] = sum;
      }
      wave_barrier();
      UNROLL for (u32 t = lane(); t < WAVE * RUN; t += WAVE) {
        u32 owner = t / RUN, k = t % RUN, from = thread() - lane() + owner;
        Offset entry = shuffle(next, owner) + k;
        if (k >= shuffle(made, owner)) continue;
        if (indices) indices[entry] = staged.cols[from][k];
        values[entry] = staged.values[from][k];
      }
      wave_barrier();
      next += made, goes_on = vote(made == RUN);
    }
  });
}
