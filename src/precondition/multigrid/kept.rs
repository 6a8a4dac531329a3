//! Steps that work on patterns the first time, and only on values after that. So a refresh is the
//! set-up again, with the same steps.

use crate::algebra::{ProductPlan, SelectionPlan};
use crate::error::Result;
use crate::ranks::Part;
use crate::scalar::Scalar;

#[derive(Clone, Default)]
pub(super) struct KeptProduct(Option<ProductPlan>);

impl KeptProduct {
    pub(super) fn of<T: Scalar>(&mut self, a: &Part<T>, b: &Part<T>) -> Result<Part<T>> {
        a.times(b, |a, b| {
            if let Some(plan) = &self.0 {
                return plan.multiply(a, b);
            }
            let (plan, product) = ProductPlan::with_product(a, b)?;
            self.0 = Some(plan);
            Ok(product)
        })
    }
}

#[derive(Clone, Default)]
pub(super) struct KeptAdjoint(Option<SelectionPlan>);

impl KeptAdjoint {
    pub(super) fn of<T: Scalar>(&mut self, a: &Part<T>) -> Result<Part<T>> {
        let plan = self.0.take().map_or_else(|| SelectionPlan::transpose(&a.csr), Ok)?;
        a.adjoint_from(self.0.insert(plan).apply(&a.csr)?.conjugate()?)
    }
}
