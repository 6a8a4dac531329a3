// Where a matrix's entries are: compressed rows of entries, or of blocks.
#pragma once
#include "primitives/group.h"
#include "primitives/search.h"

// The position of an entry.
#ifdef NARROW_OFFSETS
using Offset = i32;
using UnsignedOffset = u32;
#else
using Offset = i64;
using UnsignedOffset = u64;
#endif

// No kernel is compiled for narrow offsets if one of its arguments points to these.
using WideOffset = i64;

// An array of positions, stored in 32 or 64 bits. At most one pointer is set.
struct Offsets {
  i32 const* narrow;
  WideOffset const* wide;

  METHOD bool is_wide() const { return !IS_NARROW && wide; }
  METHOD bool exist() const { return narrow || is_wide(); }

  template <class Index>
  METHOD Offset operator[](Index i) const {
    return is_wide() ? wide[i] : narrow[i];
  }

  // The group asks for those from `first` to `last`, a sector to a thread, as far as they reach.
  METHOD void fetch_ahead(u32 first, u32 last) const {
    u32 i = first + 8 * thread();
    if (i <= last) prefetch(is_wide() ? static_cast<void const*>(wide + i) : narrow + i);
  }
};

struct NewOffsets {
  i32* narrow;
  WideOffset* wide;

  METHOD Offset operator[](i64 i) const { return Offsets{narrow, wide}[i]; }

  METHOD void set(i64 i, Offset offset) const {
    if (!IS_NARROW && wide) {
      wide[i] = offset;
    } else {
      narrow[i] = offset;
    }
  }
};

// One row. Its indices ascend.
struct Row {
  u32 const* indices;
  Offset start;
  u32 length;

  // The entries before a place, and those from it on.
  METHOD Row before(u32 place) const { return {indices, start, place}; }
  METHOD Row from(u32 place) const {
    return {indices + place, Offset(start + place), length - place};
  }

  // The place of the first index that is at least `col`.
  METHOD u32 find(u32 col) const {
    return bisect(0u, length, [&](u32 k) { return indices[k] < col; });
  }

  // Whether `col` is stored, given the place that a search for it found.
  METHOD bool holds(u32 place, u32 col) const { return place < length && indices[place] == col; }

  METHOD u32 find_from_guess(u32 col, u32 guess) const {
    return bisect_from_guess(length, guess, [&](u32 k) { return indices[k] < col; });
  }

  // Bit j is set if the row holds column `col + j`, for j below `width`. `place` is `find(col)`.
  template <class Bits>
  METHOD Bits present(u32 place, u32 col, u32 width) const {
    if (width > 4 && place + width <= length && indices[place + width - 1] == col + width - 1) {
      return low_bits<Bits>(width);
    }
    Bits bits = 0;
    if (width <= 4) {
      UNROLL for (u32 k = 0; k < 4; k++) {
        u32 j = k < width && place + k < length ? indices[place + k] - col : width;
        if (j < width) bits |= Bits(1) << j;
      }
      return bits;
    }
    UNROLL_BY(1) for (; place < length && indices[place] - col < width; place++) {
      bits |= Bits(1) << (indices[place] - col);
    }
    return bits;
  }
};

struct Pattern {
  Offsets offsets;  // rows + 1
  u32 const* indices;
  i64 entries;
  u32 rows, cols;

  METHOD Row row(u32 i) const {
    Offset start = offsets[i];
    return {as_base(indices + start), start, u32(offsets[i + 1] - start)};
  }

  // The row that holds `entry`.
  METHOD u32 row_of(Offset entry) const {
    return bisect(0u, rows - 1, [&](u32 i) { return offsets[i + 1] <= entry; });
  }
};
