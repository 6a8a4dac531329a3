// From the levels of a triangle's rows to its slices. The host sorts the rows after `list_rows`.
#define REGISTERS HALF_THE_THREADS
#include "precondition/slices.h"
#include "primitives/prefix.h"

// How far back a slice's gate is. Nearer gates mean less polling, and less time to do the rest in.
constexpr u32 GATE_LEVELS = 3;

// It starts at 0.
struct Extremes {
  u64 levels, team_bits;
};

// What to sort, by turn. With `mirrored_levels` above 0, the marks are those of the other triangle,
// which has so many. Teams that will also `factor` their rows must cope with the entries beyond it.
KERNEL list_rows(Triangle triangle, u64 const* marks, u32 mirrored_levels, bool factor, u32* levels,
                 u32* team_bits, u32* rows, Extremes* extremes) {
  Tile tile = tile_of(triangle.pattern.rows);
  u32 most_levels = 0, most_bits = 0;
  pipeline<4>(
      tile.count,
      [&](u32 k) {
        u32 row = triangle.turn_of(tile.first + k), load = triangle.part(row).length;
        if (factor) load = most(load, (triangle.pattern.row(row).length - load) / 2);
        return Array<u32, 2>{u32(marks[row]), load};
      },
      [&](u32 k, Array<u32, 2> held) {
        u32 turn = tile.first + k, mark = held[0], lanes = least((held[1] + HELD - 1) / HELD, WAVE);
        u32 bits = lanes > 1 ? highest_one(lanes - 1) + 1 : 0;
        levels[turn] = mirrored_levels > 0 ? mirrored_levels - mark : mark - 1;
        team_bits[turn] = bits, rows[turn] = triangle.turn_of(turn);
        most_levels = most(most_levels, mark), most_bits = most(most_bits, bits);
      });
  report_largest(most_levels, &extremes->levels);
  report_largest(most_bits, &extremes->team_bits);
}

// The same, by position.
struct SortedRows {
  u32 const* levels;
  u32 const* team_bits;
  u32 const* rows;
  u32 count;

  METHOD bool starts_level(u32 position) const {
    return position == 0 || levels[position] != levels[position - 1];
  }

  // Cutting at multiples of a full slice needs no search for the start of the level.
  METHOD bool starts_slice(u32 position) const {
    u32 bits = team_bits[position];
    return starts_level(position) || bits != team_bits[position - 1] ||
           position % (WAVE >> bits) == 0;
  }
};

KERNEL count_slices(SortedRows sorted, PrefixPass pass) {
  pass.run(sorted.count, [&](u32 position) { return sorted.starts_slice(position); });
}

// The first position of each slice and of each level, and after the last, the end.
KERNEL list_firsts(SortedRows sorted, Offsets slices_before, u32* of_slices, u32* of_levels) {
  Tile tile = tile_of(sorted.count);
  for_each(tile.count, [&](u32 k) {
    u32 position = tile.first + k, level = sorted.levels[position];
    u32 slice = slices_before[position], next_slice = slices_before[position + 1];
    if (slice < next_slice) of_slices[slice] = position;
    if (sorted.starts_level(position)) of_levels[level] = position;
    if (position + 1 == sorted.count) of_slices[next_slice] = of_levels[level + 1] = sorted.count;
  });
}

KERNEL describe_slices(Triangle triangle, SortedRows sorted, u32 const* of_slices,
                       u32 const* of_levels, u32 slices, Head* heads, u32* slots) {
  for_each_slice(slices, [&](u32 slice) {
    u32 first = of_slices[slice], level = sorted.levels[first];
    Head head = {first, of_slices[slice + 1] - first, sorted.team_bits[first], PADDING};
    u32 length = lane() < head.rows ? triangle.part(sorted.rows[first + lane()]).length : 0;
    u32 longest = team_reduce(length, WAVE, [](u32 a, u32 b) { return most(a, b); });
    if (lane() > 0) return;
    u32 depth = (longest + head.team().size - 1) >> head.team_bits;
    // A long row has no gate, since it must get its early entries done while it waits. The gates of
    // a level are spread over the earlier one, so that no word has many watchers.
    if (level >= GATE_LEVELS && depth <= HELD) {
      u32 const *own = of_levels + level, *earlier = own - GATE_LEVELS;
      head.gate = earlier[0] + u64(first - own[0]) * (earlier[1] - earlier[0]) / (own[1] - own[0]);
    }
    heads[slice] = head, slots[slice] = depth * head.lanes();
  });
}

// With null `slots`, each slice is the one row at its position.
KERNEL count_slots(Triangle triangle, u32 const* rows, u32 const* slots, u32 slices,
                   PrefixPass pass) {
  pass.run(slices,
           [&](u32 slice) { return slots ? slots[slice] : triangle.part(rows[slice]).length; });
}

// `order` gives each row's *unknown*, which is its element of the caller's vectors. If it is null,
// they are the same, and `unknowns` is null too. `names` gets where a solve finds each row's
// result.
KERNEL name_rows(u32 const* rows, u32 count, u32 const* order, u32* unknowns, u32* names) {
  Tile tile = tile_of(count);
  pipeline(
      tile.count, [&](u32 k) { return rows[tile.first + k]; },
      [&](u32 k, u32 row) {
        u32 position = tile.first + k, unknown = order ? order[row] : row;
        if (order) unknowns[position] = unknown;
        names[row] = IS_SERIAL ? unknown : position;
      });
}

KERNEL fill_needs(Triangle triangle, Slices slices, u32 const* names, u32* needs) {
  fill_slots(triangle, slices, needs, PADDING,
             [&](Row part, u32 place) { return names[part.indices[place]]; });
}
