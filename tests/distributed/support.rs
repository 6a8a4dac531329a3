//! Whole matrices that every rank makes alike, and ways to share them out.

use std::ops::Range;

use fastrand::Rng;
use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedCsr, DistributedVector};
use gpusparse::{Error, Result, Scalar};
use sprs::{CsMat, TriMat};

use crate::World;

pub fn place(world: &World) -> (usize, usize) {
    (world.rank() as usize, world.size() as usize)
}

pub fn is_last(world: &World) -> bool {
    world.rank() + 1 == world.size()
}

#[derive(Clone, Copy, Debug)]
pub enum Sharing {
    Even,
    /// Later ranks have more.
    Growing,
    /// Every other rank has none, the first among them.
    WithGaps,
}

pub const SHARINGS: [Sharing; 3] = [Sharing::Even, Sharing::Growing, Sharing::WithGaps];

impl Sharing {
    pub fn own(self, world: &World, total: usize) -> Range<usize> {
        let (rank, size) = place(world);
        let weight = |ranks: usize| match self {
            Self::Growing => ranks * ranks,
            Self::WithGaps if size > 1 => ranks / 2,
            _ => ranks,
        };
        total * weight(rank) / weight(size)..total * weight(rank + 1) / weight(size)
    }

    pub fn upload<T: Scalar>(self, world: &World, whole: &CsMat<T>) -> Result<DistributedCsr<T>> {
        DistributedCsr::upload(world, &whole.slice_outer(self.own(world, whole.rows())).to_owned())
    }
}

pub fn number<T: Scalar>(re: f64, im: f64) -> T {
    T::from_re_im(T::real(re), T::real(im))
}

/// Small integers, whose sums are exact in any order.
pub fn integers<T: Scalar>(len: usize) -> Vec<T> {
    let mut rng = Rng::with_seed(len as u64);
    (0..len).map(|_| number(rng.i8(-8..9).into(), rng.i8(-8..9).into())).collect()
}

pub fn scattered<T: Scalar>(shape: (usize, usize), count: usize) -> TriMat<T> {
    let mut rng = Rng::with_seed(count as u64);
    let (rows, cols) = (0..count).map(|_| (rng.usize(..shape.0), rng.usize(..shape.1))).unzip();
    TriMat::from_triplets(shape, rows, cols, integers(count))
}

/// Five points on a grid. The coupling to the next point is `ahead`, and that back is `behind`.
pub fn grid<T: Scalar>(side: usize, diagonal: f64, [ahead, behind]: [T; 2]) -> CsMat<T> {
    let mut entries = TriMat::new((side * side, side * side));
    for at in 0..side * side {
        entries.add_triplet(at, at, number(diagonal, 0.0));
        let next = [(at % side + 1 < side, at + 1), (at / side + 1 < side, at + side)];
        for (_, next) in next.into_iter().filter(|it| it.0) {
            entries.add_triplet(at, next, ahead);
            entries.add_triplet(next, at, behind);
        }
    }
    entries.to_csr()
}

pub fn laplacian(side: usize) -> CsMat<f64> {
    grid(side, 4.0, [-1.0; 2])
}

pub fn product<T: Scalar>(a: &CsMat<T>, x: &[T]) -> Vec<T> {
    a.outer_iterator().map(|row| row.iter().map(|(col, &value)| value * x[col]).sum()).collect()
}

/// A right-hand side, and zeros for the solution.
pub fn sides<T: Scalar>(world: &World, a: &DistributedCsr<T>) -> Result<[DistributedVector<T>; 2]> {
    let b = DistributedVector::upload(world, &integers::<T>(a.shape().0)[a.own_rows()])?;
    Ok([b, DistributedVector::zeros(world, a.own_cols().len())?])
}

/// Against the right-hand side of [`sides`], on the host.
#[track_caller]
pub fn assert_solves<T: Scalar>(a: &CsMat<T>, x: &DistributedVector<T>) -> Result<()> {
    let Some(x) = x.gather(0)? else { return Ok(()) };
    let norm = |values: Vec<T>| values.iter().map(|it| it.modulus().into()).fold(0.0, f64::hypot);
    let b = integers::<T>(a.rows());
    let residual =
        norm(product(a, &x).into_iter().zip(&b).map(|(ax, &b)| ax - b).collect()) / norm(b);
    assert!(residual <= if size_of::<T::Real>() == 4 { 1.1e-5 } else { 1.1e-8 }, "{residual:e}");
    Ok(())
}

/// That every rank has an error of the `culprit` with these `words`, and that all can go on.
#[track_caller]
pub fn assert_fault<R>(
    world: &World,
    result: Result<R>,
    culprit: usize,
    words: &str,
) -> Result<()> {
    let Err(error) = result else { panic!("rank {} has no error with `{words}`", world.rank()) };
    assert!(error.to_string().contains(words), "{error}");
    assert!(
        world.size() == 1 || matches!(error, Error::OnRank { rank, .. } if rank == culprit),
        "{error}"
    );
    assert_eq!(DistributedVector::upload(world, &[1.0])?.len(), place(world).1);
    Ok(())
}
