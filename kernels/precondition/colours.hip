// Greedy colouring, in the order of the rows.
#define REGISTERS THREE_QUARTERS
#include "precondition/marks.h"

EXPORTED constexpr u32 COLOURS = 64;

// The lowest mark that no needed row has. The last is always free.
struct Colour {
  u64 taken;

  METHOD static Colour of(u32 mark) { return {mark < COLOURS ? u64(1) << (mark - 1) : 0}; }
  METHOD Colour operator|(Colour other) const { return {taken | other.taken}; }
  METHOD u32 mark() const { return lowest_one(~taken) + 1; }
  METHOD void pass_on(bool is_through, Lanes& inside) { pass_in_turn(is_through, inside, *this); }
};

KERNEL find_colours(Triangle triangle, u64* marks) { mark_rows<Colour>(triangle, marks); }

KERNEL list_colours(u64 const* marks, u32 count, u32* colours, u32* rows) {
  Tile tile = tile_of(count);
  for_each(tile.count, [&](u32 k) {
    u32 row = tile.first + k;
    colours[row] = marks[row] - 1, rows[row] = row;
  });
}
