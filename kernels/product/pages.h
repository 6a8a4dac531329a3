// Column indices in 16 bits. A *page* is an aligned range of columns, and each span of a product
// has a table of the pages that it uses. A *code* is a place in that table and a place in the page.
#pragma once
#include "product/cuts.h"

EXPORTED constexpr u32 PAGE_BITS = 12, SPAN_PAGES = 1 << (16 - PAGE_BITS);
constexpr u32 PAGE_COLS = 1 << PAGE_BITS;

struct Pages {
  u16 const* codes;
  // By span, and filled up with PADDING. A span with too many pages has none, and its entries keep
  // their indices.
  u32 const* first_cols;
};

// Where the table of this group's span starts.
FN i64 own_table() { return i64(group_index()) * SPAN_PAGES; }
