// The sum of each row's values, or of their moduli: a product with no x, on the spans of cuts.h.
#define REGISTERS ROOMY
#include "primitives/magnitude.h"
#include "product/span_product.h"

KERNEL sum_rows(Pattern csr, Stored const* values, bool of_moduli, Cut const* cuts, Operands dense,
                Update update, Value* carries) {
  SHARED(StripSums, sums);
  Span span(csr_tiling(), cuts);
  values += span.from.block;
  auto term = [&](u32 i, u32, u32, u32) {
    Value value = loaded(load_once(values + i));
    return of_moduli ? from_real(modulus(value)) : value;
  };
  multiply_span<8>(span, csr.offsets, term, Outlet{span, dense.as_vectors(), update, {carries, 1}},
                   sums);
}
