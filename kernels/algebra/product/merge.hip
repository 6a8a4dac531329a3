// The small rows of C = A * B. One thread merges the few rows of B that its row of A names, with
// the head of each in registers. Columns come out in order, and each sum is in the order of A's
// row.
#define REGISTERS UNBOUNDED
#include "primitives/arithmetic.h"
#include "primitives/pattern.h"

// Each kernel is given how many `lists` a small row may have. Every step looks at all of them.
EXPORTED constexpr u32 MOST_LISTS = 16;
// A wave waits for its slowest thread, so a row with more terms is better left to a wave of its
// own.
constexpr u32 MOST_TERMS = 96;

// Calls `body(k)` for each k below `lists`, with k a constant, so that arrays stay in registers.
template <class Body>
FN void for_each_list(u32 lists, Body body) {
  UNROLL for (u32 k = 0; k < (IS_SERIAL ? lists : MOST_LISTS); k++) {
    if (k < lists) body(k);
  }
}

struct Merge {
  u32 const* indices;
  u32 lists;
  Offset at[MOST_LISTS], end[MOST_LISTS];
  u32 head[MOST_LISTS];
  bool is_small;

  // A row that is not small looks empty.
  METHOD Merge(Row row, Pattern b, u32 most_lists)
      : indices(as_base(b.indices)),
        lists(IS_SERIAL ? least(row.length, most_lists) : most_lists),
        is_small(row.length <= most_lists) {
    i64 terms = 0;
    for_each_list(lists, [&](u32 k) {
      Row list = is_small && k < row.length ? b.row(row.indices[k]) : Row{};
      at[k] = list.start, end[k] = list.start + list.length, terms += list.length;
    });
    is_small &= terms <= MOST_TERMS;
    for_each_list(lists,
                  [&](u32 k) { head[k] = is_small && at[k] < end[k] ? indices[at[k]] : PADDING; });
  }

  // The next column, or PADDING. Calls `take(k, has_more)` for each list k that has it, once that
  // has moved on.
  template <class Take>
  METHOD u32 next(Take take) {
    u32 col = PADDING;
    for_each_list(lists, [&](u32 k) { col = least(col, head[k]); });
    if (col == PADDING) return col;
    for_each_list(lists, [&](u32 k) {
      if (head[k] != col) return;
      bool has_more = ++at[k] < end[k];
      take(k, has_more);
      head[k] = has_more ? indices[at[k]] : PADDING;
    });
    return col;
  }
};

// What is known of the rows that are not small.
struct Leftovers {
  u64 longest;  // in entries of A
  u64 terms;    // estimated from one list of each row
};

// Gives each row its length, or PADDING if it is not small. `left` starts as zeros.
HOT_KERNEL count_merged(Pattern a, Pattern b, Known<u32> lists, u32* lengths, Leftovers* left) {
  Tile own = tile_of(a.rows, group_index(), GROUP_THREADS);
  Leftovers found = {};
  for_each(own.count, [&](u32 i) {
    Row row = a.row(own.first + i);
    Merge merge(row, b, known(lists));
    u32 length = 0;
    while (merge.next([](u32, bool) {}) != PADDING) length++;
    lengths[own.first + i] = merge.is_small ? length : PADDING;
    if (merge.is_small) return;
    u32 sample = u64(u32(own.first + i) * 0x9e3779b9u) * row.length >> 32;
    found.longest = most<u64>(found.longest, row.length);
    found.terms += u64(row.length) * b.row(row.indices[sample]).length;
  });
  found = group_reduce(found, [](Leftovers a, Leftovers b) {
    return Leftovers{most(a.longest, b.longest), a.terms + b.terms};
  });
  if (thread() > 0 || found.longest == 0) return;
  atomic_max(&left->longest, found.longest), atomic_add(&left->terms, found.terms);
}

// A thread makes its entries up to the next multiple of this. They leave through shared memory, a
// few rows side by side, so that each store fills whole sectors.
constexpr u32 RUN = 8;

struct Staged {
  u32 cols[GROUP][RUN + 1];
  Value values[GROUP][RUN + 1];
};

// `indices` may be null.
HOT_KERNEL fill_merged(Pattern a, Value const* a_values, Pattern b, Value const* b_values,
                       Known<u32> lists, Offsets offsets, u32* indices, Value* values) {
  SHARED(Staged, staged);
  Tile own = tile_of(a.rows, group_index(), GROUP_THREADS);
  b_values = as_base(b_values);
  for_each(GROUP_THREADS, [&](u32 i) {
    Row row = i < own.count ? a.row(own.first + i) : Row{};
    Offset next = i < own.count ? offsets[own.first + i] : 0;
    Merge merge(row, b, known(lists));
    // Each head's value is loaded with it, so that a step waits for memory only once.
    Value factors[MOST_LISTS], heads[MOST_LISTS];
    for_each_list(merge.lists, [&](u32 k) {
      bool has_head = merge.head[k] != PADDING;
      factors[k] = has_head ? a_values[row.start + k] : Value{};
      heads[k] = has_head ? b_values[merge.at[k]] : Value{};
    });

    for (bool goes_on = true; goes_on;) {
      u32 first = next % RUN, end = first;
      UNROLL_BY(1) for (; end < RUN; end++) {
        Value sum = {};
        u32 col = merge.next([&](u32 k, bool has_more) {
          sum = multiply_add(factors[k], heads[k], sum);
          if (has_more) heads[k] = b_values[merge.at[k]];
        });
        if (col == PADDING) break;
        staged.cols[thread()][end] = col, staged.values[thread()][end] = sum;
      }
      wave_barrier();
      u32 made = (1u << end) - (1u << first);
      UNROLL for (u32 t = lane(); t < WAVE * RUN; t += WAVE) {
        u32 owner = t / RUN, k = t % RUN, from = thread() - lane() + owner;
        Offset entry = shuffle(next - Offset(first), owner) + k;
        if (!(shuffle(made, owner) >> k & 1)) continue;
        if (indices) indices[entry] = staged.cols[from][k];
        values[entry] = staged.values[from][k];
      }
      wave_barrier();
      next += end - first, goes_on = vote(end == RUN);
    }
  });
}
