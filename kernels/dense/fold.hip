// Adding up *shares*: arrays of one length, each of which holds the sums of one slice of the work.
#include "primitives/arithmetic.h"
#include "primitives/group.h"

// Adds the later slices to the first few, which are `kept` of the `count` shares.
KERNEL fold_slices(Value* shares, i64 count, i64 kept) {
  Tile own = tile_of(kept, group_index(), GROUP_THREADS);
  for_each(own.count, [&](u32 i) {
    Value sum = {};
    UNROLL_BY(8) for (i64 k = own.first + i; k < count; k += kept) sum = sum + shares[k];
    shares[own.first + i] = sum;
  });
}
