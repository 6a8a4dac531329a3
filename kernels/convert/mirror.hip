// The transpose of a square matrix whose pattern is symmetric, as that of most meshes is.
//
// Such a pattern stays as it is, and entry (i, j) takes the value of its *mirror* (j, i), which a
// search of row j finds. That beats sorting where those rows are short and still in the cache.
#define REGISTERS (IS_NARROW && VALUE_BYTES < 16 ? FIVE_EIGHTHS : ROOMY)
#include "primitives/histogram.h"
#include "primitives/rows.h"
#include "primitives/samples.h"
#include "primitives/value.h"

constexpr u32 LONGEST_SEARCHED = 128, NEAR_COLS = 8;

// A search for `col` among the entries from `low` to `high`, which end up crossed if it is there.
struct Search {
  u32 col;
  Offset low, high, probe;

  METHOD bool goes_on() const { return low < high; }
  METHOD bool is_found() const { return low > high; }

  // Takes the column at the probe. Indices ascend strictly, so its distance bounds that of the
  // entry, which ends the search early among neighbouring columns.
  METHOD void narrow(u32 found) {
    Offset gap = Offset(col) - Offset(found);
    if (gap == 0) {
      low = probe + 1, high = probe;
      return;
    } else if (gap > 0) {
      low = probe + 1, high = low + least(high - low, gap);
    } else {
      high = probe, low = most(low, probe + gap);
    }
    // A near column is likely in the same run of neighbours, and so right at that bound.
    bool is_near = most(gap, -gap) <= Offset(NEAR_COLS);
    probe = !is_near ? low + ((high - low) >> 1) : gap > 0 ? high - 1 : low;
  }
};

// For the mirror of the `entry` at (row, col). In a stencil, the k-th entry from a row's end has
// the k-th from the start as its mirror, so that is the first probe.
FN Search start_search(Pattern csr, u32 row, u32 col, Offset entry) {
  Offset low = csr.offsets[col], high = csr.offsets[col + 1];
  return {row, low, high, low + least(csr.offsets[row + 1] - entry, high - low) - 1};
}

// The searches go in step, so that their loads overlap. Returns the steps.
template <u32 N>
FN u32 finish_searches(Pattern csr, Search (&searches)[N]) {
  u32 steps = 0;
  for (bool any_goes_on = true; any_goes_on; steps++) {
    u32 found[N] = {};
    UNROLL for (u32 k = 0; k < N; k++) {
      if (searches[k].goes_on()) found[k] = csr.indices[searches[k].probe];
    }
    any_goes_on = false;
    UNROLL for (u32 k = 0; k < N; k++) {
      if (searches[k].goes_on()) searches[k].narrow(found[k]);
      any_goes_on |= searches[k].goes_on();
    }
  }
  return steps;
}

// Whether a sample's search is long, or reads rows that the row above has not just read.
FN bool is_costly(Pattern csr, Sample at) {
  if (csr.row(at.col).length > LONGEST_SEARCHED) return true;
  if (at.row == 0) return false;
  Row above = csr.row(at.row - 1);
  u32 place = above.find(at.col - least(at.col, NEAR_COLS));
  return place == above.length || above.indices[place] > at.col + NEAR_COLS;
}

// Each group counts its costly samples. One that has no mirror counts as much as all of them.
KERNEL sample_mirrors(Pattern csr, u32 const* tile_rows, u32 samples, i64* mailbox) {
  Tile own = tile_of(samples, group_index(), GROUP_THREADS);
  u32 costly = sum_over<1>(own.count, [&](u32 i) -> u32 {
    Sample at = sample_of(csr, tile_rows, own.first + i, samples);
    Search search[] = {start_search(csr, at.row, at.col, at.entry)};
    u32 probes = finish_searches(csr, search);
    if (!search[0].is_found()) return samples;
    // A lone thread waits for each probe, so it is better off sorting unless the first is right.
    return (IS_SERIAL && probes > 1) || is_costly(csr, at);
  });
  if (thread() == 0) post(mailbox + group_index(), costly);
}

// An entry's column, and its place in the tile.
struct VECTOR_ALIGNED(8) Seeker {
  u32 col, i;
};

// In shared memory, an entry makes way for its mirror's value.
union Slot {
  Seeker seeker;
  Value value;
};

using Slots = Array<Slot, TILE>;
constexpr u32 HELD = TILE / GROUP;

// Fills all slots, with the entries of each column side by side: their mirrors are neighbours in
// one row, so a wave then reads a few lines of the cache, and not one for each lane. A short tile
// repeats its last entry. Returns the slots of this thread's entries, and ends with a barrier.
FN Array<u32, HELD> group_by_columns(u32 const* cols, u32 count, Slots& slots) {
  constexpr u32 BINS = TILE / 4;
  SHARED(Histogram<BINS>, bins);
  Array<u32, HELD> own, places;
  for_each_across<HELD>(TILE, [&](u32 k, u32 i) { own[k] = cols[least(i, count - 1)]; });
  bins.clear();
  barrier();
  UNROLL for (u32 k = 0; k < HELD; k++) places[k] = shared_add(&bins.counts[own[k] % BINS], 1u);
  barrier();
  scan_over(
      BINS, 0, [&](u32 bin) { return bins.counts[bin]; },
      [&](u32 bin, i64 start) { bins.counts[bin] = start; });
  barrier();
  for_each_across<HELD>(TILE, [&](u32 k, u32 i) {
    places[k] += bins.counts[own[k] % BINS];
    slots[places[k]].seeker = {own[k], least(i, count - 1)};
  });
  barrier();
  return places;
}

// `unmatched` stays 0 if every entry has a mirror.
HOT_KERNEL mirror_values(Pattern csr, u32 const* tile_rows, Value const* values, Value* mirrored,
                         u64* unmatched) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(csr.entries);
  Offset first = tile.first;
  // The columns arrive while the rows are found.
  if (8 * thread() < tile.count) prefetch(csr.indices + first + 8 * thread());
  rows.find(RowCursor(csr.offsets, tile_rows, group_index()), tile);
  u32 lacking = 0;
  // Calls `store(t, value)` with the mirror of each `seeker_at(t)` below `count`, in whole batches.
  auto look_up = [&](u32 count, auto seeker_at, auto store) {
    constexpr u32 BATCH = in_flight(4);
    UNROLL_BY(1) for (u32 t = thread(); t < count; t += BATCH * GROUP) {
      Search searches[BATCH];
      UNROLL for (u32 k = 0; k < BATCH; k++) {
        auto [col, i] = seeker_at(t + k * GROUP);
        searches[k] = start_search(csr, rows[i], col, first + Offset(i));
      }
      finish_searches(csr, searches);
      Value found[BATCH] = {};
      UNROLL for (u32 k = 0; k < BATCH; k++) {
        if (searches[k].is_found()) found[k] = values[searches[k].probe];
        lacking += !searches[k].is_found();
      }
      UNROLL for (u32 k = 0; k < BATCH; k++) store(t + k * GROUP, found[k]);
    }
  };

  if constexpr (IS_SERIAL) {
    look_up(
        tile.count, [&](u32 i) { return Seeker{csr.indices[first + i], i}; },
        [&](u32 i, Value value) { mirrored[first + i] = value; });
  } else {
    SHARED(Slots, slots);
    Array<u32, HELD> places = group_by_columns(csr.indices + first, tile.count, slots);
    look_up(
        TILE, [&](u32 t) { return slots[t].seeker; },
        [&](u32 t, Value value) { slots[t].value = value; });
    barrier();
    for_each_across<HELD>(tile.count,
                          [&](u32 k, u32 i) { mirrored[first + i] = slots[places[k]].value; });
  }
  lacking = team_sum(lacking);
  if (lane() == 0 && lacking > 0) atomic_add(unmatched, u64(lacking));
}
