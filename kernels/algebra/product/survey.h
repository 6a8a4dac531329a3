// What is known of a row of C = A * B before its columns are. Those are found in *words* of 32
// columns, each with a bit for every column that is there.
#pragma once
#include "primitives/pattern.h"

// A row of C has so many entries to a task of values.hip, at most.
constexpr u32 TASK_ENTRIES = 497;
// The nodes that a tree of tree.h can hold.
constexpr u32 TREE_NODES = 1024;

// B with the indices and masks of its words. Without masks it is B itself, a column to each word.
struct Words {
  Pattern pattern;
  u32 const* masks;

  // From an index of the pattern to that of its word.
  METHOD u32 shift() const { return masks ? 0 : 5; }
};

struct VECTOR_ALIGNED(16) Survey {
  u32 low, high;  // the first word and the last
  u32 terms;      // as `Words` has them, and 0 for a row that merge.hip takes
  u32 columns;    // which the row's tasks add up

  METHOD u32 width() const { return high - low + 1; }

  // Into how many ranges of equal width the row is split: so many that each may fit a tree, and
  // that no wave is left working long after the others.
  METHOD u32 parts() const {
    constexpr u32 MOST_PARTS = 8192, LONG_TERMS = 16384, LEAST_WIDTH = 64;
    u32 for_room = least(terms / TREE_NODES, (width() + TREE_NODES - 1) / TREE_NODES);
    u32 for_time = least(terms / LONG_TERMS, width() / LEAST_WIDTH);
    return terms == 0 ? 0 : least(most(most(for_room, for_time), 1u), MOST_PARTS);
  }
};
