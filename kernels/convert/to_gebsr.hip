// Fills blocks with a CSR matrix's values, once block_pattern.hip has found them.
//
// Groups split the output, so each element is written once, in order, with no memset. A strip's
// entries are neighbours in one CSR row, and follow those of the strip in the block before. So a
// thread walks along a row, and notes for each strip its first entry and a bit per column that is
// there. Each element then counts the bits below its own to find its value.
//
// The kernel streams, so it wants as many threads as its loads in flight leave room for.
#define REGISTERS                      \
  (!IS_NARROW         ? ROOMY          \
   : VALUE_BYTES == 4 ? ALL_THREADS    \
   : VALUE_BYTES == 8 ? THREE_QUARTERS \
                      : FIVE_EIGHTHS)
#include "convert/blocks.h"
#include "convert/holes.h"
#include "primitives/value.h"

struct VECTOR_ALIGNED(2 * sizeof(Offset)) Strip {
  Offset first_entry;
  u32 present;
};

using Strips = Array<Strip, PATCH_STRIPS>;

FN void find_strips(Pattern csr, Pattern blocks, RowCursor cursor, Tiling tiling, Patch patch,
                    Strips& strips) {
  Block block = tiling.block;
  Row row = {};
  u32 place = 0, missing = 0;
  tiling.for_each_strip(patch, cursor, [&](u32 b, u32 i, RowCursor at, bool is_new_row) {
    Offset own = Offset(patch.blocks.first) + b;
    u32 first_col = blocks.indices[own] * block.cols + patch.first_col;
    if (is_new_row || tiling.patches_across > 1) {
      u32 index = at.row * block.rows + patch.first_row + i;
      row = index < csr.rows && tiling.is_inside_block(patch, i, 0) ? csr.row(index) : Row{};
      // The row holds no column outside its blocks, which narrows the search by however full it is.
      u32 left = u32(own - at.start) * block.cols + patch.first_col;
      missing = u32(at.end - at.start) * block.cols - row.length;
      place = bisect(left - least(left, missing), least(left, row.length),
                     [&](u32 k) { return row.indices[k] < first_col; });
    }
    u32 present =
        missing ? row.present<u32>(place, first_col, tiling.cols) : low_bits<u32>(tiling.cols);
    strips[b * tiling.rows + i] = {Offset(row.start + place), present};
    place += count_ones(present);
  });
}

// Element t of a patch, in the order of the output.
struct Element {
  u32 b, i, j, strip;

  METHOD Element(Tiling tiling, u32 t) : b(tiling.size.quotient(t)) {
    u32 k = tiling.size.remainder(t);
    if (tiling.block.is_col_major) {
      i = tiling.rows.remainder(k), j = tiling.rows.quotient(k), strip = b * tiling.rows + i;
    } else {
      i = tiling.cols.quotient(k), j = tiling.cols.remainder(t), strip = tiling.cols.quotient(t);
    }
  }
};

// A lone thread does better to clear whole blocks, and then to visit only their entries.
FN void clear_and_scatter(Tiling tiling, u32 blocks, Strips const& strips, Value const* values,
                          Value* to) {
  memset(to, 0, blocks * tiling.size * sizeof(Value));
  for (u32 b = 0; b < blocks; b++) {
    for (u32 i = 0; i < tiling.rows; i++) {
      auto [entry, present] = strips[b * tiling.rows + i];
      for (; present; present &= present - 1)
        to[tiling.block.element(b, i, lowest_one(present))] = values[entry++];
    }
  }
}

HOT_KERNEL fill_blocks(Pattern csr, Value const* values, Pattern blocks, u32 const* tile_rows,
                       Known<Tiling> given, Value* block_values) {
  SHARED(Strips, strips);
  Tiling tiling = known(given);
  Patch patch = tiling.patch(blocks.entries);
  RowCursor cursor(blocks.offsets, tile_rows, patch.tile);
  find_strips(csr, blocks, cursor, tiling, patch, strips);
  barrier();

  values = as_base(values);
  auto value_of = [&](u32 t) {
    Element at(tiling, t);
    Strip strip = strips[at.strip];
    bool is_stored = strip.present >> at.j & 1 && tiling.is_inside_block(patch, at.i, at.j);
    Value value = is_stored ? values[strip.first_entry + ones_below(strip.present, at.j)] : Value{};
    return tiling.block.has_holes ? entry_or_hole(is_stored, value) : value;
  };
  Block block = tiling.block;
  Value* to = block_values + block.element(patch.blocks.first, patch.first_row, patch.first_col);
  u32 count = patch.blocks.count * tiling.size;
  if (IS_SERIAL && tiling.takes_whole_blocks() && !block.has_holes) {
    return clear_and_scatter(tiling, patch.blocks.count, strips, values, to);
  }

  // 16 bytes at a time, where such a run is aligned and lies together in the output.
  constexpr u32 PACK = 16 / sizeof(Value);
  u32 packs = tiling.is_packed(PACK) ? count / PACK : 0;
  auto target = [&](u32 t) -> Value* {
    if (tiling.takes_whole_blocks()) return to + t;
    Element at(tiling, t);
    return tiling.is_inside_block(patch, at.i, at.j) ? to + block.element(at.b, at.i, at.j)
                                                     : nullptr;
  };
  // Larger blocks hold more fill, which needs no loads, and so gain more from spare registers.
  constexpr u32 BATCH = PACK == 4 || (PACK == 2 && KNOWN<Tiling>.size.value > 9) ? 2 : 4;
  pipeline<BATCH>(
      packs,
      [&](u32 p) {
        Packed<Value> pack;
        UNROLL for (u32 k = 0; k < PACK; k++) pack[k] = value_of(p * PACK + k);
        return pack;
      },
      [&](u32 p, Packed<Value> pack) {
        Value* place = target(p * PACK);
        if (tiling.takes_whole_blocks() || place) *reinterpret_cast<Packed<Value>*>(place) = pack;
      });
  pipeline<4>(
      count - packs * PACK, [&](u32 t) { return value_of(packs * PACK + t); },
      [&](u32 t, Value value) {
        if (Value* place = target(packs * PACK + t)) *place = value;
      });
}
