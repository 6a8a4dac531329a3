// Conjugate gradients, after Hestenes and Stiefel. z is the preconditioned residual.
#define GROUP_THREADS 256
#define REGISTERS (VALUE_IS_COMPLEX ? ROOMIEST : HALF_THE_THREADS)
#include "solve/pass.h"

struct Cg : Control {
  double rho, first_rho;  // (r, z)
  double alpha;
  double quotient, largest_quotient;  // Rayleigh's, of p

  // Why the method cannot go on. In the null space, only rounding gives the quotient a sign.
  METHOD u32 fault() const {
    return fabs(quotient) < 100 * EPSILON * largest_quotient ? SINGULAR : MATRIX_NOT_POSITIVE;
  }
};

// After (p, p) and (p, q), for q = A p. Leaves (r, r) and, with a diagonal preconditioner, (r, z).
KERNEL descend(Pass pass, Value const* q, Scaling diagonal, Value* r) {
  Cg cg = {};
  pass.advance(cg, [&](Sums sums) {
    double curvature = sums.second.re;
    cg.alpha = cg.rho / curvature, cg.quotient = curvature / sums.first.re;
    cg.largest_quotient = most(cg.largest_quotient, cg.quotient);
    cg.stop_if(!is_finite(curvature), NOT_FINITE);
    cg.stop_if(curvature <= 0, cg.fault());
  });
  pass.sweep(
      cg.goes_on(), [&](i64 i) { return Values<3>{{r[i], q[i], diagonal.factor(i)}}; },
      [&](i64 i, Values<3> at) {
        Value own = r[i] = add_scaled(-cg.alpha, at[1], at[0]);
        return Sums{inner(own, own), inner(own, diagonal.of(at[2], own))};
      });
}

// After (r, r). Ends the last iteration before its preconditioner, which is then of no use.
KERNEL arrive(Pass pass, Value const* p, Value* x) {
  Cg cg = {};
  bool went_on = pass.advance(cg, [&](Sums sums) {
    if (sqrt(sums.first.re) <= cg.goal) cg.end_iteration(sqrt(sums.first.re));
  });
  pass.sweep(
      went_on && !cg.goes_on(), [&](i64 i) { return Values<2>{{x[i], p[i]}}; },
      [&](i64 i, Values<2> at) { return x[i] = add_scaled(cg.alpha, at[1], at[0]), Sums{}; });
}

// After (r, r) and (r, z). `z` is r itself where `diagonal` makes z of it. x moves only here, since
// that spares a pass over p.
KERNEL turn(Pass pass, Value const* z, Scaling diagonal, Value* p, Value* x) {
  Cg cg = {};
  double beta = 0;
  bool went_on = pass.advance(cg, [&](Sums sums) {
    double rho = sums.second.re;
    if (cg.rho > 0) cg.end_iteration(sqrt(sums.first.re)), beta = rho / cg.rho;
    if (cg.rho == 0) cg.first_rho = rho;
    cg.rho = rho;
    cg.stop_if(!is_finite(rho), NOT_FINITE);
    cg.stop_if(rho <= 0, PRECONDITIONER_NOT_POSITIVE);
    // It can grow by no more than the condition number.
    cg.stop_if(rho * EPSILON > 100 * cg.first_rho, cg.fault());
  });
  pass.sweep(
      went_on && cg.progress.stop != NOT_FINITE,
      [&](i64 i) { return Values<4>{{x[i], p[i], z[i], diagonal.factor(i)}}; },
      [&](i64 i, Values<4> at) {
        x[i] = add_scaled(cg.alpha, at[1], at[0]);
        p[i] = add_scaled(beta, at[1], diagonal.of(at[3], at[2]));
        return Sums{};
      });
}
