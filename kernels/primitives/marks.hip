// Moves what is marked to the front: entry e goes to rank(e), and offset o becomes rank(o).
#include "primitives/marks.h"
#include "primitives/value.h"

// The first `entry_tiles` groups move entries, and the others rank offsets. `values` may be null.
KERNEL gather_entries(Marks marks, Pattern pattern, Value const* values, u32 entry_tiles,
                      NewOffsets new_offsets, u32* new_indices, Value* new_values) {
  if (group_index() >= entry_tiles) {
    return rank_offsets(group_index() - entry_tiles, marks, pattern, 1, new_offsets);
  }
  marks.with_marked(entry_tiles, [&](i64 first, Tile run, auto const& sources) {
    // The first few threads sit out, so that every wave's stores start on a line.
    u32 idle = run.first % 32;
    u32 const* from_indices = as_base(pattern.indices + first);
    Value const* from_values = values ? as_base(values + first) : nullptr;
    u32* to_indices = as_base(new_indices + (run.first - idle));
    Value* to_values = values ? as_base(new_values + (run.first - idle)) : nullptr;
    pipeline<4>(
        idle + run.count,
        [&](u32 t) {
          if (t < idle) return Entry{};
          u32 i = sources[t - idle];
          return Entry{from_indices[i], values ? from_values[i] : Value{}};
        },
        [&](u32 t, Entry entry) {
          if (t < idle) return;
          to_indices[t] = entry.col;
          if (values) to_values[t] = entry.value;
        });
  });
}

// Marks each run of `run` entries that holds a mark.
KERNEL mark_runs(Marks entries, i64 runs, i64 run, NewMarks marked) {
  marked.mark(runs, [&](i64 i) { return entries.rank((i + 1) * run) > entries.rank(i * run); });
}

// Moves the marked runs of `run` values. Groups split the `length` values, whatever a run's size.
KERNEL gather_runs(Marks runs, i64 run, Value const* values, i64 length, Value* new_values) {
  Tile tile = tile_of(length);
  i64 first_run = tile.first / run, skipped = tile.first % run;
  pipeline(
      tile.count, [&](u32 i) { return values[tile.first + i]; },
      [&](u32 i, Value value) {
        u32 later = run > TILE ? skipped + i >= run : u32(skipped + i) / u32(run);
        i64 own = first_run + later;
        if (runs.has(own)) new_values[tile.first + i - (own - runs.rank(own)) * run] = value;
      });
}

KERNEL rank_rows(Marks marks, Pattern pattern, NewOffsets ranked) {
  rank_offsets(group_index(), marks, pattern, 1, ranked);
}
