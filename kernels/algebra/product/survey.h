// What is known of a row of C = A * B before its columns are. Those are found in *words* of 32
// columns, each with a bit for every column that is there.
#pragma once
#include "primitives/pattern.h"

// A row of C has so many entries to a task of values.hip, at most.
constexpr u32 TASK_ENTRIES = 512;
// The words that a wave of columns.hip can hold.
constexpr u32 TABLE_WORDS = 1024;

// B as words. The indices of its pattern are those of words.
struct Words {
  Pattern pattern;
  u32 const* masks;
};

struct VECTOR_ALIGNED(16) Survey {
  u32 low, high;  // the first word and the last
  u32 terms;      // in words, and 0 for a row that merge.hip takes
  u32 columns;    // which the row's tasks add up

  METHOD u32 width() const { return high - low + 1; }

  // Into how many ranges of equal width the row is split. None needs to be narrower than a table.
  METHOD u32 parts() const {
    constexpr u32 MOST_PARTS = 8192;
    u32 useful = least(terms / TABLE_WORDS, (width() + TABLE_WORDS - 1) / TABLE_WORDS);
    return terms == 0 ? 0 : least(most(useful, 1u), MOST_PARTS);
  }
};
