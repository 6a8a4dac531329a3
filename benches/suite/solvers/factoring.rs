//! The cases of triangular solves and incomplete factors, and the checks of their results.
//!
//! The checks run on the device, with the products and sums that the other sets check on the host.

use gpusparse::{DeviceCsr, DeviceVector, Scalar};
use num_traits::Float;

use super::System;
use crate::cusparse::Outcome;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub enum Method {
    /// With the lower triangle.
    Substitution,
    Ilu0,
    Ic0,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Factoring {
    /// The analysis, and for factors, the factoring too.
    SetUp(Method),
    /// What can be repeated after that: a solve, or a refresh.
    Repeat(Method),
}

impl Factoring {
    pub fn on(system: System) -> impl Iterator<Item = Self> {
        let methods = [Method::Substitution, Method::Ilu0].into_iter();
        let methods = methods.chain(system.is_symmetric().then_some(Method::Ic0));
        methods.flat_map(|method| [Self::SetUp(method), Self::Repeat(method)])
    }

    pub fn operation(self) -> &'static str {
        match self {
            Self::SetUp(Method::Substitution) => "analysis",
            Self::SetUp(Method::Ilu0) => "ilu0",
            Self::SetUp(Method::Ic0) => "ic0",
            Self::Repeat(Method::Substitution) => "triangular",
            Self::Repeat(Method::Ilu0) => "refresh_ilu0",
            Self::Repeat(Method::Ic0) => "refresh_ic0",
        }
    }
}

/// Checks that two vectors agree in half of their digits, by the largest element.
pub fn check_close<T: Scalar>(
    what: &str,
    found: &DeviceVector<T>,
    expected: &DeviceVector<T>,
) -> Outcome {
    let error = (found - expected).norm_inf()? / expected.norm_inf()?;
    if error <= T::Real::epsilon().sqrt() {
        return Ok(());
    }
    Err(format!("wrong {what}: off by {error:e} of the largest element").into())
}

/// Checks that the product of two factors is `a` wherever that stores an entry.
pub fn check_factors<T: Scalar>(a: &DeviceCsr<T>, [l, u]: [&DeviceCsr<T>; 2]) -> Outcome {
    let mut ones = a.values();
    ones.fill(T::one())?;
    let product = l.mul_sparse(u)?.mul_elementwise(&a.with_values(&ones)?)?;
    crate::check::equal("number of entries", l.nnz() + u.nnz(), a.nnz() + a.shape().0)?;
    check_close("product of the factors", &product.values(), &a.values())
}
