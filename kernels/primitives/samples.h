// A sample of a pattern's entries, which is the same on every run and device.
#pragma once
#include "primitives/pattern.h"

struct Sample {
  u32 row, col;
  Offset entry;
};

// One entry from each of `samples` equal stretches, at a scrambled place so that no period of the
// matrix lines up with them. With as many samples as entries, that is every entry.
FN Sample sample_of(Pattern csr, u32 const* tile_rows, u32 index, u32 samples) {
  i64 first = csr.entries * index / samples, end = csr.entries * (index + 1) / samples;
  u64 hash = (index + 1) * 0x9e3779b97f4a7c15ull;
  hash = (hash ^ hash >> 32) * 0xd6e8feb86659fd93ull;
  Offset entry = first + (hash >> 16) % u64(end - first);
  u32 col = csr.indices[entry];
  u32 row = bisect(tile_rows[entry / TILE], tile_rows[entry / TILE + 1],
                   [&](u32 i) { return csr.offsets[i + 1] <= entry; });
  return {row, col, entry};
}
