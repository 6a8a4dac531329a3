// Paige and Saunders's MINRES, in their letters. No vector is normalised, since its norm is known
// only after its pass: the next pass divides by it. v is the Lanczos vector, z the preconditioned
// v, and w the direction in which x moves. r follows Choi's recurrence, so that the goal is in the
// 2-norm whatever the preconditioner.
#define GROUP_THREADS 256
#define REGISTERS ROOMIEST
#include "solve/pass.h"

struct Minres : Control {
  double v_norm, old_v_norm;  // in the preconditioner's inner product
  double v_scale;             // from the first of those to beta
  double alpha, beta, matrix_norm;
  double cosine, sine, d_bar, epsilon, gamma_bar, phi_bar;
  double gamma, old_gamma;  // by which w and the w before it are yet to be divided
  double least_w_norm;
};

// After (v, z) for the first v. For one group.
KERNEL start(Pass pass) {
  Minres own = {};
  pass.advance(own, [&](Sums sums) {
    own.stop_if(!is_finite(sums.second.re), NOT_FINITE);
    own.stop_if(sums.second.re <= 0, PRECONDITIONER_NOT_POSITIVE);
    own.v_norm = own.phi_bar = sqrt(sums.second.re);
    own.cosine = -1, own.old_v_norm = own.gamma = own.old_gamma = 1;
  });
}

struct Recurrence {
  Value* current;
  Value* old;
};

// After (z, t), for t = A z. `z` is null where it is v. With a diagonal preconditioner, which
// overwrites it, this leaves (v, z) as the second sum.
KERNEL lanczos(Pass pass, Value const* t, Value const* z, Recurrence v, Recurrence w,
               Scaling next_z) {
  Minres own = {};
  double of_t = 0, of_v = 0, of_old_v = 0, of_z = 0, of_w = 0, of_old_w = 0;
  pass.advance(own, [&](Sums sums) {
    own.alpha = sums.second.re / own.v_norm / own.v_norm;
    own.stop_if(!is_finite(own.alpha), NOT_FINITE);
    // Keeps v near 1 in size, whatever the size of A.
    own.v_scale = own.alpha != 0 || own.beta != 0 ? fabs(own.alpha) + own.beta : 1;
    of_z = 1 / own.v_norm, of_t = of_z / own.v_scale, of_v = -own.alpha * of_t;
    of_old_v = -own.beta / own.old_v_norm / own.v_scale;
    of_w = -(own.cosine * own.d_bar + own.sine * own.alpha) / own.gamma;
    of_old_w = -own.epsilon / own.old_gamma;
    own.gamma_bar = own.sine * own.d_bar - own.cosine * own.alpha;
  });
  if (!z) z = next_z.scaled ? next_z.scaled : v.current;
  pass.sweep(
      own.goes_on(),
      [&](i64 i) {
        return Values<7>{
            {t[i], v.current[i], v.old[i], z[i], w.current[i], w.old[i], next_z.factor(i)}};
      },
      [&](i64 i, Values<7> at) {
        Value next = add_scaled(of_t, at[0], add_scaled(of_v, at[1], times(of_old_v, at[2])));
        v.old[i] = at[1], v.current[i] = next, w.old[i] = at[4];
        w.current[i] = add_scaled(of_z, at[3], add_scaled(of_w, at[4], times(of_old_w, at[5])));
        return Sums{{}, inner(next, next_z.put(i, at[6], next))};
      });
}

// After (v, z) for the new v. Leaves (r, r) and (w, w).
KERNEL descend(Pass pass, Value const* v, Value const* w, Value* r, Value* x) {
  Minres own = {};
  double of_w = 0, of_v = 0;
  pass.advance(own, [&](Sums sums) {
    own.stop_if(!is_finite(sums.second.re), NOT_FINITE);
    own.stop_if(sums.second.re < 0, PRECONDITIONER_NOT_POSITIVE);
    own.old_v_norm = own.v_norm, own.v_norm = sqrt(sums.second.re);
    own.beta = own.v_norm * own.v_scale;
    own.matrix_norm = most(own.matrix_norm, hypotenuse(own.alpha, own.beta));
    own.epsilon = own.sine * own.beta, own.d_bar = -own.cosine * own.beta;
    // This is |A r| / |r|, so r is all that A cannot reach.
    own.stop_if(hypotenuse(own.gamma_bar, own.d_bar) <= 4 * EPSILON * own.matrix_norm, SINGULAR);

    own.old_gamma = own.gamma, own.gamma = hypotenuse(own.gamma_bar, own.beta);
    own.cosine = own.gamma_bar / own.gamma, own.sine = own.beta / own.gamma;
    of_w = own.cosine * own.phi_bar / own.gamma;
    own.phi_bar *= own.sine;
    of_v = own.v_norm > 0 ? -own.phi_bar * own.cosine / own.v_norm : 0;
  });
  pass.sweep(
      own.goes_on(), [&](i64 i) { return Values<4>{{x[i], w[i], r[i], v[i]}}; },
      [&](i64 i, Values<4> at) {
        x[i] = add_scaled(of_w, at[1], at[0]);
        Value residual = r[i] = add_scaled(own.sine * own.sine, at[2], times(of_v, at[3]));
        return Sums{inner(residual, residual), inner(at[1], at[1])};
      });
}

// After (r, r) and (w, w). For one group.
KERNEL judge(Pass pass) {
  Minres own = {};
  pass.advance(own, [&](Sums sums) {
    own.end_iteration(sqrt(sums.first.re));
    // w grows with the condition number, and the errors in x with its square.
    double w_norm = sqrt(sums.second.re) / own.gamma;
    if (own.least_w_norm == 0 || w_norm < own.least_w_norm) own.least_w_norm = w_norm;
    own.stop_if(w_norm * sqrt(EPSILON) > own.least_w_norm, SINGULAR);
  });
}
