// Cutting the long rows of A into *pieces*, each of which is a row of its own.
#include "primitives/prefix.h"

KERNEL count_pieces(Pattern a, u32 piece_entries, PrefixPass pass) {
  pass.run(a.rows,
           [&](u32 row) { return (a.row(row).length + piece_entries - 1) / piece_entries; });
}

// `rows` has the row of each piece, and `firsts` the first piece of each row.
KERNEL place_pieces(Pattern a, u32 piece_entries, Offsets firsts, u32 const* rows, i64 pieces,
                    NewOffsets offsets) {
  Tile tile = tile_of(pieces + 1);
  for_each(tile.count, [&](u32 i) {
    i64 piece = tile.first + i;
    u32 row = piece < pieces ? rows[piece] : a.rows;
    offsets.set(piece, a.offsets[row] + (piece - firsts[row]) * piece_entries);
  });
}
