//! The formats that a case can ask for, and what the suite needs of a matrix in any of them.

use gpusparse::{
    BlockShape, DeviceCsr, DeviceGebsr, DeviceHyb, HybWidth, Operator, Optimized, OptimizedFormat,
    Result, Scalar,
};

use crate::check::Checkable;

#[derive(Clone, Copy, PartialEq)]
pub enum Form {
    Csr,
    Gebsr(BlockShape),
    Hyb(HybWidth),
    Optimized,
}

impl Form {
    pub fn of<T: Scalar>(self, csr: &DeviceCsr<T>) -> Result<Box<dyn Sparse<T>>> {
        Ok(match self {
            Self::Csr => Box::new(csr.clone()),
            Self::Gebsr(block) => Box::new(csr.to_gebsr_with(block)?),
            Self::Hyb(width) => Box::new(csr.to_hyb(width)?),
            Self::Optimized => Box::new(csr.optimize()?),
        })
    }
}

/// Which of several algorithms a call took, where the matrix decides that. Only calls that took the
/// same route can be expected to run equally fast.
pub type Route = Option<&'static str>;

pub trait Sparse<T: Scalar>: Operator<T> + Checkable {
    fn nnz(&self) -> usize;
    fn to_csr(&self) -> Result<DeviceCsr<T>>;
    fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()>;

    /// What the matrix adds to a floor.
    fn floor_bytes(&self) -> usize;

    /// The values that a refresh must write.
    fn values(&self) -> usize {
        self.nnz()
    }

    fn route(&self) -> Route {
        None
    }

    /// What the conversion chose, if the case does not say it.
    fn choice(&self) -> Option<String> {
        None
    }
}

/// The methods that every format has under the same name.
macro_rules! own_methods {
    () => {
        fn nnz(&self) -> usize {
            self.nnz()
        }

        fn to_csr(&self) -> Result<DeviceCsr<T>> {
            self.to_csr()
        }

        fn refresh(&mut self, csr: &DeviceCsr<T>) -> Result<()> {
            self.refresh(csr)
        }
    };
}

impl<T: Scalar> Sparse<T> for DeviceCsr<T> {
    own_methods!();

    fn floor_bytes(&self) -> usize {
        self.bytes()
    }
}

impl<T: Scalar> Sparse<T> for DeviceGebsr<T> {
    own_methods!();

    fn floor_bytes(&self) -> usize {
        self.bytes()
    }

    fn values(&self) -> usize {
        self.nnzb() * self.block().rows() * self.block().cols()
    }

    fn route(&self) -> Route {
        // 1x1 blocks share the arrays of CSR.
        Some(if self.block() == BlockShape::new(1, 1) { "1x1" } else { "blocks" })
    }
}

impl<T: Scalar> Sparse<T> for DeviceHyb<T> {
    own_methods!();

    /// The ELL and COO arrays alone. The offsets that `bytes` also counts are this crate's choice,
    /// and no part of the format.
    fn floor_bytes(&self) -> usize {
        self.values() * (size_of::<i32>() + size_of::<T>()) + self.coo_nnz() * size_of::<i32>()
    }

    fn values(&self) -> usize {
        self.width() * self.shape().0 + self.coo_nnz()
    }

    fn route(&self) -> Route {
        Some(match (self.width(), self.coo_nnz()) {
            (0, _) => "COO",
            (_, 0) => "ELL",
            _ => "ELL and COO",
        })
    }

    fn choice(&self) -> Option<String> {
        Some(format!("width {}", self.width()))
    }
}

impl<T: Scalar> Sparse<T> for Optimized<T> {
    own_methods!();

    fn floor_bytes(&self) -> usize {
        self.bytes()
    }

    fn route(&self) -> Route {
        Some(match self.format() {
            OptimizedFormat::Csr => "CSR",
            OptimizedFormat::ShortCsr => "16-bit indices",
            OptimizedFormat::Panels { .. } => "panels",
            OptimizedFormat::Gebsr(_) => "blocks",
            OptimizedFormat::Ell { .. } => "ELL",
            OptimizedFormat::Stencil { .. } => "stencil",
            _ => "another format",
        })
    }

    fn choice(&self) -> Option<String> {
        Some(self.format().to_string())
    }
}
