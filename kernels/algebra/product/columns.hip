// The columns of the rows of C = A * B that are not small: first their number, then the columns.
#define GROUP_THREADS 64
#define REGISTERS (IS_NARROW ? THREE_EIGHTHS : ROOMIEST)
#include "algebra/product/tree.h"

using TreeRooms = Array<TreeRoom, WAVES>;

// A task with few words keeps them from the count, and so goes through its terms only once.
struct Tally {
  u32 columns, kept_words;
};

// Also adds the columns of each task to its row's survey. Each has `room` places in `kept`.
HOT_KERNEL count_columns(Pattern a, Words b, Tasks tasks, Survey* surveys, Tally* tallies, u32 room,
                         Node* kept) {
  SHARED(TreeRooms, rooms);
  Tree tree = {rooms[wave()].nodes, rooms[wave()].lists, room > 0};
  for_each_task(tasks, [&](i64 task, u32 row, u32 part) {
    Survey survey = {surveys[row].low, surveys[row].high, surveys[row].terms, 0};
    u32 columns = 0, words = 0;
    tree.for_each_window(a.row(row), b, survey, part, [&](Level leaves) {
      bool keeps = room > 0 && words <= room;
      if (keeps) leaves = tree.compact(leaves), words += leaves.end - leaves.first;
      UNROLL_BY(2) for (u32 i = leaves.first + lane(); i < leaves.end; i += WAVE) {
        columns += count_ones(tree.nodes[i].bits);
        if (keeps && words <= room) kept[task * room + words - (leaves.end - i)] = tree.nodes[i];
      }
    });
    columns = team_sum(columns);
    if (lane() > 0) return;
    tallies[task] = {columns, words <= room ? words : 0};
    atomic_add(&surveys[row].columns, columns);
  });
}

// The position of the bit that has `before` others below it.
FN u32 nth_one(u32 bits, u32 before) {
  u32 place = 0;
  UNROLL for (u32 step = 16; step > 0; step /= 2) {
    place += ones_below(bits, place + step) <= before ? step : 0;
  }
  return place;
}

// Writes the columns of each lane's word, and returns their end. Only the last lanes may have none.
FN u32* write_columns(Node own, u32* to) {
  // A lane writes a few by itself. More are dealt out, so that neighbours are written together.
  constexpr u32 FEW = IS_SERIAL ? 32 : 3;
  Deal deal(count_ones(own.bits));
  if (!vote(count_ones(own.bits) > FEW)) {
    UNROLL_BY(1) for (u32 t = deal.start; own.bits; own.bits &= own.bits - 1) {
      to[t++] = own.link * 32 + lowest_one(own.bits);
    }
    return to + deal.total;
  }
  UNROLL_BY(1) while (deal.dealt < deal.total) {
    u32 t = deal.dealt + lane(), owner = deal.take_turn().run;
    Node word = shuffle(own, owner);
    u32 col = word.link * 32 + nth_one(word.bits, t - shuffle(deal.start, owner));
    if (t < deal.total) to[t] = col;
  }
  return to + deal.total;
}

HOT_KERNEL fill_columns(Pattern a, Words b, Tasks tasks, Survey const* surveys,
                        Tally const* tallies, u32 room, Node const* kept, Offsets offsets,
                        u32* indices) {
  SHARED(TreeRooms, rooms);
  Tree tree = {rooms[wave()].nodes, rooms[wave()].lists, true};
  for_each_task(tasks, [&](i64 task, u32 row, u32 part) {
    u32 in_earlier_parts = 0;
    UNROLL_BY(1)
    for (u32 k = lane(); k < part; k += WAVE) in_earlier_parts += tallies[task - part + k].columns;
    u32* to = indices + offsets[row] + (part > 0 ? team_sum(in_earlier_parts) : 0);
    auto write = [&](Node const* nodes, Level words) {
      UNROLL_BY(1) for (u32 i = words.first + lane(); i - lane() < words.end; i += WAVE) {
        to = write_columns(i < words.end ? nodes[i] : Node{}, to);
      }
    };
    if (u32 words = tallies[task].kept_words; words > 0)
      return write(kept + task * room, {0, words});
    tree.for_each_window(a.row(row), b, surveys[row], part,
                         [&](Level leaves) { write(tree.nodes, tree.compact(leaves)); });
  });
}
