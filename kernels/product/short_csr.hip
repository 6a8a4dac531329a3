// From column indices to 16-bit codes. A group finds its pages in ascending order, one a round.
#include "product/pages.h"

// The lowest page that starts at `from` or later, or PADDING. Every thread must call this.
template <u32 HELD>
FN u32 next_page(Array<u32, HELD> const& cols, u32 from) {
  u32 own = PADDING;
  UNROLL for (u32 k = 0; k < HELD; k++) own = least(own, cols[k] < from ? PADDING : cols[k]);
  u32 col = group_reduce(own, [](u32 a, u32 b) { return least(a, b); });
  return col == PADDING ? col : col & ~(PAGE_COLS - 1);
}

// A group takes a span, and counts its entries if their pages fit.
KERNEL find_pages(Pattern csr, Cut const* cuts, u16* codes, u32* first_cols, u64* paged_entries) {
  constexpr u32 HELD = TILE / GROUP;
  Span span(csr_tiling(), cuts);
  Tile tile = {span.from.block, span.blocks()};
  u32* table = first_cols + own_table();
  Array<u32, HELD> cols, slots = {};
  UNROLL for (u32 k = 0, i = thread(); k < HELD; k++, i += GROUP) {
    cols[k] = i < tile.count ? csr.indices[tile.first + i] : PADDING;
  }

  u32 page = next_page(cols, 0), used = 0;
  UNROLL_BY(1) for (; used < SPAN_PAGES && page != PADDING; used++) {
    if (thread() == 0) table[used] = page;
    UNROLL for (u32 k = 0; k < HELD; k++) slots[k] = cols[k] < page ? slots[k] : used;
    page = next_page(cols, page + PAGE_COLS);
  }

  for_each_across<HELD>(tile.count, [&](u32 k, u32 i) {
    codes[tile.first + i] = slots[k] << PAGE_BITS | cols[k] % PAGE_COLS;
  });
  if (thread() != 0) return;
  bool fits = page == PADDING;
  for (u32 slot = fits ? used : 0; slot < SPAN_PAGES; slot++) table[slot] = PADDING;
  if (fits) atomic_add(paged_entries, u64(tile.count));
}
