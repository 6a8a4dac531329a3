// Sums and elementwise products, from the marks of merged.hip. Ranks among those marks give each
// entry of the result its places in A and in B, so every array is read and written in order.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? FIVE_EIGHTHS : ROOMY)
#include "algebra/merged.h"
#include "primitives/arithmetic.h"

// Where an entry of the result is in a tile's parts of A and B.
struct VECTOR_ALIGNED(4) Sources {
  static constexpr u16 NONE = 0xffff;
  u16 in_a, in_b;
};

struct Pair {
  u32 col;
  Value a, b;
};

// The first `entry_tiles` groups combine entries, and any others rank offsets. The result is
// alpha * A + beta * B, or for an intersection the product. `indices` may be null.
HOT_KERNEL combine_entries(Merged both, Value const* a_values, Value const* b_values, Marks from_b,
                           Marks kept, bool intersects, Update factors, u32 entry_tiles,
                           NewOffsets offsets, u32* indices, Value* values) {
  if (group_index() >= entry_tiles) {
    Tile rows = tile_of(i64(both.a.rows) + 1, group_index() - entry_tiles);
    return pipeline<4>(
        rows.count, [&](u32 i) { return kept.rank(both.start(rows.first + i)); },
        [&](u32 i, Offset rank) { offsets.set(rows.first + i, rank); });
  }
  using TileSources = Array<Sources, TILE>;
  SHARED(TileSources, sources);
  // Backwards, since the tiles that were marked last are still in the cache.
  u32 tile = entry_tiles - 1 - group_index();
  i64 first = i64(tile) * TILE;
  // A twin's entry of A is the one before it, which may be in the tile before.
  Offset start = kept.tile_starts[tile], b_start = from_b.tile_starts[tile];
  Offset a_start = first - b_start - intersects;
  kept.for_each_marked(tile, [&](u32 i, u32 rank) {
    MarkWord word = from_b.word(first + i);
    bool has_a = intersects || !word.has(i);
    bool has_b = word.has(i) || (first + i + 1 < both.length() && !kept.has(first + i + 1));
    sources[rank] = {has_a ? u16(i - word.rank(i)) : Sources::NONE,
                     has_b ? u16(word.rank(i)) : Sources::NONE};
  });
  barrier();

  // As in BLAS, a term whose coefficient is 0 counts as absent.
  bool reads_a = !is_zero(factors.alpha), reads_b = !is_zero(factors.beta);
  pipeline<4>(
      kept.tile_starts[tile + 1] - start,
      [&](u32 t) {
        auto [in_a, in_b] = sources[t];
        bool has_a = in_a != Sources::NONE, has_b = in_b != Sources::NONE;
        u32 const* col =
            has_a ? both.a.indices + (a_start + in_a) : both.b.indices + (b_start + in_b);
        return Pair{indices ? *col : 0, has_a && reads_a ? a_values[a_start + in_a] : Value{},
                    has_b && reads_b ? b_values[b_start + in_b] : Value{}};
      },
      [&](u32 t, Pair pair) {
        auto [in_a, in_b] = sources[t];
        Value a = scaled(factors.alpha, pair.a), b = scaled(factors.beta, pair.b);
        if (indices) indices[start + t] = pair.col;
        values[start + t] = intersects              ? pair.a * pair.b
                            : in_a == Sources::NONE ? b
                            : in_b == Sources::NONE ? a
                                                    : a + b;
      });
}
