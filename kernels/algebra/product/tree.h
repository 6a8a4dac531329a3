// The words of a row of C = A * B, which a wave joins in a tree in shared memory.
//
// Each node has a bit for each of 32 children, and only those that are there take room, so the
// leaves are the row's words in order, with no hashing and no sort. Each level takes one pass over
// the terms. A narrow window has only one, with a leaf for each of its words, and a window of half
// a million columns has two.
#pragma once
#include "algebra/product/survey.h"
#include "algebra/product/terms.h"

constexpr u32 MOST_ROOTS = TREE_NODES / 2;

struct VECTOR_ALIGNED(8) Node {
  u32 bits;
  u32 link;  // the first child, or in a leaf the index of its word
};

// The nodes from `first` to before `end`.
struct Level {
  u32 first, end;
};

struct TreeRoom {
  Node nodes[TREE_NODES];
  Lists<u32> lists;
};

struct Tree {
  Node* nodes;
  Lists<u32>& lists;
  bool names_leaves;  // else only their bits are of use

  // Gives the children of these nodes the places after them. They may not fit.
  METHOD Level link_children(Level level) {
    // Runs of an odd length start in different banks.
    u32 run = (level.end - level.first + WAVE - 1) / WAVE | 1, children = 0;
    u32 first = level.first + lane() * run, end = least(first + run, level.end);
    UNROLL_BY(4) for (u32 i = first; i < end; i++) children += count_ones(nodes[i].bits);
    u32 last = level.end + wave_running_sum(children), link = last - children;
    UNROLL_BY(4) for (u32 i = first; i < end; i++) {
      nodes[i].link = link, link += count_ones(nodes[i].bits);
    }
    return {level.end, shuffle(last, WAVE - 1)};
  }

  // Joins the terms inside a window of words, in a tree with `depth` levels above its leaves.
  // Returns the leaves, or the first level that does not fit.
  METHOD Level grow(Row row, Words b, Window window, u32 depth, u32& beyond) {
    Level level = {0, ((window.high - window.low) >> 5 * depth) + 1};
    auto join = [&](auto const& terms, u32 below) {
      u32 places[sizeof(terms.items) / sizeof(Node)];
      auto path = [&](u32 k, u32 height) {
        return (terms.items[k].link - window.low) >> 5 * height;
      };
      UNROLL for (u32 k = 0; k < terms.TURNS; k++) places[k] = path(k, depth);
      UNROLL_BY(1) for (u32 height = depth; height-- > below;) {
        UNROLL for (u32 k = 0; k < terms.TURNS; k++) {
          Node parent = nodes[places[k]];
          places[k] = parent.link + ones_below(parent.bits, path(k, height) % 32);
        }
      }
      UNROLL for (u32 k = 0; k < terms.TURNS; k++) {
        if (!terms.has(k)) break;
        shared_or(&nodes[places[k]].bits,
                  below ? 1u << path(k, below - 1) % 32 : terms.items[k].bits);
        if (names_leaves && below == 0 && depth > 0)
          shared_or(&nodes[places[k]].link, terms.items[k].link);
      }
    };
    u32 shift = b.shift();
    Window listed = {window.low << shift, ((window.high + 1) << shift) - 1, window.holds_all};
    UNROLL_BY(1) for (u32 below = depth;; below--) {
      wave_barrier();
      UNROLL_BY(4) for (u32 i = level.first + lane(); i < level.end; i += WAVE) {
        nodes[i] = {0, names_leaves && depth == 0 ? window.low + i : 0};
      }
      beyond = for_each_term(
                   row, b.pattern, listed, lists, [](Offset) { return 0u; },
                   [&](Offset e) {
                     u32 index = b.pattern.indices[e];
                     return Node{b.masks ? b.masks[e] : 1u << index % 32, index >> shift};
                   },
                   [&](auto const& terms) { join(terms, below); }) >>
               shift;
      wave_barrier();
      if (below == 0) return level;
      level = link_children(level);
      if (level.end > TREE_NODES) return level;
    }
  }

  // Calls `use(leaves)` on each window of a task in turn. If the first is node 0, some may be
  // empty.
  template <class Use>
  METHOD void for_each_window(Row row, Words b, Survey survey, u32 part, Use use) {
    u32 next = survey.low, last = survey.high;
    if (u32 parts = survey.parts(); parts > 1) {
      next = survey.low + u64(survey.width()) * part / parts;
      last = survey.low + u64(survey.width()) * (part + 1) / parts - 1;
    }
    // Clearing and reading a leaf for each word should not cost more than another pass.
    u32 most_leaves = least(TREE_NODES, 4 * (least(survey.terms, TREE_NODES) + WAVE));
    for (u32 step = last - next + 1; next <= last;) {
      u32 width = least(step, last - next + 1), depth = width > most_leaves, beyond;
      while (depth > 0 && (width - 1) >> 5 * depth >= least(most_leaves, MOST_ROOTS)) depth++;
      Window window = {next, next + width - 1, width == survey.width()};
      Level leaves = grow(row, b, window, depth, beyond);
      if (leaves.end > TREE_NODES) {
        step = most(most_leaves, width / (leaves.end / TREE_NODES + 1));
        continue;
      }
      use(leaves);
      if (window.high == last) break;
      step = depth == 0 || leaves.end < TREE_NODES / 2 ? 2 * width : width;
      next = team_reduce(beyond, WAVE, [](u32 a, u32 b) { return least(a, b); });
    }
  }

  // The leaves without the empty ones.
  METHOD Level compact(Level leaves) {
    if (leaves.first > 0) return leaves;
    u32 count = 0;
    UNROLL_BY(2) for (u32 i = lane(); i - lane() < leaves.end; i += WAVE) {
      Node own = nodes[least(i, leaves.end - 1)];
      bool is_there = own.bits && i < leaves.end;
      Lanes there = vote(is_there);
      wave_barrier();
      if (is_there) nodes[count + ones_below(there, lane())] = own;
      count += count_ones(there);
    }
    wave_barrier();
    return {0, count};
  }
};
