//! Device matrices as operators for faer's solvers, whose vectors live on the host.

use std::fmt;

use faer::dyn_stack::{MemStack, StackReq};
use faer::matrix_free::{BiLinOp, LinOp};
use faer::traits::ComplexField;
use faer::{Conj, MatMut, MatRef, Par};

use super::faer_dense::upload;
use crate::error::{Error, Result, or_panic};
use crate::formats::{DeviceCsr, DeviceGebsr, DeviceHyb, for_each_format};
use crate::product::{MixedPrecision, Operator, Optimized};
use crate::scalar::Scalar;

/// `out = A * rhs`, or `conj(A) * rhs`, which is `conj(A * conj(rhs))`.
fn apply<T: Scalar + ComplexField>(
    matrix: &dyn Operator<T>,
    conj: Conj,
    mut out: MatMut<'_, T>,
    rhs: MatRef<'_, T>,
) -> Result<()> {
    let (rows, cols) = (matrix.shape().0, rhs.ncols());
    Error::check_size("the number of rows of `rhs`", matrix.shape().1, rhs.nrows())?;
    Error::check_size("the number of rows of `out`", rows, out.nrows())?;
    Error::check_size("the number of columns of `out`", cols, out.ncols())?;
    let conjugates = T::IS_COMPLEX && conj == Conj::Yes;
    let mut x = upload(&matrix.device(), rhs)?;
    if conjugates {
        x.elements.conjugate_in_place()?;
    }
    let mut y = matrix.mul_mat(&x)?;
    if conjugates {
        y.elements.conjugate_in_place()?;
    }
    if cols == 1
        && let Some(column) = out.as_mut().col_mut(0).try_as_col_major_mut()
    {
        return y.download(column.as_slice_mut());
    }
    out.copy_from(MatRef::from_column_major_slice(&y.transpose()?.to_vec()?, rows, cols));
    Ok(())
}

/// The methods of `LinOp`, for a type whose `Operator` is `self`, or a field of it.
macro_rules! lin_op_methods {
    ($($field:ident)?) => {
        fn apply_scratch(&self, _: usize, _: Par) -> StackReq {
            StackReq::EMPTY
        }

        fn nrows(&self) -> usize {
            self$(.$field)?.shape().0
        }

        fn ncols(&self) -> usize {
            self$(.$field)?.shape().1
        }

        #[track_caller]
        fn apply(&self, out: MatMut<'_, T>, rhs: MatRef<'_, T>, _: Par, _: &mut MemStack) {
            or_panic(apply(&(*self)$(.$field)?, Conj::No, out, rhs));
        }

        #[track_caller]
        fn conj_apply(&self, out: MatMut<'_, T>, rhs: MatRef<'_, T>, _: Par, _: &mut MemStack) {
            or_panic(apply(&(*self)$(.$field)?, Conj::Yes, out, rhs));
        }
    };
}

for_each_format! {
    [DeviceCsr, DeviceGebsr, DeviceHyb, Optimized, MixedPrecision]
    /// Each product uploads `rhs` to the matrix's device, and downloads `out`.
    ///
    /// # Panics
    /// With the message of the [`Error`], if the operands do not fit, memory runs out or the device
    /// fails. The trait has no way to return it.
    impl<T: Scalar + ComplexField> LinOp<T> for Matrix<T> {
        lin_op_methods!();
    }
}

/// A matrix together with its conjugate transpose: a [`BiLinOp`], as faer's LSMR and partial SVD
/// need.
///
/// It keeps the values that the matrix had in [`new`](Self::new). Its products move their operands,
/// and panic, as those of a [`DeviceCsr`] that is used as a [`LinOp`].
///
/// ```
/// use faer::dyn_stack::MemStack;
/// use faer::matrix_free::BiLinOp;
/// use faer::{Mat, Par, mat};
/// use gpusparse::{DeviceCsr, WithAdjoint};
///
/// let a = WithAdjoint::new(&DeviceCsr::from_triplets((1, 2), &[0], &[1], &[3.0])?)?;
/// let mut out = Mat::zeros(2, 1);
/// a.adjoint_apply(out.as_mut(), mat![[2.0]].as_ref(), Par::Seq, MemStack::new(&mut []));
/// assert_eq!(out, mat![[0.0], [6.0]]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct WithAdjoint<T> {
    matrix: DeviceCsr<T>,
    adjoint: DeviceCsr<T>,
}

impl<T: Scalar> WithAdjoint<T> {
    /// Shares the storage of `matrix`, and computes its [`adjoint`](DeviceCsr::adjoint).
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn new(matrix: &DeviceCsr<T>) -> Result<Self> {
        Ok(Self { matrix: matrix.clone(), adjoint: matrix.adjoint()? })
    }
}

impl<T: Scalar + ComplexField> LinOp<T> for WithAdjoint<T> {
    lin_op_methods!(matrix);
}

impl<T: Scalar + ComplexField> BiLinOp<T> for WithAdjoint<T> {
    fn transpose_apply_scratch(&self, _: usize, _: Par) -> StackReq {
        StackReq::EMPTY
    }

    #[track_caller]
    fn transpose_apply(&self, out: MatMut<'_, T>, rhs: MatRef<'_, T>, _: Par, _: &mut MemStack) {
        or_panic(apply(&self.adjoint, Conj::Yes, out, rhs));
    }

    #[track_caller]
    fn adjoint_apply(&self, out: MatMut<'_, T>, rhs: MatRef<'_, T>, _: Par, _: &mut MemStack) {
        or_panic(apply(&self.adjoint, Conj::No, out, rhs));
    }
}

impl<T: Scalar> fmt::Debug for WithAdjoint<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.matrix.pattern.describe("WithAdjoint", f)
    }
}
