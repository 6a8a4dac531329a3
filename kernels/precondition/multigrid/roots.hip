// The roots of aggregates: a maximal set of nodes of which no two are within two strong links.
//
// This is Luby's algorithm, on the square of the graph as Bell, Dalton and Olson have it. Each
// node's *key* is a hash of its number. In a round, an undecided node becomes a root if its key is
// the largest of those within two links, and all of those are then *decided*. No node has many
// links.
#define REGISTERS THREE_QUARTERS
#include "precondition/multigrid/labels.h"
#include "precondition/multigrid/row_teams.h"
#include "primitives/marks.h"

// Keys are below this bit, and above 0.
constexpr u32 UNDECIDED = 1u << 31;

// A one-to-one map of 31 bits that keeps 0, so no two nodes tie.
FN u32 key_of(u32 node) {
  u32 bits = node + 1;
  UNROLL for (u32 round = 0; round < 2; round++) {
    bits = bits * 0x2c1b3c6du % UNDECIDED;
    bits ^= bits >> 15;
  }
  return bits;
}

// `nearby` gets the largest undecided key within one link, or 0, and tells whether the node itself
// is undecided. `decided` has a bit for each node.
KERNEL spread_keys(RowTeams strong, u32 const* decided, bool is_first, u32* nearby) {
  auto key_unless_decided = [=](u32 node) {
    return decided[node / 32] >> node % 32 & 1 ? 0 : key_of(node);
  };
  strong.reduce_short([&](u32 node) {
    bool looks = is_first || nearby[node] != 0;
    // A spare team reads it too.
    wave_barrier();
    Row links = looks ? strong.pattern.row(node) : Row{};
    u32 own = links.length > 0 ? key_unless_decided(node) : 0;
    return sum_of(
        links.length, [=](u32 k) { return Largest<u32>{key_unless_decided(links.indices[k])}; },
        [=](Largest<u32> found) {
          if (looks) nearby[node] = most(found.key, own) | (own ? UNDECIDED : 0);
        });
  });
}

FN void decide(u32 node, u32* decided) { atomic_or(decided + node / 32, 1u << node % 32); }

// A wave decides all within two links of a root.
FN void decide_around(Pattern strong, u32 root, u32* decided) {
  if (lane() == 0) decide(root, decided);
  Row near = strong.row(root);
  UNROLL_BY(1) for (u32 k = lane(); k < near.length; k += WAVE) {
    decide(near.indices[k], decided);
    Row far = strong.row(near.indices[k]);
    UNROLL_BY(4) for (u32 j = 0; j < far.length; j++) decide(far.indices[j], decided);
  }
}

// Gives each new root its label. `goes_on` is null, or starts at 0 and becomes 1 if any other node
// was undecided. A group takes `group_nodes`, in whole waves.
KERNEL choose_roots(Pattern strong, u32 group_nodes, bool is_first, u32 const* nearby, u32* labels,
                    u32* decided, u64* goes_on) {
  Tile own = tile_of(strong.rows, group_index(), group_nodes);
  bool is_left = false;
  for_each(group_nodes, [&](u32 k) {
    u32 node = own.first + k, seen = k < own.count ? nearby[node] : 0, key = key_of(node);
    bool is_root = seen == (key | UNDECIDED) && k < own.count;
    Row links = is_root ? strong.row(node) : Row{};
    UNROLL_BY(4) for (u32 j = 0; j < links.length; j++) {
      is_root &= nearby[links.indices[j]] % UNDECIDED <= key;
    }
    // Rounding can make a link one-way, and nothing may wait for a node that has none of its own.
    if (is_first && k < own.count && seen == 0) decide(node, decided);
    if (is_root) labels[node] = label_of(node);
    is_left |= seen >= UNDECIDED && !is_root;
    for (Lanes roots = vote(is_root); roots; roots &= roots - 1) {
      decide_around(strong, shuffle(node, lowest_one(roots)), decided);
    }
  });
  if (goes_on) report_largest(is_left, goes_on);
}

// From the labels of the roots to those of their neighbours too.
KERNEL join_roots(RowTeams strong, u32 const* roots, u32* labels) {
  strong.reduce_short([&](u32 node) {
    Row links = strong.pattern.row(node);
    return sum_of(
        links.length, [=](u32 k) { return Largest<u32>{roots[links.indices[k]]}; },
        [=](Largest<u32> found) {
          labels[node] = is_label(roots[node]) ? roots[node] : found.key;
        });
  });
}

KERNEL mark_labelled(u32 const* words, u32 nodes, NewMarks marks) {
  marks.mark(nodes, [&](i64 node) { return is_label(words[node]); });
}

// An aggregate has `modes` columns. A row of one of its members has them all, or only that of its
// own unknown.
struct Columns {
  Divisor node_size;
  u32 modes;
  u32 has_all;
};

// The pattern of the tentative prolongator. The launch covers its offsets.
KERNEL place_members(u32 const* labels, Marks members, Marks roots, Columns columns, u32 rows,
                     NewOffsets offsets, u32* indices) {
  Tile tile = tile_of(i64(rows) + 1);
  u32 width = columns.has_all ? columns.modes : 1;
  for_each(tile.count, [&](u32 k) {
    u32 row = tile.first + k, node = columns.node_size.quotient(row);
    bool is_member = members.has(node);
    u32 unknown = is_member ? columns.node_size.remainder(row) : 0;
    i64 start = (members.rank(node) * columns.node_size.value + unknown) * width;
    offsets.set(row, start);
    if (!is_member) return;
    u32 first = roots.rank(root_of(labels[node])) * columns.modes + (columns.has_all ? 0 : unknown);
    for (u32 j = 0; j < width; j++) indices[start + j] = first + j;
  });
}
