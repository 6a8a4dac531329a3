// Between CSR and a stencil, for a matrix whose entries lie on a few diagonals.
#include "convert/ell.h"
#include "primitives/prefix.h"
#include "primitives/value.h"

// A row's slots are the bits of one word.
EXPORTED constexpr u32 MOST_DIAGONALS = 32;

// Thread i lists the diagonals of one sampled row, up to one too many, and repeats the last.
KERNEL sample_diagonals(Pattern csr, i32* diagonals) {
  for_each(GROUP_THREADS, [&](u32 sample) {
    // An irrational step, which no period of a grid lines up with.
    u32 row = csr.row_of(i64(double(sample * 0x9e3779b9u) * 0x1p-32 * csr.entries));
    Row own = csr.row(row);
    for (u32 k = 0; k <= MOST_DIAGONALS; k++) {
      diagonals[sample * (MOST_DIAGONALS + 1) + k] = own.indices[least(k, own.length - 1)] - row;
    }
  });
}

// `strays` becomes 1 if an entry is on none of the diagonals.
KERNEL fill_stencil(Pattern csr, Value const* values, i32 const* diagonals, u32 width, u32* present,
                    Value* slots, u64* strays) {
  Tile tile = tile_of(csr.rows, group_index(), GROUP_THREADS);
  u32 stray_rows = 0;
  for_each(tile.count, [&](u32 i) {
    u32 row = tile.first + i, bits = 0, k = 0;
    Row own = csr.row(row);
    for (u32 slot = 0; slot < width && k < own.length; slot++) {
      if (own.indices[k] == row + diagonals[slot]) bits |= 1u << slot, k++;
    }
    // Several values are read at once, before other threads push their sectors out of the cache.
    constexpr u32 HELD = in_flight(8);
    UNROLL_BY(1) for (u32 first = 0; first < width; first += HELD) {
      Value held[HELD];
      UNROLL for (u32 j = 0, slot = first; j < HELD; j++, slot++) {
        held[j] = bits >> slot & 1 ? values[own.start + ones_below(bits, slot)] : Value{};
      }
      UNROLL for (u32 j = 0, slot = first; j < HELD; j++, slot++) {
        if (slot < width) slots[i64(slot) * csr.rows + row] = held[j];
      }
    }
    present[row] = bits;
    stray_rows += k < own.length;
  });
  if (group_sum(stray_rows) > 0 && thread() == 0) atomic_max(strays, 1);
}

KERNEL count_present(Ell stencil, PrefixPass pass) {
  pass.run(stencil.rows, [&](u32 row) { return count_ones(stencil.present[row]); });
}

KERNEL stencil_to_csr(Ell stencil, Value const* slots, Offsets offsets, u32* indices,
                      Value* values) {
  Tile tile = tile_of(stencil.rows, group_index(), GROUP_THREADS);
  for_each(tile.count, [&](u32 i) {
    u32 row = tile.first + i;
    Offset entry = offsets[row];
    for (u32 bits = stencil.present[row]; bits; bits &= bits - 1, entry++) {
      indices[entry] = row + stencil.diagonals[lowest_one(bits)];
      values[entry] = slots[stencil.at(row, lowest_one(bits))];
    }
  });
}
