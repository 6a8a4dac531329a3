// Near-null modes: making those of a rigid body, and fitting any to aggregates.
#define REGISTERS ROOMY
#include "primitives/magnitude.h"
#include "primitives/pattern.h"

// Row-major, with a row for each direction of each node: the translations, and then the rotations
// about the centre. Those of a plane have only the z axis.
KERNEL move_rigidly(Value const* coordinates, Value const* centre, u32 rows, u32 dimensions,
                    u32 count, Value* modes) {
  Tile tile = tile_of(rows);
  for_each(tile.count, [&](u32 k) {
    u32 row = tile.first + k, direction = row % dimensions;
    Value* own = modes + i64(row) * count;
    for (u32 mode = 0; mode < dimensions; mode++) own[mode] = from_real(mode == direction);
    for (u32 mode = dimensions; mode < count; mode++) {
      u32 axis = dimensions == 2 ? 2 : mode - dimensions;
      if (axis == direction) {
        own[mode] = {};
        continue;
      }
      u32 third = 3 - axis - direction;
      Value arm = coordinates[row - direction + third] + -centre[third];
      own[mode] = scaled(from_real(axis == (direction + 1) % 3 ? 1 : -1), arm);
    }
  });
}

EXPORTED constexpr u32 GROUP_AGGREGATES = GROUP_THREADS / 32;
// A mode of which the earlier ones leave less than this part is taken to depend on them.
constexpr double LEAST_REMAINDER = sizeof(Real) == 4 ? 1e-4 : 1e-8;

// Modified Gram-Schmidt within each aggregate, by one team. The aggregate has `modes` rows of equal
// length in the transposed prolongator. They become orthogonal, with a mean square of 1 or 0, and
// `coarse_modes`, which start as zeros, get the triangle that makes the old ones of them.
KERNEL orthogonalise(Pattern transposed, u32 modes, Value* values, Value* coarse_modes) {
  Tile own = tile_of(transposed.rows / modes, group_index(), GROUP_AGGREGATES);
  for_each_in_teams(own.count, WAVE, [&](u32 k, Team team) {
    u32 first = (own.first + k) * modes;
    Row members = transposed.row(first);
    auto mode = [&](u32 j) { return values + members.start + i64(j) * members.length; };
    auto for_each_member = [&](auto body) {
      for (u32 m = team.member; m < members.length && !team.is_spare; m += team.size) body(m);
    };
    auto root_mean_square = [&](Value const* v) {
      Squares sum = {};
      for_each_member([&](u32 m) { sum = sum + square_of(v[m]); });
      return team_sum(sum, team.size).root() / sqrt(double(members.length));
    };
    auto record = [&](u32 i, u32 j, Value factor) {
      if (team.reports()) coarse_modes[i64(first + i) * modes + j] = factor;
    };

    for (u32 j = 0; j < modes; j++) {
      Value* v = mode(j);
      double before = root_mean_square(v);
      for (u32 i = 0; i < j; i++) {
        Value const* q = mode(i);
        Total sum = {};
        for_each_member([&](u32 m) { sum = sum + widened(conjugate(q[m]) * v[m]); });
        Value along = rounded(team_sum(sum, team.size)) / from_real(members.length);
        record(i, j, along);
        Value minus_along = -along;
        for_each_member([&](u32 m) { v[m] = multiply_add(minus_along, q[m], v[m]); });
      }
      double size = root_mean_square(v);
      bool is_new = size > LEAST_REMAINDER * before;
      record(j, j, from_real(is_new ? size : 0));
      for_each_member([&](u32 m) { v[m] = is_new ? v[m] / from_real(size) : Value{}; });
    }
  });
}
