//! Advice on formats.

use std::fmt;

use super::block_estimate::BlockEstimates;
use crate::error::Result;
use crate::formats::{BlockShape, DeviceCsr, HybWidth, Offsets};
use crate::runtime::Stream;
use crate::scalar::Scalar;

/// What a matrix looks like, and what each format would cost. See [`DeviceCsr::analyze`].
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Analysis {
    /// The rows and columns.
    pub shape: (usize, usize),
    /// The stored entries.
    pub nnz: usize,
    /// The bytes in CSR.
    pub csr_bytes: usize,
    /// How long the rows are.
    pub row_lengths: RowLengths,
    /// Every candidate block shape. The first is the choice of [`DeviceCsr::to_gebsr`], and the
    /// others follow from the fewest bytes to the most.
    pub blocks: Vec<BlockAdvice>,
    /// The widths [`HybWidth::Auto`], [`HybWidth::Mean`] and [`HybWidth::Max`], in that order.
    pub hyb: Vec<HybAdvice>,
}

/// The entries per row. All are 0 for a matrix with no rows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RowLengths {
    /// The shortest.
    pub min: usize,
    /// The middle one, or the shorter of the two.
    pub median: usize,
    /// The mean.
    pub mean: f64,
    /// The longest.
    pub max: usize,
    /// How many rows have no entry.
    pub empty_rows: usize,
}

/// A matrix in blocks of one shape.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct BlockAdvice {
    /// The shape.
    pub block: BlockShape,
    /// The blocks.
    pub nnzb: usize,
    /// The share of their elements that are entries; 1 if there are none.
    pub fill: f64,
    /// The bytes in GEBSR, as [`DeviceGebsr::bytes`](crate::DeviceGebsr::bytes) counts them.
    pub bytes: u128,
    /// Whether these figures were counted, and not estimated from a sample.
    pub is_exact: bool,
}

/// A matrix in HYB of one width.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct HybAdvice {
    /// The rule that gives the width.
    pub rule: HybWidth,
    /// The ELL slots of each row.
    pub width: usize,
    /// The entries left for COO.
    pub coo_nnz: usize,
    /// The share of the ELL slots that are entries; 1 if there are none.
    pub fill: f64,
    /// The bytes in HYB, as [`DeviceHyb::bytes`](crate::DeviceHyb::bytes) counts them.
    pub bytes: u128,
}

impl<T: Scalar> DeviceCsr<T> {
    /// Row statistics, and the fill and size of the candidate block shapes and HYB widths. Nothing
    /// is converted.
    ///
    /// ```
    /// use gpusparse::{BlockShape, DeviceCsr};
    ///
    /// let analysis = DeviceCsr::from(sprs::CsMat::<f64>::eye(100)).analyze()?;
    /// assert_eq!(analysis.blocks[0].block, BlockShape::new(1, 1));
    /// println!("{analysis}");
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::OutOfMemory`](crate::Error::OutOfMemory).
    pub fn analyze(&self) -> Result<Analysis> {
        let stream = self.begin("analyze")?;
        let rules = [HybWidth::Auto, HybWidth::Mean, HybWidth::Max];
        Ok(Analysis {
            shape: self.shape(),
            nnz: self.nnz(),
            csr_bytes: self.bytes(),
            row_lengths: self.row_lengths(stream)?,
            blocks: self.block_advice(stream)?,
            hyb: rules
                .into_iter()
                .map(|rule| self.hyb_advice(stream, rule))
                .collect::<Result<_>>()?,
        })
    }

    fn row_lengths(&self, stream: Stream) -> Result<RowLengths> {
        let rows = self.pattern.rows();
        let kth = |k| self.pattern.kth_row_length(stream, k);
        let (shortest, last) = (kth(0)?, rows.saturating_sub(1));
        Ok(RowLengths {
            min: shortest.key as usize,
            median: kth(last / 2)?.key as usize,
            mean: self.nnz() as f64 / rows.max(1) as f64,
            max: kth(last)?.key as usize,
            empty_rows: if shortest.key == 0 { shortest.equal } else { 0 },
        })
    }

    fn block_advice(&self, stream: Stream) -> Result<Vec<BlockAdvice>> {
        let estimates = BlockEstimates::sample(stream, &self.pattern, size_of::<T>())?;
        let advice = |block: BlockShape, nnzb: usize, is_exact| BlockAdvice {
            block,
            nnzb,
            fill: fill(self.nnz(), nnzb as u128 * block.size() as u128),
            bytes: estimates.bytes(block, nnzb),
            is_exact,
        };
        let chosen = estimates.smallest()?;
        let others = estimates.ranked.iter().filter(|(block, _)| *block != chosen.block);
        let others = others
            .map(|&(block, nnzb)| advice(block, nnzb, estimates.are_exact || block.size() == 1));
        Ok([advice(chosen.block, chosen.len(), true)].into_iter().chain(others).collect())
    }

    fn hyb_advice(&self, stream: Stream, rule: HybWidth) -> Result<HybAdvice> {
        let width = self.resolve(stream, rule)?;
        let coo_nnz = self.pattern.tail_lengths(stream, width)?.total();
        let slots = self.pattern.rows() as u128 * width as u128;
        let tail_offsets = (self.pattern.rows() + 1) * Offsets::bytes_each(stream, coo_nnz);
        let rest = self.pattern.offsets.bytes() + tail_offsets + coo_nnz * Self::COO_ENTRY_BYTES;
        let bytes = slots * Self::ELL_SLOT_BYTES as u128 + rest as u128;
        Ok(HybAdvice { rule, width, coo_nnz, fill: fill(self.nnz() - coo_nnz, slots), bytes })
    }
}

fn fill(entries: usize, room: u128) -> f64 {
    if room == 0 { 1.0 } else { (entries as f64 / room as f64).min(1.0) }
}

/// How many block shapes the table shows.
const SHOWN_BLOCKS: usize = 5;

impl fmt::Display for Analysis {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let RowLengths { min, median, mean, max, empty_rows } = self.row_lengths;
        writeln!(f, "{} x {} with {} entries", self.shape.0, self.shape.1, self.nnz)?;
        writeln!(
            f,
            "row lengths: {min} to {max}, median {median}, mean {mean:.1}, {empty_rows} empty"
        )?;
        write!(f, "{:<24} {:>5} {:>14} {:>8}", "format", "fill", "bytes", "of CSR")?;
        let mut row = |format: String, fill: f64, bytes: u128, note: String| {
            let share = 100.0 * bytes as f64 / self.csr_bytes as f64;
            let line = format!("{format:<24} {fill:>5.2} {bytes:>14} {share:>7.0}%  {note}");
            write!(f, "\n{}", line.trim_end())
        };
        row("CSR".into(), 1.0, self.csr_bytes as u128, String::new())?;
        for (rank, advice) in self.blocks.iter().enumerate().take(SHOWN_BLOCKS) {
            let note = match (rank, advice.is_exact) {
                (0, _) => "chosen by to_gebsr()",
                (_, true) => "",
                (_, false) => "estimated",
            };
            row(format!("GEBSR {}", advice.block), advice.fill, advice.bytes, note.into())?;
        }
        self.hyb.iter().try_for_each(|&HybAdvice { rule, width, coo_nnz, fill, bytes }| {
            row(format!("HYB {rule:?}, width {width}"), fill, bytes, format!("{coo_nnz} in COO"))
        })
    }
}
