// Van der Vorst's BiCGSTAB, preconditioned on the right: y is the preconditioned p, and z the
// preconditioned s. s takes the place of r for half of each iteration. The shadow is the first r.
#define GROUP_THREADS 256
#define REGISTERS (VALUE_IS_COMPLEX ? ROOMIEST : HALF_THE_THREADS)
#include "solve/pass.h"

struct BiCgStab : Control {
  Number rho, alpha, omega;
  double first_residual;

  // A system that has passed one iteration is finite, and overflows only as the method diverges.
  METHOD void stop_unless_finite(double size) {
    stop_if(!is_finite(size), progress.iteration > 0 ? BROKE_DOWN : NOT_FINITE);
  }
};

// After (r, r) and (shadow, r).
KERNEL turn(Pass pass, Value const* r, Value const* v, Value* p, Scaling y) {
  BiCgStab own = {};
  Number beta = {};
  pass.advance(own, [&](Sums sums) {
    double residual = sqrt(sums.first.re);
    if (own.first_residual > 0) {
      own.stop_unless_finite(residual);
      own.end_iteration(residual);
      beta = sums.second / own.rho * (own.alpha / own.omega);
    } else {
      own.first_residual = residual;
    }
    own.rho = sums.second;
    bool has_diverged = residual * EPSILON > own.first_residual;
    bool is_orthogonal = own.rho.modulus() <= EPSILON * EPSILON * residual * own.first_residual;
    own.stop_if(has_diverged || is_orthogonal || !is_finite(beta.modulus()), BROKE_DOWN);
  });
  pass.sweep(
      own.goes_on(), [&](i64 i) { return Values<4>{{r[i], p[i], v[i], y.factor(i)}}; },
      [&](i64 i, Values<4> at) {
        Value turned = multiply_add((-own.omega).value(), at[2], at[1]);
        y.put(i, at[3], p[i] = multiply_add(beta.value(), turned, at[0]));
        return Sums{};
      });
}

// After (shadow, v), for v = A y. Makes s of r.
KERNEL descend(Pass pass, Value const* v, Value* r, Scaling z) {
  BiCgStab own = {};
  pass.advance(own, [&](Sums sums) {
    own.alpha = own.rho / sums.second;
    own.stop_unless_finite(sums.second.modulus());
    own.stop_if(!is_finite(own.alpha.modulus()), BROKE_DOWN);
  });
  pass.sweep(
      own.goes_on(), [&](i64 i) { return Values<3>{{r[i], v[i], z.factor(i)}}; },
      [&](i64 i, Values<3> at) {
        z.put(i, at[2], r[i] = multiply_add((-own.alpha).value(), at[1], at[0]));
        return Sums{};
      });
}

// After (t, t) and (t, s), for t = A z. `z` is null where it is s. Leaves (r, r) and (shadow, r).
KERNEL stabilise(Pass pass, Value const* y, Value const* z, Value const* t, Value const* shadow,
                 Value* r, Value* x) {
  BiCgStab own = {};
  pass.advance(own, [&](Sums sums) {
    // t is 0 where the first half has solved the system.
    own.omega = sums.first.re == 0 ? Number{} : sums.second / sums.first.re;
    own.stop_unless_finite(own.omega.modulus());
  });
  pass.sweep(
      own.goes_on(),
      [&](i64 i) { return Values<6>{{x[i], y[i], (z ? z : r)[i], r[i], t[i], shadow[i]}}; },
      [&](i64 i, Values<6> at) {
        x[i] =
            multiply_add(own.omega.value(), at[2], multiply_add(own.alpha.value(), at[1], at[0]));
        Value residual = r[i] = multiply_add((-own.omega).value(), at[4], at[3]);
        return Sums{inner(residual, residual), inner(at[5], residual)};
      });
}
