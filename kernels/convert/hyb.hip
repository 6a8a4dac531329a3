// Between CSR and HYB.
//
// ELL is the transpose of the first `width` entries of each row. A group takes a patch of rows and
// slots through shared memory, so that it walks CSR along rows and ELL along slots. The rest of
// each row is the *tail*, which is compressed like CSR, and which groups split by entries.
// Groups of both kinds alternate in one launch, so both parts of a row move at about the same time,
// and the cache joins the lines of CSR that they share.
//
// The kernels stream, so they want as many threads as their loads in flight leave room for.
#define REGISTERS                                                      \
  (!IS_SPECIALISED || VALUE_BYTES == 16                  ? ROOMY       \
   : VALUE_BYTES == 4 && !KNOWN<EllTiling>.moves_indices ? ALL_THREADS \
                                                         : THREE_QUARTERS)
#include "primitives/rows.h"
#include "primitives/value.h"

// What the host may specialise on.
struct EllTiling {
  Divisor rows, slots;  // of a patch
  u32 moves_indices;    // or only values
};

// The indices are null where only values move.
struct Entries {
  u32 const* indices;
  Value const* values;

  template <class Index>
  METHOD Entry get(EllTiling tiling, Index e) const {
    return {tiling.moves_indices ? indices[e] : 0, values[e]};
  }
};

struct NewEntries {
  u32* indices;
  Value* values;

  template <class Index>
  METHOD void set(EllTiling tiling, Index e, Entry entry) const {
    if (tiling.moves_indices) indices[e] = entry.col;
    values[e] = entry.value;
  }
};

struct HybShape {
  i64 width, tail_entries;
  Offsets offsets, tail_offsets;
  u64 tail_share;  // of the groups, times 2^32
  u32 rows, patches_across;
};

// What this group takes: a patch of ELL, or a tile of the tail.
struct Turn {
  bool is_tail;
  u32 index;
};

FN Turn turn_of(HybShape hyb) {
  u32 tiles_before = group_index() * hyb.tail_share >> 32;
  bool is_tail = (group_index() + 1) * hyb.tail_share >> 32 > tiles_before;
  return {is_tail, is_tail ? tiles_before : group_index() - tiles_before};
}

// A patch, by slot and then by row. The odd pitch puts a row's slots in different banks.
EXPORTED constexpr u32 STAGED_SLOTS = TILE + TILE / 16;
struct Staged {
  u32 indices[STAGED_SLOTS];
  Value values[STAGED_SLOTS];
};

union Workspace {
  Staged staged;
  EntryRows rows;
};

// Where an element of a patch is in shared memory, and in CSR or ELL.
struct Place {
  u32 staged;
  bool exists;
  Offset entry;
};

struct EllPatch {
  EllTiling tiling;
  HybShape hyb;
  Tile rows, slots;

  METHOD EllPatch(EllTiling tiling, HybShape hyb, u32 index)
      : tiling(tiling),
        hyb(hyb),
        rows(tile_of(hyb.rows, index / hyb.patches_across, tiling.rows)),
        slots(tile_of(hyb.width, index % hyb.patches_across, tiling.slots)) {}

  METHOD u32 staged(u32 i, u32 slot) const { return slot * (tiling.rows | 1) + i; }

  METHOD Place in_csr(u32 t) const {
    u32 i = tiling.slots.quotient(t), slot = tiling.slots.remainder(t);
    u32 row = u32(rows.first) + least(i, rows.count - 1);
    Offset start = hyb.offsets[row], place = Offset(slots.first) + slot;
    bool exists = (place < hyb.offsets[row + 1] - start) & (i < rows.count) & (slot < slots.count);
    return {staged(i, slot), exists, exists ? start + place : 0};
  }

  METHOD Place in_ell(u32 t) const {
    u32 slot = tiling.rows.quotient(t), i = tiling.rows.remainder(t);
    bool exists = i < rows.count && slot < slots.count;
    return {staged(i, slot), exists, Offset((u64(slots.first) + slot) * hyb.rows + rows.first + i)};
  }

  // A lone thread needs no shared memory, since its cache holds the patch.
  template <bool TO_ELL>
  METHOD void move_alone(Entries source, NewEntries target) const {
    for (i64 row = rows.first; row < rows.first + rows.count; row++) {
      i64 in_csr = hyb.offsets[row] + slots.first, in_ell = slots.first * hyb.rows + row;
      i64 filled = least<i64>(hyb.offsets[row + 1] - in_csr, slots.count), slot = 0;
      for (; slot < filled; slot++, in_csr++, in_ell += hyb.rows) {
        target.set(tiling, TO_ELL ? in_ell : in_csr, source.get(tiling, TO_ELL ? in_csr : in_ell));
      }
      for (; TO_ELL && slot < slots.count; slot++, in_ell += hyb.rows) {
        target.set(tiling, in_ell, {PADDING, {}});
      }
    }
  }
};

template <class PlaceInSource, class PlaceInTarget>
FN void transpose_patch(EllTiling tiling, Entries source, PlaceInSource in_source,
                        NewEntries target, PlaceInTarget in_target, Staged& staged) {
  u32 size = tiling.rows * tiling.slots;
  pipeline<4>(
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
  pipeline<4>(size, in_target, [&](u32, Place place) {
    Entries from = {staged.indices, staged.values};
    if (place.exists) target.set(tiling, place.entry, from.get(tiling, place.staged));
  });
}

// A row's tail ends where the row does, so the two differ by the distance of their ends.
FN Offset tail_entry_in_csr(HybShape hyb, u32 row, Offset entry) {
  return entry + (hyb.offsets[row + 1] - hyb.tail_offsets[row + 1]);
}

// The rows of the tail's entries move with the indices, and are found from those of its tiles.
// Where only values move, they are known.
struct TailRows {
  u32 const* of_tiles;
  u32* found;
  u32 const* known;
};

HOT_KERNEL csr_to_hyb(Entries csr, Known<EllTiling> given, HybShape hyb, NewEntries ell,
                      NewEntries tail, TailRows rows) {
  SHARED(Workspace, space);
  EllTiling tiling = known(given);
  Turn turn = turn_of(hyb);
  if (!turn.is_tail) {
    EllPatch patch(tiling, hyb, turn.index);
    if constexpr (IS_SERIAL) return patch.move_alone<true>(csr, ell);
    return transpose_patch(
        tiling, csr, [&](u32 t) { return patch.in_csr(t); }, ell,
        [&](u32 t) { return patch.in_ell(t); }, space.staged);
  }
  Tile tile = tile_of(hyb.tail_entries, turn.index);
  Offset first = tile.first;
  if (tiling.moves_indices)
    space.rows.find(RowCursor(hyb.tail_offsets, rows.of_tiles, turn.index), tile);
  pipeline<4>(
      tile.count,
      [&](u32 i) {
        u32 row = tiling.moves_indices ? space.rows[i] : rows.known[first + i];
        return csr.get(tiling, tail_entry_in_csr(hyb, row, first + i));
      },
      [&](u32 i, Entry entry) {
        tail.set(tiling, first + i, entry);
        if (tiling.moves_indices) rows.found[first + i] = space.rows[i];
      });
}

HOT_KERNEL hyb_to_csr(Entries ell, Entries tail, u32 const* tail_rows, Known<EllTiling> given,
                      HybShape hyb, NewEntries csr) {
  SHARED(Staged, staged);
  EllTiling tiling = known(given);
  Turn turn = turn_of(hyb);
  if (!turn.is_tail) {
    EllPatch patch(tiling, hyb, turn.index);
    if constexpr (IS_SERIAL) return patch.move_alone<false>(ell, csr);
    return transpose_patch(
        tiling, ell, [&](u32 t) { return patch.in_ell(t); }, csr,
        [&](u32 t) { return patch.in_csr(t); }, staged);
  }
  struct Placed {
    Offset place;
    Entry entry;
  };
  Tile tile = tile_of(hyb.tail_entries, turn.index);
  pipeline<4>(
      tile.count,
      [&](u32 i) {
        Offset entry = Offset(tile.first) + i;
        return Placed{tail_entry_in_csr(hyb, tail_rows[entry], entry), tail.get(tiling, entry)};
      },
      [&](u32, Placed placed) { csr.set(tiling, placed.place, placed.entry); });
}
