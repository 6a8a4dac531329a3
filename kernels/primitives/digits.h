// Where one pass of a radix sort puts the records of each tile.
//
// A pass sorts each *bucket*, a run of the records, by one digit. Often all are one bucket.
#pragma once
#include "primitives/histogram.h"
#include "primitives/pattern.h"

EXPORTED constexpr u32 DIGIT_BITS = 11;
constexpr u32 DIGITS = 1 << DIGIT_BITS;

// Counting by stretches of tiles leaves that many times less to add up across groups.
EXPORTED constexpr u32 STRETCH_TILES = 8;

struct VECTOR_ALIGNED(16) BucketTile {
  i64 first;
  u32 count, bucket;
};

// Each bucket is cut into the fewest equal tiles of at most `tile_size`. It reserves one tile
// number, and one more for each multiple of `tile_size` that it reaches in the whole array. So the
// number of its first tile needs no scan.
struct Buckets {
  i64 const* starts;        // count + 1. Both arrays are null for one bucket.
  BucketTile const* tiles;  // some are empty
  i64 records;
  u32 count, tile_size;

  METHOD i64 start(u32 bucket) const { return starts ? starts[bucket] : bucket * records; }
  METHOD u32 first_tile(u32 bucket) const { return bucket + start(bucket) / tile_size; }

  METHOD BucketTile tile(u32 index) const {
    if (tiles) return tiles[index];
    Tile whole = tile_of(records, index, tile_size);
    return {whole.first, whole.count, 0};
  }
};

struct DigitCounts {
  Digit digit;
  u32 tiles;
  // Each has a row of digits for every tile, stretch or bucket. One tile past the last has one too.
  u16* in_stretch;       // the records in the earlier tiles of a tile's stretch
  NewOffsets stretches;  // those of a stretch, and after the scan, those of the earlier stretches
  NewOffsets bases;      // from the records in earlier tiles to a place in the output

  METHOD u32 digits() const { return digit.mask + 1; }
  METHOD i64 at(u32 row, u32 d) const { return i64(row) * digits() + d; }

  METHOD Offset before(u32 tile, u32 d) const {
    return stretches[at(tile / STRETCH_TILES, d)] + in_stretch[at(tile, d)];
  }

  // Where the tile's first record with digit `d` goes.
  METHOD Offset target(u32 bucket, u32 tile, u32 d) const {
    return bases[at(bucket, d)] + before(tile, d);
  }
};
