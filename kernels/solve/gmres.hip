// Saad and Schultz's GMRES, preconditioned on the right, up to one restart. v is the newest vector
// of the basis, z the preconditioned v, and w = A z. No vector of the basis is normalised: its norm
// is kept.
//
// The basis is made orthogonal by modified Gram-Schmidt in the form of Swirydowicz and others,
// which takes a step's inner products together. With L for the inner products of the basis below
// the diagonal, the coefficients are (I + L)^-1 V^H w. That inverse grows by a row in each step.
#define GROUP_THREADS 256
#define REGISTERS (VALUE_IS_COMPLEX ? ROOMIEST : HALF_THE_THREADS)
#include "solve/pass.h"

// Vectors, one after the other.
struct Basis {
  Value* vectors;
  i64 length;

  METHOD Value* operator[](u32 k) const { return vectors + k * length; }
};

// The small problem, in arrays of `steps + 1` elements, or of so many rows of as many.
struct Arnoldi {
  u32 steps;
  double* norms;
  Number* inverse;  // of I + L
  Number* columns;  // of the Hessenberg matrix, and then of its triangle
  Number* cosines;
  double* sines;
  Number* rotated;       // the first residual, under the rotations
  Number* probe;         // the inverse triangle times a row of moduli 1, picked to make that large
  Number* coefficients;  // of the basis, in the next sum of it

  METHOD Number* row_of(Number* square, u32 i) const { return square + i64(i) * (steps + 1); }
};

struct Gmres : Control {
  double scale;  // from the norm of the next v to its element of the Hessenberg matrix
  double of_w, matrix_norm;
  u64 step;  // how many columns are done
};

FN Gmres const& scalars_of(Pass pass) { return *reinterpret_cast<Gmres const*>(pass.scalars); }

// After (v, v). For one group.
KERNEL start(Pass pass, Arnoldi small) {
  Gmres own = {};
  pass.advance(own, [&](Sums sums) {
    if (thread() == 0) small.norms[0] = sqrt(sums.first.re), small.rotated[0] = {small.norms[0], 0};
  });
}

// Leaves each group's part of (V_k, v) and (V_k, w) in row k of `parts`, and that of (w, w) in the
// row after the last. Flexible GMRES also keeps z.
KERNEL project(Pass pass, Basis basis, Value const* v, Value const* w, Value const* z, Basis kept,
               u32 stretches, Sums* parts) {
  constexpr u32 AT_ONCE = VALUE_IS_COMPLEX ? 4 : 6;
  if (!scalars_of(pass).goes_on()) return;
  u32 newest = scalars_of(pass).step, rows = newest + 2, bands = (rows + AT_ONCE - 1) / AT_ONCE;
  // Each band of rows reads v and w. Neighbouring groups take those of one stretch at the same
  // time, so that all but one find them in the cache.
  UNROLL_BY(1) for (u32 task = group_index(); task < bands * stretches; task += stretches) {
    u32 stretch = task / bands, band = task % bands;
    u32 first = band * rows / bands, end = (band + 1) * rows / bands, stored = least(end, newest);
    Tile own = tile_of(pass.length, stretch, pass.stretch);
    Sums sums[AT_ONCE] = {};
    for_each(own.count, [&](u32 k) {
      i64 i = own.first + k;
      Value own_v = v[i], own_w = w[i], held[AT_ONCE];
      UNROLL for (u32 j = 0; j < AT_ONCE; j++) {
        held[j] = first + j < stored    ? load_once(basis[first + j] + i)
                  : first + j == newest ? own_v
                                        : own_w;
      }
      UNROLL for (u32 j = 0; j < AT_ONCE; j++) {
        sums[j] = sums[j] + Sums{inner(held[j], own_v), inner(held[j], own_w)};
      }
    });
    UNROLL for (u32 j = 0; j < AT_ONCE; j++) {
      if (first + j == end) break;
      Sums total = group_sum(sums[j]);
      if (thread() == 0) parts[i64(first + j) * stretches + stretch] = total;
    }
  }
  if (!kept.vectors) return;
  Tile own = tile_of(pass.length, group_index(), pass.stretch);
  pipeline(
      own.count, [&](u32 k) { return z[own.first + k]; },
      [&](u32 k, Value a) { kept[newest][own.first + k] = a; });
}

// A group to each row of `parts`.
KERNEL join_parts(Pass pass, Sums const* parts, u32 stretches, Sums* products) {
  if (!scalars_of(pass).goes_on() || group_index() > scalars_of(pass).step + 1) return;
  Sums total =
      sum_over<2>(stretches, [&](u32 i) { return parts[i64(group_index()) * stretches + i]; });
  if (thread() == 0) products[group_index()] = total;
}

// The new column of the Hessenberg matrix, but for its last element. For one group.
KERNEL orthogonalise(Pass pass, Sums const* products, Arnoldi small) {
  Gmres own = {};
  pass.advance(own, [&](Sums) {
    own.scale = sqrt(products[own.step + 1].second.re) / small.norms[own.step];
    own.stop_if(!is_finite(own.scale), NOT_FINITE);
    own.stop_if(own.scale == 0, SINGULAR);
    own.of_w = 1 / small.norms[own.step] / own.scale;
    own.matrix_norm = most(own.matrix_norm, own.scale);
  });
  if (!own.goes_on()) return;
  u32 newest = own.step;
  auto normalised = [&](Number product, u32 k) {
    return product / small.norms[k] / small.norms[newest];
  };
  for_each(newest + 1, [&](u32 k) {
    Number sum = {};
    UNROLL_BY(4) for (u32 i = k; i < newest; i++) {
      sum = sum + normalised(products[i].first, i).conjugate() * small.row_of(small.inverse, i)[k];
    }
    small.row_of(small.inverse, newest)[k] = k == newest ? Number{1, 0} : -sum;
  });
  barrier();
  for_each(newest + 1, [&](u32 i) {
    Number sum = {};
    UNROLL_BY(4) for (u32 k = 0; k <= i; k++) {
      sum = sum + small.row_of(small.inverse, i)[k] * normalised(products[k].second, k);
    }
    small.row_of(small.columns, newest)[i] = sum;
    small.coefficients[i] = -sum / small.norms[i] / own.scale;
  });
}

// `sum` plus element i of the first `count` vectors, each times its coefficient.
FN Value add_basis(Value sum, Basis basis, u32 count, Number const* coefficients, i64 i) {
  UNROLL_BY(8)
  for (u32 k = 0; k < count; k++)
    sum = multiply_add(coefficients[k].value(), load_once(basis[k] + i), sum);
  return sum;
}

// Makes the next v. Leaves (v, v), and does not touch the scalars.
KERNEL extend(Pass pass, Value const* w, Arnoldi small, Basis basis, Value* v, Scaling z) {
  Gmres own = scalars_of(pass);
  pass.sweep<1>(
      own.goes_on(), [&](i64 i) { return Values<2>{{w[i], z.factor(i)}}; },
      [&](i64 i, Values<2> at) {
        Value next = add_basis(times(own.of_w, at[0]), basis, own.step + 1, small.coefficients, i);
        basis[own.step + 1][i] = v[i] = next;
        z.put(i, at[1], next);
        return Sums{inner(next, next), {}};
      });
}

constexpr double SINGULAR_ROUNDINGS = 4;

// After (v, v). Brings the new column into the triangle by Givens rotations. For one group, of
// which only the first thread's scalars count.
KERNEL rotate(Pass pass, Arnoldi small) {
  Gmres own = {};
  pass.advance(own, [&](Sums sums) {
    if (thread() > 0) return;
    u32 newest = own.step;
    Number *column = small.row_of(small.columns, newest), diagonal = column[0], probed = {};
    for (u32 i = 0; i < newest; i++) {
      Number cosine = small.cosines[i], next = column[i + 1];
      column[i] = cosine.conjugate() * diagonal + next * small.sines[i];
      probed = probed + small.probe[i] * column[i];
      diagonal = cosine * next + diagonal * -small.sines[i];
    }
    double norm = sqrt(sums.first.re), below = norm * own.scale,
           length = hypotenuse(diagonal.modulus(), below);
    // LINPACK's estimate of the triangle's condition. Its diagonal alone can hide that it is
    // singular.
    double growth = 1 + probed.modulus();
    own.stop_if(length <= SINGULAR_ROUNDINGS * EPSILON * own.matrix_norm * growth, SINGULAR);
    if (!own.goes_on()) return;
    small.probe[newest] =
        (growth > 1 ? -probed / probed.modulus() : Number{1, 0}) * (growth / length);
    Number cosine = diagonal / length, residual = small.rotated[newest] * (-below / length);
    column[newest] = {length, 0}, small.norms[newest + 1] = norm;
    small.cosines[newest] = cosine, small.sines[newest] = below / length;
    small.rotated[newest] = cosine.conjugate() * small.rotated[newest],
    small.rotated[newest + 1] = residual;
    own.end_iteration(residual.modulus());
    own.step += own.progress.stop != NOT_FINITE;
    // What is left of a vector that lay in the basis is rounding.
    own.stop_if(own.step == small.steps || norm <= EPSILON, NEEDS_RESTART);
  });
}

// Solves the triangle by columns. For one group.
KERNEL substitute(Pass pass, Arnoldi small) {
  for (u32 k = scalars_of(pass).step; k-- > 0;) {
    Number const* column = small.row_of(small.columns, k);
    Number solved = small.rotated[k] / column[k].re;
    for_each(k, [&](u32 i) { small.rotated[i] = small.rotated[i] + column[i] * -solved; });
    if (thread() == 0) small.coefficients[k] = solved / small.norms[k];
    barrier();
  }
}

KERNEL combine(Pass pass, Arnoldi small, Basis basis, Value* sum) {
  u32 count = scalars_of(pass).step;
  Tile own = tile_of(pass.length, group_index(), pass.stretch);
  for_each(own.count, [&](u32 k) {
    sum[own.first + k] = add_basis({}, basis, count, small.coefficients, own.first + k);
  });
}
