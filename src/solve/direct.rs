//! faer's sparse LU on the host, as a preconditioner. A Krylov method then refines and checks it.

use faer::MatMut;
use faer::linalg::solvers::Solve;
use faer::sparse::linalg::LuError;
use faer::sparse::linalg::solvers::Lu;
use faer::sparse::{SparseRowMatRef, SymbolicSparseRowMatRef};
use faer::traits::ComplexField;
use num_complex::Complex64;

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::precondition::{LinearMap, check_lengths};
use crate::scalar::Scalar;

/// The factors are in double precision.
pub(super) fn factor<T: Scalar>(a: &DeviceCsr<T>) -> Result<Box<dyn LinearMap<T> + Send + Sync>> {
    Ok(match T::IS_COMPLEX {
        true => Box::new(HostLu::<Complex64>::of(a)?),
        false => Box::new(HostLu::<f64>::of(a)?),
    })
}

struct HostLu<D> {
    side: usize,
    lu: Lu<usize, D>,
}

fn converted<T: Scalar, U: Scalar>(value: T) -> U {
    let (re, im) = value.re_im();
    U::from_re_im(U::real(re.into()), U::real(im.into()))
}

impl<D: Scalar + ComplexField> HostLu<D> {
    fn of<T: Scalar>(a: &DeviceCsr<T>) -> Result<Self> {
        let (stream, side) = (a.begin("LU")?, a.shape().0);
        let offsets = a.pattern.offsets.to_vec_map(stream, |offset| offset)?;
        let indices = a.pattern.indices.to_vec_map(stream, |index| index as usize)?;
        let values: Vec<D> = a.values.to_vec_map(stream, converted)?;
        let pattern = SymbolicSparseRowMatRef::new_checked(side, side, &offsets, None, &indices);
        match SparseRowMatRef::new(pattern, &values).sp_lu() {
            Ok(lu) => Ok(Self { side, lu }),
            Err(LuError::SymbolicSingular { index }) => {
                Err(Error::BadPivot { operation: "LU", row: index, pivot: "0".into() })
            }
            // faer does not say how much it asked for.
            Err(LuError::Generic(_)) => {
                Err(Error::OutOfMemory { device: "host".into(), bytes: a.bytes() as u128 })
            }
        }
    }
}

impl<T: Scalar, D: Scalar + ComplexField> LinearMap<T> for HostLu<D> {
    fn shape(&self) -> Option<(usize, usize)> {
        Some((self.side, self.side))
    }

    fn apply(&self, x: &DeviceVector<T>, y: &mut DeviceVector<T>) -> Result<()> {
        check_lengths((self.side, self.side), x, y)?;
        let mut host: Vec<D> = x.values.to_vec_map(x.begin("LU")?, converted)?;
        self.lu.solve_in_place(MatMut::from_column_major_slice_mut(&mut host, self.side, 1));
        y.copy_from_slice(&host.into_iter().map(converted).collect::<Vec<T>>())
    }
}
