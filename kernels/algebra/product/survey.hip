// Preparing the rows of C = A * B that are not small: B as words, and what each row's tasks are.
#define REGISTERS ROOMY
#include "algebra/product/survey.h"
#include "primitives/marks.h"
#include "primitives/prefix.h"
#include "primitives/rows.h"
#include "primitives/sums.h"

// Marks each entry that is its row's first in a word.
KERNEL mark_words(Pattern b, u32 const* tile_rows, NewMarks firsts) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(b.entries);
  rows.find(RowCursor(b.offsets, tile_rows, group_index()), tile);
  firsts.mark(b.entries, [&](i64 e) {
    return e == b.offsets[rows[e - tile.first]] || b.indices[e] / 32 != b.indices[e - 1] / 32;
  });
}

// The first `entry_tiles` groups pack words, and the others rank offsets.
KERNEL pack_words(Pattern b, Marks firsts, u32 entry_tiles, NewOffsets offsets, u32* words,
                  u32* masks) {
  if (group_index() >= entry_tiles)
    return rank_offsets(group_index() - entry_tiles, firsts, b, 1, offsets);
  Tile tile = tile_of(b.entries);
  for_each(tile.count, [&](u32 i) {
    i64 first = tile.first + i, e = first;
    if (!firsts.has(first)) return;
    u32 mask = 0;
    do mask |= 1u << b.indices[e] % 32;
    while (++e < b.entries && !firsts.has(e));
    words[firsts.rank(first)] = b.indices[first] / 32, masks[firsts.rank(first)] = mask;
  });
}

// What some lists cover. The lowest word is kept as its complement, so that `Reach{}` is neutral.
struct Reach {
  u32 not_low, high;
  u64 terms;

  METHOD Reach operator+(Reach b) const {
    return {most(not_low, b.not_low), most(high, b.high), terms + b.terms};
  }
};

// A group takes `group_rows` rows. `lengths` are those of `count_merged`.
KERNEL survey_rows(Pattern a, Words b, u32 const* lengths, u32 group_rows, Survey* surveys) {
  Tile own = tile_of(a.rows, group_index(), group_rows);
  add_up(own.count, [&](u32 i) {
    Row row = a.row(own.first + i);
    auto reach_of = [=](u32 k) {
      Row list = b.pattern.row(row.indices[k]);
      return list.length ? Reach{~list.indices[0], list.indices[list.length - 1], list.length}
                         : Reach{};
    };
    return sum_of(lengths[own.first + i] == PADDING ? row.length : 0, reach_of, [=](Reach all) {
      u32 terms = least<u64>(all.terms, ~0u);
      surveys[own.first + i] = {~all.not_low >> b.shift(), all.high >> b.shift(), terms, 0};
    });
  });
}

KERNEL count_parts(Survey const* surveys, u32 rows, PrefixPass pass) {
  pass.run(rows, [&](u32 row) { return surveys[row].parts(); });
}

// `surveys` may be null where every row is small.
KERNEL count_entries(u32 const* lengths, Survey const* surveys, u32 rows, PrefixPass pass) {
  pass.run(rows,
           [&](u32 row) { return lengths[row] == PADDING ? surveys[row].columns : lengths[row]; });
}

KERNEL count_value_tasks(Survey const* surveys, u32 rows, PrefixPass pass) {
  pass.run(rows, [&](u32 row) { return (surveys[row].columns + TASK_ENTRIES - 1) / TASK_ENTRIES; });
}
