// From one type of value to another.
#include "primitives/group.h"

// An array of values as their real numbers: one each, or two. One pointer is set.
struct Numbers {
  float const* singles;
  double const* doubles;
  u32 parts;

  METHOD double part(i64 i, u32 k) const {
    return k >= parts ? 0 : singles ? singles[i * parts + k] : doubles[i * parts + k];
  }
};

struct NewNumbers {
  float* singles;
  double* doubles;
  u32 parts;

  // Tells whether the number fits, but for rounding.
  METHOD bool set(i64 i, u32 k, double number) const {
    if (k >= parts) return number == 0;
    if (doubles) return doubles[i * parts + k] = number, true;
    float single = singles[i * parts + k] = number;
    return single - single == 0 || number - number != 0;
  }
};

// Takes `parts` of each value, from `first_part` on. `lossy` starts at 0, and becomes the
// complement of the first position whose value does not fit.
KERNEL cast(i64 length, Numbers from, u32 first_part, u32 parts, NewNumbers to, u64* lossy) {
  Tile tile = tile_of(length);
  u64 first_lossy = 0;
  pipeline(
      tile.count,
      [&](u32 i) {
        double im = parts > 1 ? from.part(tile.first + i, 1) : 0;
        return Array<double, 2>{{from.part(tile.first + i, first_part), im}};
      },
      [&](u32 i, Array<double, 2> value) {
        bool fits = to.set(tile.first + i, 0, value[0]);
        fits &= to.set(tile.first + i, 1, value[1]);
        if (!fits) first_lossy = most(first_lossy, ~u64(tile.first + i));
      });
  report_largest(first_lossy, lossy);
}
