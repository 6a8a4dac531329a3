// Which links of a graph matter. A link's weight is the modulus of its entry.
//
// Each node has a *threshold*. It *depends* on its links that reach that, and a link is *strong* if
// both of its nodes depend on it. So no aggregate spreads from a good conductor through a poor one,
// although the poor one may follow the good one. Columns past the last row are nodes of other
// ranks, which no aggregate reaches.
#define REGISTERS ROOMY
#include "precondition/multigrid/labels.h"
#include "precondition/multigrid/row_teams.h"
#include "primitives/magnitude.h"
#include "primitives/marks.h"
#include "primitives/rows.h"

// The threshold is this part of the node's heaviest link, but leaves it no more than so many.
constexpr double STRONG_PART = 0.15, MOST_LINKS = 256;
// A node whose links together weigh less than this part of its diagonal is left to the smoother.
constexpr double DOMINATED_PART = 0.25;
constexpr double NEVER = 0x1p1023;

struct Weights {
  double heaviest, total, diagonal;

  METHOD Weights operator+(Weights b) const {
    return {most(heaviest, b.heaviest), total + b.total, diagonal + b.diagonal};
  }
  METHOD double threshold() const {
    return total > DOMINATED_PART * diagonal ? most(STRONG_PART * heaviest, total / MOST_LINKS)
                                             : NEVER;
  }
};

KERNEL find_thresholds(RowTeams graph, Value const* values, double* thresholds) {
  graph.reduce([&](u32 node) {
    Row links = graph.pattern.row(node);
    auto weights = [=](u32 k) {
      double weight = modulus(values[links.start + k]);
      return links.indices[k] == node ? Weights{0, 0, weight} : Weights{weight, weight, 0};
    };
    return sum_of(links.length, weights, [=](Weights all) { thresholds[node] = all.threshold(); });
  });
}

// Marks the strong links, or else the diagonal and each link on which its row depends.
KERNEL mark_links(Pattern graph, Value const* values, u32 const* tile_rows,
                  double const* thresholds, bool only_strong, NewMarks marks) {
  SHARED(EntryRows, rows);
  Tile tile = tile_of(graph.entries);
  rows.find(RowCursor(graph.offsets, tile_rows, group_index()), tile);
  marks.mark(
      graph.entries, [&](i64 entry) { return Entry{graph.indices[entry], values[entry]}; },
      [&](i64 entry, Entry link) {
        u32 node = rows[entry - tile.first];
        if (link.col == node) return !only_strong;
        double weight = modulus(link.value);
        bool is_needed = weight >= thresholds[node];
        if (!only_strong) return is_needed;
        return is_needed && link.col < graph.rows && weight >= thresholds[link.col];
      });
}

// A node with no label takes that of its heaviest link to a node that has one, if that link reaches
// this `part` of its threshold.
KERNEL join_heaviest(RowTeams graph, Value const* values, double const* thresholds, double part,
                     u32 const* labels, u32* new_labels) {
  graph.reduce([&](u32 node) {
    u32 own = labels[node];
    double threshold = is_label(own) ? NEVER : thresholds[node];
    Row links = threshold < NEVER ? graph.pattern.row(node) : Row{};
    auto offer = [=](u32 k) {
      u32 other = links.indices[k], weight_bits;
      u32 label = other < graph.pattern.rows ? labels[other] : 0;
      float weight = modulus(values[links.start + k]) / threshold;
      memcpy(&weight_bits, &weight, sizeof(weight));
      return Largest<u64>{is_label(label) && weight > part ? u64(weight_bits) << 32 | label : 0};
    };
    return sum_of(links.length, offer,
                  [=](Largest<u64> best) { new_labels[node] = best.key ? u32(best.key) : own; });
  });
}
