// Between CSR and HYB.
//
// ELL is the transpose of the first `width` entries of each row. A group takes a patch of rows and
// slots through shared memory, so that it walks CSR along rows and ELL along slots. The rest of
// each row is the *tail*, which is compressed like CSR, and which groups split by entries.
#define REGISTERS (VALUE_BYTES == 16 ? 80 : 48)
#include "primitives/pattern.h"
#include "value.h"

// What the host may specialise on.
struct EllTiling {
  Divisor rows, slots;  // of a patch
  u32 moves_indices;    // or only values
};

struct Entries {
  u32* indices;
  Value* values;

  template <class Index>
  METHOD Entry get(EllTiling tiling, Index e) const {
    return {tiling.moves_indices ? indices[e] : 0, values[e]};
  }
  template <class Index>
  METHOD void set(EllTiling tiling, Index e, Entry entry) const {
    if (tiling.moves_indices) indices[e] = entry.col;
    values[e] = entry.value;
  }
};

struct EllShape {
  i64 width;
  u32 rows, patches_across;
};

// A patch, by slot and then by row. The odd pitch puts a row's slots in different banks.
struct Staged {
  static constexpr u32 CAPACITY = TILE + TILE / 16;
  u32 indices[CAPACITY];
  Value values[CAPACITY];
};

// Where an element of a patch is in shared memory, and in CSR or ELL.
struct Place {
  u32 staged;
  bool exists;
  Offset entry;
};

struct EllPatch {
  EllTiling tiling;
  EllShape ell;
  Tile rows, slots;

  METHOD EllPatch(EllTiling tiling, EllShape ell)
      : tiling(tiling),
        ell(ell),
        rows(tile_of(ell.rows, group_index() / ell.patches_across, tiling.rows)),
        slots(tile_of(ell.width, group_index() % ell.patches_across, tiling.slots)) {}

  METHOD u32 staged(u32 i, u32 slot) const { return slot * (tiling.rows | 1) + i; }

  METHOD Place in_csr(Offsets offsets, u32 t) const {
    u32 i = tiling.slots.quotient(t), slot = tiling.slots.remainder(t);
    u32 row = u32(rows.first) + least(i, rows.count - 1);
    Offset start = offsets[row], place = Offset(slots.first) + slot;
    bool exists = (place < offsets[row + 1] - start) & (i < rows.count) & (slot < slots.count);
    return {staged(i, slot), exists, exists ? start + place : 0};
  }

  METHOD Place in_ell(u32 t) const {
    u32 slot = tiling.rows.quotient(t), i = tiling.rows.remainder(t);
    bool exists = i < rows.count && slot < slots.count;
    return {staged(i, slot), exists, Offset((u64(slots.first) + slot) * ell.rows + rows.first + i)};
  }
};

template <class PlaceInSource, class PlaceInTarget>
FN void transpose_patch(EllTiling tiling, Entries source, PlaceInSource in_source, Entries target,
                        PlaceInTarget in_target) {
  SHARED(Staged, staged);
  u32 size = tiling.rows * tiling.slots;
  pipeline(
      size,
      [&](u32 t) {
        Place place = in_source(t);
        return place.exists ? source.get(tiling, place.entry) : Entry{PADDING, {}};
      },
      [&](u32 t, Entry entry) {
        u32 k = in_source(t).staged;
        if (tiling.moves_indices) staged.indices[k] = entry.col;
        staged.values[k] = entry.value;
      });
  barrier();
  pipeline(size, in_target, [&](u32, Place place) {
    Entries from = {staged.indices, staged.values};
    if (place.exists) target.set(tiling, place.entry, from.get(tiling, place.staged));
  });
}

KERNEL csr_to_ell(Offsets offsets, Entries csr, EllTiling given, EllShape shape, Entries ell) {
  EllPatch patch(known(given), shape);
  transpose_patch(
      patch.tiling, csr, [&](u32 t) { return patch.in_csr(offsets, t); }, ell,
      [&](u32 t) { return patch.in_ell(t); });
}

KERNEL ell_to_csr(Offsets offsets, Entries ell, EllTiling given, EllShape shape, Entries csr) {
  EllPatch patch(known(given), shape);
  transpose_patch(
      patch.tiling, ell, [&](u32 t) { return patch.in_ell(t); }, csr,
      [&](u32 t) { return patch.in_csr(offsets, t); });
}

// A row's tail ends where the row does, so the two differ by the distance of their ends.
FN Offset tail_entry_in_csr(Offsets offsets, Offsets tail_offsets, u32 row, Offset entry) {
  return entry + (offsets[row + 1] - tail_offsets[row + 1]);
}

KERNEL csr_to_tail(Offsets offsets, Entries csr, EllTiling given, Offsets tail_offsets,
                   u32 const* tail_rows, i64 tail_entries, Entries tail) {
  EllTiling tiling = known(given);
  Tile tile = tile_of(tail_entries);
  pipeline(
      tile.count,
      [&](u32 i) {
        Offset entry = Offset(tile.first) + i;
        return csr.get(tiling, tail_entry_in_csr(offsets, tail_offsets, tail_rows[entry], entry));
      },
      [&](u32 i, Entry entry) { tail.set(tiling, Offset(tile.first) + i, entry); });
}

KERNEL tail_to_csr(Offsets offsets, Entries tail, EllTiling given, Offsets tail_offsets,
                   u32 const* tail_rows, i64 tail_entries, Entries csr) {
  struct Placed {
    Offset place;
    Entry entry;
  };
  EllTiling tiling = known(given);
  Tile tile = tile_of(tail_entries);
  pipeline<4>(
      tile.count,
      [&](u32 i) {
        Offset entry = Offset(tile.first) + i;
        return Placed{tail_entry_in_csr(offsets, tail_offsets, tail_rows[entry], entry),
                      tail.get(tiling, entry)};
      },
      [&](u32, Placed placed) { csr.set(tiling, placed.place, placed.entry); });
}
