// A product of CSR with a vector that reads pages in place of column indices.
#if !defined(KNOWN_WORDS) || VALUE_BYTES == 16
#define REGISTERS 96
#else
#define REGISTERS 48
#endif
#include "pages.h"
#include "span_product.h"

KERNEL paged_spmv(Pages pages, Pattern csr, Value const* values, Cut const* cuts, Operands dense,
                  Update update, Value* carries) {
  SHARED(StripSums, sums);
  dense.cols = 1;
  Span span(csr_tiling(), cuts);
  Outlet outlet = {span, dense, update, carries};
  u16 const* codes = as_base(pages.codes + span.from.block);
  u32 const* tables = as_base(pages.first_cols + u64(span.from.block) / TILE * TILE_PAGES);
  u32 skipped = u64(span.from.block) % TILE;
  auto table_of = [&](u32 i) { return tables + (skipped + i) / TILE * TILE_PAGES; };

  // A span lies in one tile or two.
  static_assert(SPAN_STRIPS <= TILE);
  if (span.blocks() == 0 || *table_of(0) == PADDING || *table_of(span.blocks() - 1) == PADDING) {
    return multiply_entries(span, csr.offsets, stored_cols(span, csr), values, dense.x, outlet,
                            sums);
  }
  auto col_of = [&](u32 i) {
    u32 code = load_once(codes + i);
    return table_of(i)[code >> PAGE_BITS] + code % PAGE_COLS;
  };
  multiply_entries(span, csr.offsets, col_of, values, dense.x, outlet, sums);
}
