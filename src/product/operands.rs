//! The dense side of `y = alpha * A * x + beta * y`, which every format shares.

use std::ops::Range;

use crate::dense::Map;
use crate::error::Result;
use crate::formats::Shape;
use crate::kernels::primitives::arithmetic::Update;
use crate::kernels::product::dense_rows::GROUP_COLS;
use crate::kernels::product::operands::Operands;
use crate::runtime::{Batch, Buffer, Launch, Stream, View, ViewMut};
use crate::scalar::Scalar;

/// A product may always take this much scratch. Beyond, it takes no more than its matrix has.
const FREE_SCRATCH_BYTES: usize = 16 << 20;
/// Ranges of so many columns keep every row of the operands aligned.
const ALIGNED_COLS: usize = 8;

/// Operands whose sizes fit a matrix of `shape`. Both are row-major with `cols` columns.
pub(crate) struct Product<'a, T: Scalar> {
    pub(crate) stream: Stream,
    /// Every launch that changes `y` is held here.
    pub(crate) batch: &'a Batch,
    pub(crate) shape: Shape,
    pub(crate) cols: usize,
    pub(crate) alpha: T,
    pub(crate) x: View<'a, T>,
    pub(crate) beta: T,
    pub(crate) y: ViewMut<'a, T>,
    pub(crate) step: Option<Step<'a, T>>,
}

/// Makes a square matrix's product with a vector `y = alpha * A * x + beta * z + gamma * x`.
#[derive(Clone, Copy)]
pub(crate) struct Step<'a, T: Scalar> {
    pub(crate) z: View<'a, T>,
    pub(crate) gamma: T::Real,
}

/// A format's part of a product in `T`. It stores `T` or `T::Single`.
pub(crate) trait Multiply<T: Scalar> {
    fn multiply(&self, product: &mut Product<'_, T>) -> Result<()>;
}

impl<'a, T: Scalar> Product<'a, T> {
    pub(crate) fn update(&self) -> Update<T> {
        Update { alpha: self.alpha, beta: self.beta }
    }

    pub(crate) fn groups(&self, groups: usize) -> Launch<'a> {
        self.stream.groups(groups).held_in(self.batch)
    }

    /// A launch in which each of `groups` has a twin for each further part of the `columns`.
    pub(crate) fn groups_across(&self, groups: usize, columns: &Range<usize>) -> Launch<'a> {
        self.groups(groups * columns.len().div_ceil(GROUP_COLS))
    }

    pub(crate) fn threads(&self, items: usize) -> Launch<'a> {
        self.stream.threads(items).held_in(self.batch)
    }

    pub(crate) fn operands(&mut self, columns: &Range<usize>) -> Operands<'_, T> {
        let from_first = |len: usize| columns.start.min(len)..len;
        let y_part = from_first(self.y.len());
        Operands {
            x: self.x.part(from_first(self.x.len())),
            y: self.y.reborrow().part(y_part),
            x_rows: self.shape.1,
            y_rows: self.shape.0,
            cols: columns.len(),
            x_stride: self.cols,
            y_stride: self.cols,
            only_adds: self.beta.is_one() && self.step.is_none(),
            z: self.step.map(|step| step.z).unwrap_or_default(),
            gamma: self.step.map_or(T::real(0.0), |step| step.gamma),
        }
    }

    /// How many columns to take at a time, where each needs so many `sums` of scratch.
    pub(crate) fn cols_at_once(&self, sums: usize, matrix_bytes: usize) -> usize {
        let fitting = matrix_bytes.max(FREE_SCRATCH_BYTES).checked_div(sums * size_of::<T>());
        let fitting = fitting.map_or(self.cols, |cols| (cols / ALIGNED_COLS).max(1) * ALIGNED_COLS);
        fitting.min(self.cols)
    }

    pub(crate) fn column_ranges(
        &self,
        at_once: usize,
    ) -> impl Iterator<Item = Range<usize>> + use<T> {
        let cols = self.cols;
        (0..cols).step_by(at_once).map(move |first| first..cols.min(first + at_once))
    }

    /// `y = alpha * sums + beta * y`. `sums` may be null where alpha is 0.
    pub(crate) fn finish_with(&mut self, sums: View<'_, T>) -> Result<()> {
        let mut beta = self.beta;
        if let Some(Step { z, gamma }) = self.step {
            self.map(Map::axpby(T::from(gamma), self.x, beta), z)?;
            beta = T::one();
        }
        self.map(Map::axpby(self.alpha, sums, beta), View::default())
    }

    /// Writes the image of `source` to `y`. A null one stands for `y`.
    fn map(&mut self, map: Map<'_, T>, source: View<'_, T>) -> Result<()> {
        let launch = self.stream.tiles(self.y.len()).held_in(self.batch);
        // SAFETY: the launch covers `y`.
        unsafe { map.launch(launch, source, self.y.reborrow()) }
    }

    /// The product with the sum of `parts`. Alpha and beta meet only the whole sum, since a scaled
    /// part could overflow, or swallow `y`, where the whole does not.
    pub(crate) fn add_parts(&mut self, parts: &[&dyn Multiply<T>]) -> Result<()> {
        let Self { stream, batch, shape, cols, x, .. } = *self;
        let add_up = |y: ViewMut<'_, T>| {
            let mut sum = Product {
                stream,
                batch,
                shape,
                cols,
                alpha: T::one(),
                x,
                beta: T::zero(),
                y,
                step: None,
            };
            parts.iter().try_for_each(|part| part.multiply(&mut sum).map(|()| sum.beta = T::one()))
        };
        if self.alpha.is_one() && self.beta.is_zero() && self.step.is_none() {
            return add_up(self.y.reborrow());
        }
        let mut sums = Buffer::new(stream, self.y.len())?;
        add_up(sums.view_mut())?;
        self.finish_with(sums.view())
    }
}
