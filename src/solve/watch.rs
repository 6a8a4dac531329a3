//! Following the residuals of a solve on the host.

use super::settings::Callback;
use crate::error::Reason;

pub(super) struct Watch<'a> {
    pub(super) history: Vec<f64>,
    callback: Callback<'a>,
    patience: Option<usize>,
    /// The last iteration whose residual was at most half that of the milestone before.
    milestone: usize,
    /// Why the host wants the solve to end.
    pub(super) objection: Option<Reason>,
}

impl<'a> Watch<'a> {
    pub(super) fn new(first: f64, patience: Option<usize>, callback: Callback<'a>) -> Self {
        Self { history: vec![first], callback, patience, milestone: 0, objection: None }
    }

    pub(super) fn iterations(&self) -> usize {
        self.history.len() - 1
    }

    /// Takes the next relative residual, and returns whether to go on.
    pub(super) fn note(&mut self, residual: f64) -> bool {
        self.history.push(residual);
        let iteration = self.iterations();
        if residual <= self.history[self.milestone] / 2.0 {
            self.milestone = iteration;
        }
        if self.patience.is_some_and(|patience| iteration - self.milestone > patience) {
            self.objection = Some(Reason::Stalled);
        }
        if self.callback.as_mut().is_some_and(|callback| callback(iteration, residual).is_break()) {
            self.objection = Some(Reason::Stopped);
        }
        self.objection.is_none()
    }
}
