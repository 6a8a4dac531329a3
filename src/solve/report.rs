//! What a solve tells.

use std::fmt;

/// How a system was solved.
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Report {
    /// How many were made, by all methods together.
    pub iterations: usize,
    /// `|b - Ax| / |b|`, recomputed from `x`.
    pub residual: f64,
    /// The relative residual of the first guess, and then after each iteration as the method's
    /// recurrence has it.
    pub history: Vec<f64>,
    /// What solved it, such as `CG with Jacobi`.
    pub method: String,
    /// What a [`Solver`](super::Solver) tried before that, each with why it was given up.
    pub given_up: Vec<String>,
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { iterations, residual, method, given_up, .. } = self;
        let plural = if *iterations == 1 { "" } else { "s" };
        write!(
            f,
            "solved by {method} in {iterations} iteration{plural}, to a relative residual of {residual:.1e}"
        )?;
        given_up.iter().try_for_each(|attempt| write!(f, "\n  gave up {attempt}"))
    }
}
