//! The cases that find something out about a matrix.

use std::collections::HashSet;

use gpusparse::{Analysis, BlockShape, Scalar};
use rayon::prelude::*;

use super::{Measurement, Trial};
use crate::check;
use crate::cusparse::Outcome;
use crate::form::Form;

impl<T: Scalar> Trial<'_, T> {
    fn blocks_on_host(&self, block: BlockShape) -> usize {
        let host = &self.input.host;
        let in_block_row = |first: usize| {
            let rows = host.slice_outer(first..host.rows().min(first + block.rows()));
            let block_cols = rows.indices().iter().map(|&col| col as usize / block.cols());
            block_cols.collect::<HashSet<_>>().len()
        };
        (0..host.rows()).into_par_iter().step_by(block.rows()).map(in_block_row).sum()
    }

    pub fn count_blocks(&self, block: BlockShape) -> Outcome<Measurement> {
        let input = self.input;
        let measurement = self.making(
            input.pattern_bytes(),
            || input.csr.count_blocks(block),
            |_| (0, None),
            |&count| check::equal("number of blocks", count, self.blocks_on_host(block)),
        )?;
        // A search leaves a bit for each entry, and a sort copies the indices.
        let indices = size_of_val(input.host.indices());
        let sorts = measurement.memory.is_some_and(|memory| memory.scratch >= indices);
        Ok(measurement.by(Some(if sorts { "sorts" } else { "searches" })))
    }

    pub fn analyze(&self) -> Outcome<Measurement> {
        let input = self.input;
        // 1x1 blocks need no counting.
        let output = |analysis: &Analysis| {
            let is_csr = analysis.blocks[0].block == BlockShape::new(1, 1);
            (0, Some(if is_csr { "samples" } else { "counts" }))
        };
        let check = |analysis: &Analysis| {
            check::equal("longest row", analysis.row_lengths.max, input.longest_row())?;
            let chosen = analysis.blocks[0];
            check::equal("number of blocks", chosen.nnzb, self.blocks_on_host(chosen.block))
        };
        self.making(input.pattern_bytes(), || input.csr.analyze(), output, check)
    }

    /// It reports no route: every format searches each row, so their number matters more.
    pub fn diagonal(&self, form: Form) -> Outcome<Measurement> {
        let (host, a) = (&self.input.host, form.of(&self.input.csr)?);
        let len = host.rows().min(host.cols());
        let expected = |i| host.get(i, i).copied().unwrap_or(T::zero());
        self.making(
            a.floor_bytes(),
            || a.diagonal(),
            |_| (len * size_of::<T>(), None),
            |diagonal| check::elements(&diagonal.to_vec()?, len, expected),
        )
    }
}
