// Fong and Saunders's LSMR, in their letters. u and v are not normalised, since their norms are
// known only after their passes: the next pass divides by them.
#define GROUP_THREADS 256
#define REGISTERS ROOMIEST
#include "solve/pass.h"

struct Lsmr : Control {
  double u_norm, v_norm, x_norm;
  double scale;  // from the newer of the first two to beta or alpha; it keeps both near 1
  double alpha, beta, tolerance, most_matrix_norm;
  double alpha_bar, rho, rho_bar, c_bar, s_bar, zeta, zeta_bar;
  // For the norm of the residual.
  double beta_dd, beta_d, rho_d, tau_tilde, theta_tilde;
};

struct Rotation {
  double c, s, r;

  METHOD Rotation(double a, double b) : r(hypotenuse(a, b)) {
    c = r > 0 ? a / r : 1, s = r > 0 ? b / r : 0;
  }
};

struct Start {
  double beta, alpha;  // the norm of u, and that of A^H u over it; v is 1 long
  double tolerance, most_matrix_norm;
};

// For one group.
KERNEL start(Pass pass, Start given) {
  Lsmr own = {};
  pass.advance(own, [&](Sums) {
    own.u_norm = own.beta_dd = given.beta, own.zeta_bar = given.alpha * given.beta;
    own.alpha = own.alpha_bar = own.progress.matrix_norm = given.alpha;
    own.tolerance = given.tolerance, own.most_matrix_norm = given.most_matrix_norm;
    own.v_norm = own.rho = own.rho_bar = own.c_bar = own.rho_d = 1;
  });
}

// One half of a step of Golub and Kahan's bidiagonalisation. Leaves (y, y).
FN void combine(Pass pass, bool is_wanted, double of_t, Value const* t, double of_y, Value* y) {
  pass.sweep(
      is_wanted, [&](i64 i) { return Values<2>{{t[i], y[i]}}; },
      [&](i64 i, Values<2> at) {
        Value next = y[i] = add_scaled(of_t, at[0], times(of_y, at[1]));
        return Sums{inner(next, next), {}};
      });
}

// After (x, x), for t = A v.
KERNEL next_u(Pass pass, Value const* t, Value* u) {
  Lsmr own = {};
  pass.advance(own, [&](Sums sums) {
    own.x_norm = sqrt(sums.first.re), own.scale = own.progress.matrix_norm;
  });
  combine(pass, own.goes_on(), 1 / own.v_norm / own.scale, t, -own.alpha / own.u_norm / own.scale,
          u);
}

// After (u, u), for t = A^H u.
KERNEL next_v(Pass pass, Value const* t, Value* v) {
  Lsmr own = {};
  pass.advance(own, [&](Sums sums) {
    own.u_norm = sqrt(sums.first.re), own.beta = own.u_norm * own.scale;
    own.scale = own.progress.matrix_norm = hypotenuse(own.progress.matrix_norm, own.beta);
  });
  combine(pass, own.goes_on(), own.u_norm > 0 ? 1 / own.u_norm / own.scale : 0, t,
          -own.beta / own.v_norm / own.scale, v);
}

// After (v, v). Leaves (x, x).
KERNEL descend(Pass pass, Value const* v, Value* h, Value* h_bar, Value* x) {
  Lsmr own = {};
  double of_h_bar = 0, step = 0, of_h = 0;
  bool went_on = pass.advance(own, [&](Sums sums) {
    own.v_norm = sqrt(sums.first.re), own.alpha = own.v_norm * own.scale;
    Rotation first(own.alpha_bar, own.beta);
    double theta = first.s * own.alpha, theta_bar = own.s_bar * first.r, old_zeta = own.zeta;
    Rotation second(own.c_bar * first.r, theta);
    own.zeta = second.c * own.zeta_bar, own.zeta_bar *= -second.s;
    of_h_bar = -theta_bar / own.rho * first.r / own.rho_bar;
    step = own.zeta / first.r / second.r, of_h = -theta / first.r;
    own.alpha_bar = first.c * own.alpha, own.rho = first.r;
    own.rho_bar = second.r, own.c_bar = second.c, own.s_bar = second.s;

    Rotation third(own.rho_d, theta_bar);
    own.beta_d = third.c * first.c * own.beta_dd - third.s * own.beta_d, own.beta_dd *= -first.s;
    own.tau_tilde = (old_zeta - own.theta_tilde * own.tau_tilde) / third.r;
    own.theta_tilde = third.s * own.rho_bar, own.rho_d = third.c * own.rho_bar;
    double tau_d = (own.zeta - own.theta_tilde * own.tau_tilde) / own.rho_d;
    double residual = hypotenuse(own.beta_d - tau_d, own.beta_dd);

    double allowed = own.tolerance * least(own.progress.matrix_norm, own.most_matrix_norm);
    own.end_iteration(residual, residual <= own.goal + allowed * own.x_norm ||
                                    fabs(own.zeta_bar) <= allowed * residual);
    own.progress.matrix_norm = hypotenuse(own.progress.matrix_norm, own.alpha);
  });
  double of_v = own.v_norm > 0 ? 1 / own.v_norm : 0;
  pass.sweep(
      went_on && own.progress.stop != NOT_FINITE,
      [&](i64 i) { return Values<4>{{h[i], h_bar[i], x[i], v[i]}}; },
      [&](i64 i, Values<4> at) {
        Value direction = h_bar[i] = add_scaled(of_h_bar, at[1], at[0]);
        Value moved = x[i] = add_scaled(step, direction, at[2]);
        h[i] = add_scaled(of_v, at[3], times(of_h, at[0]));
        return Sums{inner(moved, moved), {}};
      });
}
