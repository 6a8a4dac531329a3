// A node's *label* names its aggregate by the node at its root.
#pragma once
#include "primitives/basics.h"

constexpr u32 ROOTED = 1u << 31;

FN u32 label_of(u32 root) { return ROOTED | root; }
FN bool is_label(u32 word) { return word >= ROOTED; }
FN u32 root_of(u32 label) { return label & ~ROOTED; }
