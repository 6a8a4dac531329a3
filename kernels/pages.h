// Column indices in 16 bits. A *page* is an aligned range of columns, and each span of a product
// has a table of the pages that it uses. A *code* is a place in that table and a place in the page.
#pragma once
#include "cuts.h"

constexpr u32 PAGE_BITS = 12, PAGE_COLS = 1 << PAGE_BITS, SPAN_PAGES = 1 << (16 - PAGE_BITS);

struct Pages {
  u16* codes;
  // By span, and filled up with PADDING. A span with too many pages has none, and its entries keep
  // their indices.
  u32* first_cols;

  METHOD u32* table() const { return first_cols + i64(group_index()) * SPAN_PAGES; }
};
