//! Between CSR and HYB.

use std::sync::Arc;

use bytemuck::{Pod, Zeroable};

use super::primitives::{TILE, even_part};
use crate::formats::{Divisor, HybPattern, INDEX_BYTES, Offsets, OffsetsView, Pattern};
use crate::runtime::{Address, Argument, Buffer, Launch, Scratch, Stream, by_value, kernels};
use crate::{DeviceCsr, DeviceGebsr, DeviceHyb, HybWidth, Result, Scalar};

kernels! {
    HYB;
    fn csr_to_hyb<T: Pod>(
        csr: Source<'_, T>, tiling: EllTiling, hyb: HybShape, ell: Target<'_, T>,
        tail: Target<'_, T>, tail_rows: TailRows,
    );
    fn hyb_to_csr<T: Pod>(
        ell: Source<'_, T>, tail: Source<'_, T>, tail_rows: &Buffer<i32>, tiling: EllTiling, hyb: HybShape,
        csr: Target<'_, T>,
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

/// `HybShape` of `kernels/hyb.hip`.
#[repr(C)]
struct HybShape {
    width: usize,
    tail_entries: usize,
    offsets: OffsetsView,
    tail_offsets: OffsetsView,
    tail_share: u64,
    rows: u32,
    patches_across: u32,
}

/// `TailRows` of `kernels/hyb.hip`.
#[derive(Default)]
#[repr(C)]
struct TailRows {
    of_tiles: Address,
    found: Address,
    known: Address,
}

by_value!(EllTiling, HybShape, TailRows);

/// `Staged::CAPACITY`.
const STAGED: usize = TILE + TILE / 16;
/// The fewest rows of a patch. Short runs cost more to write than to read, so each direction gives
/// the longer ones to its output.
const ROWS_TO_ELL: usize = 64;
const ROWS_TO_CSR: usize = 16;

/// How groups share the entries of a HYB matrix that is in memory.
struct Plan {
    launch: Launch,
    tiling: EllTiling,
    shape: HybShape,
}

impl Plan {
    fn new(
        stream: Stream,
        offsets: &Offsets,
        width: usize,
        tail: &Pattern,
        fewest_rows: usize,
        moves_indices: bool,
    ) -> Result<Self> {
        let (rows, tail_entries) = (tail.rows(), tail.entries());
        let patch_rows = (TILE / width.max(1) / 32 * 32).max(fewest_rows).min(rows.max(1));
        let slots = even_part(width.max(1), (TILE / patch_rows).min(STAGED / (patch_rows | 1)));
        let (across, tiles) = (width.div_ceil(slots), tail_entries.div_ceil(TILE));
        let groups = rows.div_ceil(patch_rows) * across + tiles;
        let tiling = EllTiling {
            rows: Divisor::new(patch_rows),
            slots: Divisor::new(slots),
            moves_indices: moves_indices.into(),
        };
        let shape = HybShape {
            width,
            tail_entries,
            offsets: offsets.bind(stream)?,
            tail_offsets: tail.offsets.as_ref().bind(stream)?,
            tail_share: (tiles << 32).div_ceil(groups.max(1)) as u64,
            rows: rows as u32,
            patches_across: across as u32,
        };
        let elements = rows * width + tail_entries;
        let is_narrow = offsets.is_narrow() && i32::try_from(elements + TILE).is_ok();
        Ok(Self {
            launch: stream.groups(groups).specialised(elements, &tiling, is_narrow),
            tiling,
            shape,
        })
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
        let mut coo_rows = Buffer::<i32>::new(stream, tails.total)?;
        let mut coo_values = Buffer::new(stream, tails.total)?;

        let Plan { launch, tiling, shape } =
            Plan::new(stream, &csr.offsets, width, &tail, ROWS_TO_ELL, true)?;
        let mut rows = TailRows::default();
        if tails.total > 0 {
            (rows.of_tiles, rows.found) =
                (tail.tile_rows(stream)?.read(stream)?, coo_rows.write(stream)?);
        }
        let from = (Some(&csr.indices), &*self.values);
        let ell = (Some(&mut ell_cols), &mut ell_values);
        let coo = (Some(&mut tail.indices), &mut coo_values);
        // SAFETY: ELL has `width` slots per row, and the tail has the rest of each row.
        unsafe { csr_to_hyb(launch, from, tiling, shape, ell, coo, rows) }?;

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

    /// Moves the values to the two parts of `hyb`, which has this matrix's pattern.
    pub(super) fn split_values(
        &self,
        stream: Stream,
        hyb: &HybPattern,
        ell: &mut Buffer<T>,
        coo: &mut Buffer<T>,
    ) -> Result<()> {
        let Plan { launch, tiling, shape } =
            Plan::new(stream, &hyb.row_offsets, hyb.width, &hyb.tail, ROWS_TO_ELL, false)?;
        let rows = TailRows { known: hyb.coo_rows.read(stream)?, ..TailRows::default() };
        // SAFETY: the caller has compared the patterns, and the arrays are that pattern's.
        unsafe {
            csr_to_hyb(launch, (None, &*self.values), tiling, shape, (None, ell), (None, coo), rows)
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

        let Plan { launch, tiling, shape } =
            Plan::new(stream, row_offsets, *width, tail, ROWS_TO_CSR, true)?;
        let ell = (Some(ell_cols), &*self.ell_values);
        let coo = (Some(&tail.indices), &*self.coo_values);
        // SAFETY: the row offsets count each row's entries in both parts.
        unsafe {
            hyb_to_csr(launch, ell, coo, coo_rows, tiling, shape, (Some(&mut indices), &mut values))
        }?;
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
