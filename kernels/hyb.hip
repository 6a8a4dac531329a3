// Between CSR and HYB.
//
// ELL is the transpose of the first `width` entries of each row. A group takes a patch of rows and
// slots through shared memory, so that it walks CSR along rows and ELL along slots. The rest of
// each row is the *tail*, which is compressed like CSR, and which groups split by entries.
#include "primitives/prefix.h"
#include "primitives/rows.h"
#include "value.h"

constexpr u32 PADDING = ~0u;

struct Entry {
  u32 index;
  Value value;
};

// Indices and values side by side. With null indices, only values move.
struct Entries {
  u32* indices;
  Value* values;

  METHOD Entry get(i64 e) const { return {indices ? indices[e] : 0, values[e]}; }
  METHOD void set(i64 e, Entry entry) const {
    if (indices) indices[e] = entry.index;
    values[e] = entry.value;
  }
};

struct EllTiling {
  i64 width;
  u32 rows, patches_across;
  Divisor patch_rows, patch_slots;
};

// A patch, by slot and then by row. The odd pitch puts a row's slots in different banks.
struct Staged {
  static constexpr u32 CAPACITY = TILE + TILE / 16;
  u32 indices[CAPACITY];
  Value values[CAPACITY];
};

// Where element t of a patch is in shared memory, and in CSR or ELL; negative if nowhere.
struct Place {
  u32 staged;
  i64 entry;
};

struct EllPatch {
  EllTiling tiling;
  u32 first_row;
  i64 first_slot;

  METHOD explicit EllPatch(EllTiling tiling)
      : tiling(tiling),
        first_row(group_index() / tiling.patches_across * tiling.patch_rows),
        first_slot(i64(group_index() % tiling.patches_across) * tiling.patch_slots) {}

  METHOD u32 size() const { return tiling.patch_rows * tiling.patch_slots; }
  METHOD u32 staged(u32 i, u32 slot) const { return slot * (tiling.patch_rows | 1) + i; }

  METHOD Place in_csr(Offsets offsets, u32 t) const {
    u32 i = tiling.patch_slots.quotient(t), slot = tiling.patch_slots.remainder(t);
    u32 row = least(first_row + i, tiling.rows - 1);
    i64 entry = offsets[row] + first_slot + slot;
    bool exists =
        (entry < offsets[row + 1]) & (row == first_row + i) & (first_slot + slot < tiling.width);
    return {staged(i, slot), exists ? entry : -1};
  }

  METHOD Place in_ell(u32 t) const {
    u32 slot = tiling.patch_rows.quotient(t), i = tiling.patch_rows.remainder(t);
    bool exists = first_row + i < tiling.rows && first_slot + slot < tiling.width;
    return {staged(i, slot), exists ? (first_slot + slot) * tiling.rows + first_row + i : -1};
  }
};

template <class PlaceInSource, class PlaceInTarget>
FN void transpose_patch(u32 size, Entries source, PlaceInSource in_source, Entries target,
                        PlaceInTarget in_target) {
  SHARED(Staged, staged);
  pipeline(
      size,
      [&](u32 t) {
        i64 entry = in_source(t).entry;
        return entry < 0 ? Entry{PADDING, {}} : source.get(entry);
      },
      [&](u32 t, Entry entry) {
        u32 k = in_source(t).staged;
        staged.indices[k] = entry.index, staged.values[k] = entry.value;
      });
  barrier();
  pipeline(size, in_target, [&](u32, Place place) {
    if (place.entry < 0) return;
    target.set(place.entry, {staged.indices[place.staged], staged.values[place.staged]});
  });
}

KERNEL csr_to_ell(Offsets offsets, Entries csr, EllTiling tiling, Entries ell) {
  EllPatch patch(tiling);
  transpose_patch(
      patch.size(), csr, [&](u32 t) { return patch.in_csr(offsets, t); }, ell,
      [&](u32 t) { return patch.in_ell(t); });
}

KERNEL ell_to_csr(Offsets offsets, Entries ell, EllTiling tiling, Entries csr) {
  EllPatch patch(tiling);
  transpose_patch(
      patch.size(), ell, [&](u32 t) { return patch.in_ell(t); }, csr,
      [&](u32 t) { return patch.in_csr(offsets, t); });
}

KERNEL count_tails(Pattern csr, i64 width, PrefixPass pass) {
  pass.run(csr.rows, [&](u32 row) { return most<i64>(0, csr.row(row).length - width); });
}

// A row's tail ends where the row does, so the two differ by the distance of their ends.
FN i64 tail_entry_in_csr(Offsets offsets, Offsets tail_offsets, u32 row, i64 entry) {
  return entry + (offsets[row + 1] - tail_offsets[row + 1]);
}

KERNEL csr_to_tail(Offsets offsets, Entries csr, Offsets tail_offsets, u32 const* tail_rows,
                   i64 tail_entries, Entries tail) {
  Tile tile = tile_of(tail_entries);
  pipeline(
      tile.count,
      [&](u32 i) {
        i64 entry = tile.first + i;
        return csr.get(tail_entry_in_csr(offsets, tail_offsets, tail_rows[entry], entry));
      },
      [&](u32 i, Entry entry) { tail.set(tile.first + i, entry); });
}

KERNEL tail_to_csr(Offsets offsets, Entries tail, Offsets tail_offsets, u32 const* tail_rows,
                   i64 tail_entries, Entries csr) {
  struct Placed {
    i64 place;
    Entry entry;
  };
  Tile tile = tile_of(tail_entries);
  pipeline(
      tile.count,
      [&](u32 i) {
        i64 entry = tile.first + i;
        return Placed{tail_entry_in_csr(offsets, tail_offsets, tail_rows[entry], entry),
                      tail.get(entry)};
      },
      [&](u32, Placed placed) { csr.set(placed.place, placed.entry); });
}
