//! Between CSR and HYB.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::primitives::{TILE, even_part};
use crate::formats::{Divisor, HybPattern, INDEX_BYTES, Offsets, Pattern};
use crate::runtime::{Buffer, Launch, Scratch, Stream, by_value, kernels};
use crate::{DeviceCsr, DeviceGebsr, DeviceHyb, HybWidth, Result, Scalar};

kernels! {
    HYB;
    fn csr_to_ell<T: Pod>(
        offsets: &Offsets, csr: Source<'_, T>, tiling: EllTiling, shape: EllShape, ell: Target<'_, T>,
    );
    fn ell_to_csr<T: Pod>(
        offsets: &Offsets, ell: Source<'_, T>, tiling: EllTiling, shape: EllShape, csr: Target<'_, T>,
    );
    fn csr_to_tail<T: Pod>(
        offsets: &Offsets, csr: Source<'_, T>, tiling: EllTiling, tail_offsets: &Offsets,
        tail_rows: &Buffer<i32>, tail_entries: usize, tail: Target<'_, T>,
    );
    fn tail_to_csr<T: Pod>(
        offsets: &Offsets, tail: Source<'_, T>, tiling: EllTiling, tail_offsets: &Offsets,
        tail_rows: &Buffer<i32>, tail_entries: usize, csr: Target<'_, T>,
    );
}

/// `Entries` of `kernels/hyb.hip`: indices, unless only values move, and values.
type Source<'a, T> = (Option<&'a Buffer<i32>>, &'a Buffer<T>);
type Target<'a, T> = (Option<&'a mut Buffer<i32>>, &'a mut Buffer<T>);

/// `EllTiling` of `kernels/hyb.hip`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct EllTiling {
    rows: Divisor,
    slots: Divisor,
    moves_indices: u32,
}

/// `EllShape` of `kernels/hyb.hip`.
#[derive(Clone, Copy)]
#[repr(C)]
struct EllShape {
    width: usize,
    rows: u32,
    patches_across: u32,
}

by_value!(EllTiling, EllShape);

/// `Staged::CAPACITY`.
const STAGED: usize = TILE + TILE / 16;
/// The fewest rows of a patch. Short runs cost more to write than to read, so each direction gives
/// the longer ones to its output.
const ROWS_TO_ELL: usize = 64;
const ROWS_TO_CSR: usize = 16;

/// How groups share the entries of a HYB matrix that is in memory.
struct Patches {
    tiling: EllTiling,
    shape: EllShape,
    count: usize,
    elements: usize,
    is_narrow: bool,
}

impl Patches {
    fn new(
        offsets: &Offsets,
        [rows, width, tail]: [usize; 3],
        fewest_rows: usize,
        moves_indices: bool,
    ) -> Self {
        let patch_rows = (TILE / width.max(1) / 32 * 32).max(fewest_rows).min(rows.max(1));
        let slots = even_part(width.max(1), (TILE / patch_rows).min(STAGED / (patch_rows | 1)));
        let (across, elements) = (width.div_ceil(slots), rows * width + tail);
        Self {
            tiling: EllTiling {
                rows: Divisor::new(patch_rows),
                slots: Divisor::new(slots),
                moves_indices: moves_indices.into(),
            },
            shape: EllShape { width, rows: rows as u32, patches_across: across as u32 },
            count: rows.div_ceil(patch_rows) * across,
            elements,
            is_narrow: offsets.is_narrow() && i32::try_from(elements + TILE).is_ok(),
        }
    }

    fn specialise(&self, launch: Launch) -> Launch {
        launch.specialised(self.elements, &self.tiling, self.is_narrow)
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// Converts to HYB. `width` is a number or a [`HybWidth`].
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory). Every row takes `width` slots, so
    /// [`HybWidth::Max`] needs much memory for a matrix with one long row.
    pub fn to_hyb(&self, width: impl Into<HybWidth>) -> Result<DeviceHyb<T>> {
        let stream = self.begin("to_hyb")?;
        let (csr, width) = (&*self.pattern, self.resolve(stream, width.into())?);
        let mut ell_values = Buffer::grid(stream, csr.rows(), width)?;
        let mut ell_cols = Buffer::grid(stream, csr.rows(), width)?;

        let tails = csr.tail_lengths(stream, width)?;
        let mut tail = Pattern::new(csr.shape, tails.offsets()?, Buffer::new(stream, tails.total)?);
        let coo_rows = tail.entry_rows(stream)?;
        let mut coo_values = Buffer::new(stream, tails.total)?;

        let ell = (Some(&mut ell_cols), &mut ell_values);
        let coo = (Some(&mut tail.indices), &mut coo_values);
        self.split(stream, width, ell, &tail.offsets, &coo_rows, coo)?;

        let (entries, row_offsets, shares) =
            (csr.entries(), csr.offsets.clone(), Scratch::default());
        Ok(DeviceHyb {
            pattern: HybPattern { width, entries, row_offsets, ell_cols, coo_rows, tail, shares }
                .into(),
            ell_values: ell_values.into(),
            coo_values: coo_values.into(),
            source: Arc::downgrade(&self.pattern),
        })
    }

    pub(super) fn resolve(&self, stream: Stream, width: HybWidth) -> Result<usize> {
        let rows = self.pattern.rows();
        let longer_rows = match width {
            HybWidth::Fixed(width) => return Ok(width),
            _ if self.nnz() == 0 => return Ok(0),
            HybWidth::Mean => return Ok(self.nnz().div_ceil(rows)),
            HybWidth::Max => 0,
            // One more slot in every row pays while it takes more bytes out of COO than it adds.
            HybWidth::Auto => rows * Self::ELL_SLOT_BYTES / Self::COO_ENTRY_BYTES,
        };
        Ok(self.pattern.kth_row_length(stream, rows - 1 - longer_rows)?.key as usize)
    }

    pub(super) const ELL_SLOT_BYTES: usize = INDEX_BYTES + size_of::<T>();
    pub(super) const COO_ENTRY_BYTES: usize = 2 * INDEX_BYTES + size_of::<T>();

    /// Moves the entries to an ELL part of `width` and to a tail that was counted for it.
    pub(super) fn split(
        &self,
        stream: Stream,
        width: usize,
        ell: Target<'_, T>,
        tail_offsets: &Offsets,
        tail_rows: &Buffer<i32>,
        tail: Target<'_, T>,
    ) -> Result<()> {
        let (offsets, len) = (&*self.pattern.offsets, tail_rows.len());
        let csr = (ell.0.is_some().then_some(&self.pattern.indices), &*self.values);
        let patches =
            Patches::new(offsets, [self.pattern.rows(), width, len], ROWS_TO_ELL, csr.0.is_some());
        let Patches { tiling, shape, count, .. } = patches;
        // SAFETY: ELL has `width` slots per row, and the tail has the rest of each row.
        unsafe {
            csr_to_ell(patches.specialise(stream.groups(count)), offsets, csr, tiling, shape, ell)?;
            let launch = patches.specialise(stream.tiles(len));
            csr_to_tail(launch, offsets, csr, tiling, tail_offsets, tail_rows, len, tail)
        }
    }
}

impl<T: Scalar> DeviceHyb<T> {
    /// Converts to CSR, without the padding.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        let stream = self.begin("to_csr")?;
        let HybPattern { width, entries, row_offsets, ell_cols, coo_rows, tail, .. } =
            &*self.pattern;
        let mut values = Buffer::new(stream, *entries)?;
        let mut indices = Buffer::new(stream, *entries)?;

        let ell = (Some(ell_cols), &*self.ell_values);
        let (coo, len) = ((Some(&tail.indices), &*self.coo_values), tail.entries());
        let patches = Patches::new(row_offsets, [tail.rows(), *width, len], ROWS_TO_CSR, true);
        let Patches { tiling, shape, count, .. } = patches;
        // SAFETY: the row offsets count each row's entries in both parts.
        unsafe {
            let launch = patches.specialise(stream.groups(count));
            ell_to_csr(launch, row_offsets, ell, tiling, shape, (Some(&mut indices), &mut values))?;
            let (launch, csr) =
                (patches.specialise(stream.tiles(len)), (Some(&mut indices), &mut values));
            tail_to_csr(launch, row_offsets, coo, tiling, &tail.offsets, coo_rows, len, csr)?;
        }
        Ok(DeviceCsr::new(Pattern::new(self.shape(), row_offsets.clone(), indices), values))
    }
}

macro_rules! to_hyb_through_csr {
    ($($matrix:ident),*) => {$(
        impl<T: Scalar> $matrix<T> {
            /// [`DeviceCsr::to_hyb`] of the entries of [`to_csr`](Self::to_csr).
            ///
            /// # Errors
            /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
            pub fn to_hyb(&self, width: impl Into<HybWidth>) -> Result<DeviceHyb<T>> {
                self.to_csr()?.to_hyb(width)
            }
        }
    )*};
}

to_hyb_through_csr!(DeviceGebsr, DeviceHyb);
