//! The vectors that a matrix nearly annihilates, which every level must be able to hold.

use std::sync::Arc;

use super::aggregates::Aggregates;
use super::strength::Strength;
use crate::convert::BlockEstimates;
use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceMatrix, DeviceVector, check_shape};
use crate::kernels::precondition::multigrid::modes::{self as kernel, GROUP_AGGREGATES};
use crate::ranks::{Part, Ranks};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

/// A shell has six unknowns to a node. Larger blocks are dense parts of the matrix, and no nodes.
const LARGEST_GUESSED_NODE: usize = 6;
/// The most unknowns of a node, and the most modes. Coarse levels grow with the square of these.
const MOST: usize = 32;

/// The near-null modes of a matrix, for a [`Multigrid`](super::Multigrid): the vectors that cost
/// no energy where nothing is constrained.
///
/// Each node has `node_size` consecutive unknowns. For an elastic solid, the rigid-body modes about
/// halve the iterations, and for a thin one they gain far more.
///
/// ```
/// use gpusparse::DeviceMatrix;
/// use gpusparse::precondition::Modes;
///
/// let coordinates = DeviceMatrix::upload((2, 2), &[0.0, 0.0, 3.0, 4.0])?;
/// let modes = Modes::rigid_body(&coordinates)?;
/// let rotation = modes.vectors().unwrap().column(2)?;
/// assert_eq!(rotation.to_vec()?, [0.0, 0.0, -4.0, 3.0]);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Modes<T: Scalar> {
    node_size: usize,
    vectors: Option<DeviceMatrix<T>>,
    /// Those of a rigid body's nodes.
    coordinates: Option<DeviceMatrix<T>>,
}

impl<T: Scalar> Modes<T> {
    /// A constant for each of a node's unknowns: a uniform temperature, or the translations.
    ///
    /// # Errors
    /// [`Error::InvalidModes`] unless the size is from 1 to 32.
    pub fn constants(node_size: usize) -> Result<Self> {
        check_count("unknowns to a node", node_size)?;
        Ok(Self { node_size, vectors: None, coordinates: None })
    }

    /// The columns of `vectors`, which has a row for each unknown.
    ///
    /// # Errors
    /// [`Error::InvalidModes`] unless the size and the columns are from 1 to 32, and all is finite.
    pub fn new(node_size: usize, vectors: &DeviceMatrix<T>) -> Result<Self> {
        check_count("modes", vectors.shape().1)?;
        let largest: f64 = vectors.elements().norm_inf()?.into();
        if !largest.is_finite() {
            return Err(Error::InvalidModes { cause: format!("they hold {largest}") });
        }
        Ok(Self { vectors: Some(vectors.clone()), ..Self::constants(node_size)? })
    }

    /// The translations and rotations of a body whose nodes are the rows of `coordinates`. Each
    /// node's unknowns are its displacements along those 2 or 3 axes.
    ///
    /// # Errors
    /// [`Error::InvalidModes`] for other dimensions or a coordinate that is not finite, and
    /// [`Error::OutOfMemory`].
    pub fn rigid_body(coordinates: &DeviceMatrix<T>) -> Result<Self> {
        Self::turning_alike(Ranks::default(), coordinates)
    }

    /// The rotations of all ranks are about the first node of any. About a point far away, they
    /// would be translations but for rounding.
    fn turning_alike(ranks: Ranks, coordinates: &DeviceMatrix<T>) -> Result<Self> {
        let (stream, dimensions) = (coordinates.elements.begin("rigid_body")?, coordinates.shape.1);
        if !(2..=3).contains(&dimensions) {
            let cause = format!("coordinates need 2 or 3 columns, but have {dimensions}");
            return Err(Error::InvalidModes { cause });
        }
        let (given, count) = (&coordinates.elements.values, dimensions * (dimensions + 1) / 2);
        let shape = (given.len(), count);
        check_shape("matrix", shape)?;
        let firsts =
            ranks.concatenate(&coordinates.elements.range(..given.len().min(dimensions))?)?;
        let mut modes = Buffer::grid(stream, shape.0, count)?;
        // SAFETY: each coordinate has a row of modes, and if there is any, there is a first node.
        unsafe {
            kernel::move_rigidly(
                stream.tiles(shape.0),
                given,
                &firsts.values,
                shape.0,
                dimensions,
                count,
                &mut modes,
            )
        }?;
        let modes =
            Self::new(dimensions, &DeviceMatrix::from_elements(shape, DeviceVector::new(modes))?)?;
        Ok(Self { coordinates: Some(coordinates.clone()), ..modes })
    }

    /// How many unknowns a node has.
    pub fn node_size(&self) -> usize {
        self.node_size
    }

    /// The modes as columns, unless they are the constants.
    pub fn vectors(&self) -> Option<&DeviceMatrix<T>> {
        self.vectors.as_ref()
    }

    /// Constants, on the nodes that the matrix's blocks suggest.
    pub(super) fn guess(stream: Stream, a: &Part<T>) -> Result<Self> {
        let size = BlockEstimates::glance(stream, &a.own()?.pattern, size_of::<T>())?
            .node_size(LARGEST_GUESSED_NODE);
        let own = (a.rows() > 0).then_some(if a.rows().is_multiple_of(size) { size } else { 1 });
        let mut sizes = a.ranks().gather(own.as_slice())?;
        sizes.dedup();
        Self::constants(if let [agreed] = sizes[..] { agreed } else { 1 })
    }

    /// These modes, made to continue each other from rank to rank.
    pub(super) fn shared_among(&self, ranks: Ranks) -> Result<Self> {
        let coordinates = self.coordinates.as_ref().filter(|_| !ranks.is_alone());
        coordinates.map_or(Ok(self.clone()), |coordinates| Self::turning_alike(ranks, coordinates))
    }

    /// Those of the whole matrix, on every rank.
    pub(super) fn whole(&self, ranks: Ranks) -> Result<Self> {
        let whole = |part: &DeviceMatrix<T>| {
            let elements = ranks.concatenate(&part.elements)?;
            DeviceMatrix::from_elements((elements.len() / self.count(), self.count()), elements)
        };
        Ok(Self { vectors: self.vectors.as_ref().map(whole).transpose()?, ..self.clone() })
    }

    pub(crate) fn check_fit(&self, part: &Part<T>) -> Result<()> {
        let (a, kind) = (
            &part.csr,
            [self.node_size, self.count(), self.vectors.iter().chain(&self.coordinates).count()],
        );
        if part.ranks().gather(&[kind])?[0] != kind {
            return Err(Error::InvalidModes {
                cause: "they are of another kind than on rank 0".into(),
            });
        }
        let (rows, size) = (a.shape().0, self.node_size);
        if !rows.is_multiple_of(size) {
            let cause = format!("nodes of {size} unknowns do not divide the {rows} rows");
            return Err(Error::InvalidModes { cause });
        }
        self.vectors.iter().try_for_each(|vectors| {
            Error::check_size("the number of rows of the modes", rows, vectors.shape().0)?;
            a.device().check_same(vectors.device())
        })
    }

    pub(super) fn count(&self) -> usize {
        self.vectors.as_ref().map_or(self.node_size, |vectors| vectors.shape().1)
    }

    /// That of the entries of `a`, if smoothing may go by it. Leaving out weak links keeps only one
    /// constant as smooth as it was.
    pub(super) fn strength_in<'a>(
        &self,
        stream: Stream,
        a: &'a DeviceCsr<T>,
    ) -> Result<Option<Strength<'a, T>>> {
        let is_one_constant = self.node_size == 1 && self.vectors.is_none();
        is_one_constant.then(|| Strength::of(stream, a)).transpose()
    }

    /// The tentative prolongator, and the coarse modes of which it makes these.
    pub(super) fn fit(&self, stream: Stream, to: &Aggregates) -> Result<(DeviceCsr<T>, Self)> {
        let count = self.count();
        let pattern = Arc::new(to.pattern(count, self.vectors.is_some())?);
        let Some(vectors) = &self.vectors else {
            return Ok((DeviceCsr::ones(stream, pattern)?, self.clone()));
        };
        let run = self.node_size * count;
        let values = to.members.gather_runs(stream, run, &vectors.elements.values)?;
        let mut transposed = DeviceCsr::new(pattern, values).transpose()?;
        let shape = (transposed.shape().0, count);
        let mut coarse = Buffer::zeros(stream, shape.0 * count)?;
        let launch = stream.groups(to.count().div_ceil(GROUP_AGGREGATES));
        // SAFETY: each aggregate has `count` rows with the same columns, and as many coarse rows.
        Buffer::change(&mut transposed.values, stream, true, |values| unsafe {
            kernel::orthogonalise(launch, &transposed.pattern, count, values, &mut coarse)
        })?;
        let vectors = Some(DeviceMatrix::from_elements(shape, DeviceVector::new(coarse))?);
        Ok((transposed.transpose()?, Self { node_size: count, vectors, coordinates: None }))
    }
}

fn check_count(what: &str, count: usize) -> Result<()> {
    if (1..=MOST).contains(&count) {
        return Ok(());
    }
    Err(Error::InvalidModes { cause: format!("there may be 1 to {MOST} {what}, but are {count}") })
}
