//! Between CSR and HYB.

use std::sync::Arc;

use crate::error::Result;
use crate::formats::{DeviceCsr, DeviceHyb, HybPattern, HybWidth, INDEX_BYTES, Offsets, Pattern};
use crate::kernels::convert::hyb::{
    self as kernel, EllTiling, Entries, HybShape, NewEntries, STAGED_SLOTS, TailRows,
};
use crate::kernels::primitives::{rows, scan};
use crate::primitives::{Divisor, TILE, even_part};
use crate::runtime::{Buffer, Launch, Stream};
use crate::scalar::Scalar;

/// The fewest rows of a patch. Short runs cost more to write than to read, so each direction gives
/// the longer ones to its output.
const ROWS_TO_ELL: usize = 64;
const ROWS_TO_CSR: usize = 16;

/// How groups share the entries of a HYB matrix that is in memory.
struct Plan<'a> {
    launch: Launch<'static>,
    tiling: EllTiling,
    shape: HybShape<'a>,
}

fn tiling_of(rows: usize, width: usize, fewest_rows: usize, moves_indices: bool) -> EllTiling {
    let rows = (TILE / width.max(1) / 32 * 32).max(fewest_rows).min(rows.max(1));
    let slots = even_part(width.max(1), (TILE / rows).min(STAGED_SLOTS / (rows | 1)));
    EllTiling {
        rows: Divisor::new(rows),
        slots: Divisor::new(slots),
        moves_indices: moves_indices.into(),
    }
}

impl<'a> Plan<'a> {
    fn new(
        stream: Stream,
        (offsets, width): (&'a Offsets, usize),
        (tail_offsets, tail_entries): (&'a Offsets, usize),
        tiling: EllTiling,
    ) -> Self {
        let (rows, tiles) = (offsets.len() - 1, tail_entries.div_ceil(TILE));
        // Only a matrix with no rows has room for a width that a kernel cannot count.
        let width = if rows == 0 { 0 } else { width };
        let patches_across = width.div_ceil(tiling.slots.value as usize);
        let groups = rows.div_ceil(tiling.rows.value as usize) * patches_across + tiles;
        let shape = HybShape {
            width,
            tail_entries,
            offsets: offsets.into(),
            tail_offsets: tail_offsets.into(),
            tail_share: (tiles << 32).div_ceil(groups.max(1)) as u64,
            rows,
            patches_across,
        };
        Self { launch: stream.groups(groups), tiling, shape }
    }

    fn of(stream: Stream, hyb: &'a HybPattern, fewest_rows: usize, moves_indices: bool) -> Self {
        let HybPattern { width, row_offsets, tail, .. } = hyb;
        let tiling = tiling_of(tail.rows(), *width, fewest_rows, moves_indices);
        Self::new(stream, (row_offsets, *width), (&tail.offsets, tail.entries()), tiling)
    }
}

fn entries<'a, T: Scalar>(indices: &'a Buffer<u32>, values: &'a Buffer<T>) -> Entries<'a, T> {
    Entries { indices: indices.into(), values: values.into() }
}

fn new_entries<'a, T: Scalar>(
    indices: &'a mut Buffer<u32>,
    values: &'a mut Buffer<T>,
) -> NewEntries<'a, T> {
    NewEntries { indices: indices.into(), values: values.into() }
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

        let tiling = tiling_of(csr.rows(), width, ROWS_TO_ELL, true);
        let moving =
            stream.expected(kernel::instance::<T>(), &tiling, csr.entries().max(ell_cols.len()));
        stream.preload([rows::instance(), scan::instance(), moving])?;

        let mut tails = csr.tail_lengths(stream, width)?;
        let (tail_offsets, tail_entries) = (Arc::new(tails.offsets()?), tails.total());
        // SAFETY: nothing reads the indices before the kernel below has written them.
        let mut tail = unsafe {
            Pattern::new(csr.shape, tail_offsets.clone(), Buffer::new(stream, tail_entries)?)
        };
        let mut coo_rows = Buffer::new(stream, tail_entries)?;
        let mut coo_values = Buffer::new(stream, tail_entries)?;
        let tile_rows = (tail_entries > 0).then(|| tail.tile_rows(stream)).transpose()?;

        let Plan { launch, tiling, shape } =
            Plan::new(stream, (&csr.offsets, width), (&tail_offsets, tail_entries), tiling);
        let (of_tiles, found) = (tile_rows.as_deref().into(), coo_rows.view_mut());
        let rows = TailRows { of_tiles, found, ..TailRows::default() };
        let from = entries(&csr.indices, &self.values);
        let ell = new_entries(&mut ell_cols, &mut ell_values);
        let coo = new_entries(&mut tail.indices, &mut coo_values);
        // SAFETY: ELL has `width` slots per row, and the tail has the rest of each row.
        unsafe { kernel::csr_to_hyb(launch, from, tiling, shape, ell, coo, rows) }?;

        let (entries, row_offsets) = (csr.entries(), csr.offsets.clone());
        Ok(DeviceHyb {
            pattern: HybPattern { width, entries, row_offsets, ell_cols, coo_rows, tail }.into(),
            ell_values: ell_values.into(),
            coo_values: coo_values.into(),
            source: Arc::downgrade(&self.pattern),
        })
    }

    pub(crate) fn resolve(&self, stream: Stream, width: HybWidth) -> Result<usize> {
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

    pub(crate) const ELL_SLOT_BYTES: usize = INDEX_BYTES + size_of::<T>();
    pub(super) const COO_ENTRY_BYTES: usize = 2 * INDEX_BYTES + size_of::<T>();
}

impl<T: Scalar> DeviceHyb<T> {
    /// Takes one value for each entry, in CSR order.
    pub(super) fn split_values(&mut self, stream: Stream, values: &Buffer<T>) -> Result<()> {
        assert_eq!(values.len(), self.nnz());
        let Plan { launch, tiling, shape } = Plan::of(stream, &self.pattern, ROWS_TO_ELL, false);
        let rows = TailRows { known: self.pattern.coo_rows.view(), ..TailRows::default() };
        let from = Entries { values: values.into(), ..Entries::default() };
        Buffer::change(&mut self.ell_values, stream, false, |ell| {
            Buffer::change(&mut self.coo_values, stream, false, |coo| {
                let [ell, coo] =
                    [ell, coo].map(|it| NewEntries { values: it.into(), ..NewEntries::default() });
                // SAFETY: the plan and the arrays are this pattern's.
                unsafe { kernel::csr_to_hyb(launch, from, tiling, shape, ell, coo, rows) }
            })
        })
    }

    /// Converts to CSR, without the padding.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn to_csr(&self) -> Result<DeviceCsr<T>> {
        let stream = self.begin("to_csr")?;
        let HybPattern { row_offsets, ell_cols, coo_rows, tail, .. } = &*self.pattern;
        let mut values = Buffer::new(stream, self.nnz())?;
        let mut indices = Buffer::new(stream, self.nnz())?;

        let Plan { launch, tiling, shape } = Plan::of(stream, &self.pattern, ROWS_TO_CSR, true);
        let (ell, coo) =
            (entries(ell_cols, &self.ell_values), entries(&tail.indices, &self.coo_values));
        let csr = new_entries(&mut indices, &mut values);
        // SAFETY: the row offsets count each row's entries in both parts, which are in order.
        unsafe {
            kernel::hyb_to_csr(launch, ell, coo, coo_rows, tiling, shape, csr)?;
            Ok(DeviceCsr::new(Pattern::new(self.shape(), row_offsets.clone(), indices), values))
        }
    }
}
