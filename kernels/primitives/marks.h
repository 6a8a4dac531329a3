// One bit per entry, and `rank(e)`, the number of marks before entry e, in constant time.
//
// A marking kernel gives each group one tile, and writes its bits and its count. `scan_tiles` then
// turns the counts into starts. There are length / TILE + 1 tiles, so that rank(length) exists.
#pragma once
#include "primitives/counts.h"
#include "primitives/pattern.h"

EXPORTED constexpr u32 TILE_WORDS = TILE / 32;

struct VECTOR_ALIGNED(8) MarkWord {
  u32 bits;
  u32 before;  // marks in the tile's earlier words

  METHOD bool has(u32 entry) const { return bits >> entry % 32 & 1; }
  METHOD u32 rank(u32 entry) const { return before + ones_below(bits, entry % 32); }
};

struct Marks {
  MarkWord const* words;
  i64 const* tile_starts;

  template <class Index>
  METHOD MarkWord word(Index entry) const {
    return words[entry >> 5];
  }
  template <class Index>
  METHOD bool has(Index entry) const {
    return word(entry).has(entry);
  }
  template <class Index>
  METHOD Offset rank(Index entry) const {
    static_assert(TILE == 1 << 10);
    return Offset(tile_starts[entry >> 10]) + word(entry).rank(entry);
  }

  // The first marked entry from `entry` on, if its tile has one; else the tile's end.
  METHOD i64 next_in_tile(i64 entry) const {
    u32 bits = word(entry).bits & ~0u << entry % 32;
    for (entry -= entry % 32; bits == 0; bits = word(entry).bits) {
      if ((entry += 32) % TILE == 0) return entry;
    }
    return entry + lowest_one(bits);
  }

  // Calls `body(i, k)` where entry i of the tile is its k-th marked one.
  template <class Body>
  METHOD void for_each_marked(u32 tile, Body body) const {
    // A thread takes one byte, or on the CPU, where nothing runs beside it, a word.
    constexpr u32 SHARE = IS_SERIAL ? 32 : 8;
    for_each(TILE / SHARE, [&](u32 share) {
      u32 first = share * SHARE;
      MarkWord own = words[i64(tile) * TILE_WORDS + first / 32];
      u32 rank = own.rank(first);
      for (u32 bits = own.bits >> first % 32 & low_bits<u32>(SHARE); bits; bits &= bits - 1) {
        body(first + lowest_one(bits), rank++);
      }
    });
  }

  // For the groups that gather from so many `tiles`. Calls `body(first, run, sources)` if this
  // group's tile has marks. It starts at entry `first`, its marked entries have the ranks in `run`,
  // and the k-th of them is its entry `sources[k]`.
  template <class Body>
  METHOD void with_marked(u32 tiles, Body body) const {
    using Sources = Array<u16, TILE>;
    SHARED(Sources, sources);
    // Backwards, since the tiles that were marked last are still in the cache.
    u32 tile = tiles - 1 - group_index();
    Tile run = {tile_starts[tile], u32(tile_starts[tile + 1] - tile_starts[tile])};
    if (run.count == 0) return;
    for_each_marked(tile, [&](u32 i, u32 rank) { sources[rank] = i; });
    barrier();
    body(i64(tile) * TILE, run, sources);
  }
};

using TileBits = Array<u32, TILE_WORDS>;

struct NewMarks {
  MarkWord* words;
  GroupCounts tile_counts;  // null where the tiles' starts are known already

  // Stores the bits that the group has set in shared memory. Starts with a barrier.
  METHOD void store(TileBits const& bits) const {
    barrier();
    if (wave() != 0) return;
    u32 total = 0;
    for (u32 first = 0; first < TILE_WORDS; first += WAVE) {
      u32 i = first + lane(), own = i < TILE_WORDS ? bits[i] : 0;
      u32 running = wave_running_sum(count_ones(own));
      MarkWord word = {own, total + running - count_ones(own)};
      if (i < TILE_WORDS) words[i64(group_index()) * TILE_WORDS + i] = word;
      total += shuffle(running, WAVE - 1);
    }
    if (lane() == 0 && tile_counts.counts) tile_counts.set(total);
  }

  // Marks each entry e of this group's tile for which `test(e, load(e))` holds.
  template <class Load, class Test>
  METHOD void mark(i64 length, Load load, Test test) const {
    SHARED(TileBits, bits);
    Tile tile = tile_of(length);
    if constexpr (IS_SERIAL) {
      for (u32 word = 0; word < TILE_WORDS; word++) {
        u32 own = 0;
        for (u32 i = word * 32; i < least(word * 32 + 32, tile.count); i++) {
          own |= u32(test(tile.first + i, load(tile.first + i))) << i % 32;
        }
        bits[word] = own;
      }
    } else {
      decltype(load(0)) held[TILE / GROUP] = {};
      for_each_across<TILE / GROUP>(tile.count,
                                    [&](u32 k, u32 i) { held[k] = load(tile.first + i); });
      UNROLL for (u32 k = 0, i = thread(); k < TILE / GROUP; k++, i += GROUP) {
        Lanes marked = vote(i < tile.count && test(tile.first + i, held[k]));
        if (i % 32 == 0) bits[i / 32] = marked >> lane();
      }
    }
    store(bits);
  }

  // Marks each entry e of this group's tile for which `test(e)` holds.
  template <class Test>
  METHOD void mark(i64 length, Test test) const {
    mark(length, test, [](i64, bool marked) { return marked; });
  }
};

// One tile of the offsets of the marked entries, when `step` rows of `pattern` become one.
FN void rank_offsets(u32 index, Marks marks, Pattern pattern, u32 step, NewOffsets ranked) {
  Tile tile = tile_of((i64(pattern.rows) + step - 1) / step + 1, index);
  pipeline(
      tile.count,
      [&](u32 i) {
        return marks.rank(pattern.offsets[least(u32(tile.first + i) * step, pattern.rows)]);
      },
      [&](u32 i, Offset rank) { ranked.set(tile.first + i, rank); });
}
