// The roots of aggregates: a maximal set of nodes of which no two are within two strong links.
//
// This is the algorithm of Bell, Dalton and Olson. Each undecided node has a *key* of its own,
// which is a hash of its number. It becomes a root if that is the largest within two links, and
// drops out if a root is. A root's key is its label, which is above all others, and a dropped
// node's is 0.
#define REGISTERS THREE_QUARTERS
#include "precondition/multigrid/labels.h"
#include "precondition/multigrid/row_teams.h"
#include "primitives/marks.h"

FN bool is_undecided(u32 key) { return key != 0 && !is_label(key); }

// A one-to-one map of 31 bits that keeps 0, so no two nodes tie.
FN u32 scrambled(u32 bits) {
  UNROLL for (u32 round = 0; round < 3; round++) {
    bits = bits * 0x2c1b3c6du % ROOTED;
    bits ^= bits >> 15;
  }
  return bits;
}

// A node with no strong link is out from the start.
KERNEL draw_keys(Pattern strong, u32* keys, u32* nearby) {
  Tile tile = tile_of(strong.rows);
  for_each(tile.count, [&](u32 k) {
    u32 node = tile.first + k;
    keys[node] = nearby[node] = strong.row(node).length > 0 ? scrambled(node + 1) : 0;
  });
}

// Calls `update(node, largest)` with the largest of `given` within one link, for each node at which
// `own` is undecided.
template <class Update>
FN void look_around(RowTeams strong, u32 const* own, u32 const* given, Update update) {
  strong.reduce_short([&](u32 node) {
    bool looks = is_undecided(own[node]);
    // A spare team reads it too.
    wave_barrier();
    Row links = looks ? strong.pattern.row(node) : Row{};
    return sum_of(
        links.length, [=](u32 k) { return Largest<u32>{given[links.indices[k]]}; },
        [=](Largest<u32> found) {
          if (looks) update(node, most(found.key, given[node]));
        });
  });
}

// `nearby` becomes the largest key within one link. In the end, that labels the roots and their
// neighbours.
KERNEL spread_keys(RowTeams strong, u32 const* keys, u32* nearby) {
  look_around(strong, nearby, keys, [&](u32 node, u32 largest) {
    nearby[node] = is_label(keys[node]) ? keys[node] : largest;
  });
}

// `goes_on` may be null. Else it starts at 0, and becomes 1 if a node is still undecided.
KERNEL choose_roots(RowTeams strong, u32 const* nearby, u32* keys, u64* goes_on) {
  bool is_left = false;
  look_around(strong, keys, nearby, [&](u32 node, u32 largest) {
    if (is_label(largest)) return void(keys[node] = 0);
    if (largest == keys[node]) return void(keys[node] = label_of(node));
    is_left = true;
  });
  if (goes_on) report_largest(is_left, goes_on);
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
