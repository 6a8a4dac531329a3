//! The host's side of `kernels/solve/pass.h`.

use std::mem::take;
use std::sync::Arc;

use bytemuck::Zeroable;

use super::system::System;
use crate::error::Result;
use crate::formats::DeviceVector;
use crate::kernels::solve::pass::{
    Control, JOURNAL_ITERATIONS, Pass, Progress, SCALAR_WORDS, Sums,
};
use crate::kernels::solve::passes::{self as kernel, GROUP_THREADS};
use crate::primitives::Stretches;
use crate::ranks::Ranks;
use crate::runtime::{Buffer, Launch, Stream, Variable, ViewMut};
use crate::scalar::Scalar;

pub(super) type Journal = [Progress; JOURNAL_ITERATIONS];

/// What a pass does besides its work on vectors.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Leaves {
    Nothing,
    Scalars,
    Sums,
    Both,
}

/// What goes from one pass to the next. Each pair has what was left last, and then room for the
/// next. After an even number of iterations, both are in the order in which they started.
pub(super) struct Passes {
    pub(super) stream: Stream,
    ranks: Ranks,
    scalars: [Buffer<u64>; 2],
    sums: [Buffer<Sums>; 2],
    stretches: usize,
    /// Whether the last sums lack those of the other ranks.
    are_partial: bool,
    pub(super) journal: Variable<Journal>,
    pub(super) is_done: Variable<u32>,
}

impl Passes {
    pub(super) fn new<T: Scalar>(
        System { stream, ranks, .. }: System<'_, T>,
        control: Control,
    ) -> Result<Self> {
        let (scalars, sums) =
            (|| Buffer::zeros(stream, SCALAR_WORDS), || Buffer::new(stream, most_groups(stream)));
        let mut scalars = [scalars()?, scalars()?];
        // SAFETY: the scalars have their room.
        unsafe { kernel::begin::<T>(stream.groups(1), control, &mut scalars[0]) }?;
        let (journal, is_done) = (Variable::zero(stream)?, Variable::zero(stream)?);
        Ok(Self {
            stream,
            ranks,
            are_partial: false,
            scalars,
            sums: [sums()?, sums()?],
            stretches: 0,
            journal,
            is_done,
        })
    }

    pub(super) fn stretches_of(&self, len: usize) -> Stretches {
        // A rank with no rows must still work out the scalars.
        Stretches::at_most(most_groups(self.stream), len.max(1))
    }

    /// The next pass, over vectors of `len` elements. One that has only scalars to work on takes 1.
    pub(super) fn next(
        &mut self,
        len: usize,
        leaves: Leaves,
    ) -> Result<(Launch<'static>, Pass<'_>)> {
        let leaves_scalars = matches!(leaves, Leaves::Scalars | Leaves::Both);
        let leaves_sums = matches!(leaves, Leaves::Sums | Leaves::Both);
        if leaves_scalars && take(&mut self.are_partial) {
            let parts = self.sums[0].range_to_vec(self.stream, 0..self.stretches, |sums| sums)?;
            let total = self.total_of_ranks(&[parts.into_iter().fold(Sums::zeroed(), add)])?;
            self.sums[0].view_mut().part(0..1).copy_from(self.stream, total.view())?;
            self.stretches = 1;
        }
        let (Stretches { len: stretch, count }, earlier_stretches) =
            (self.stretches_of(len), self.stretches);
        if leaves_sums {
            (self.stretches, self.are_partial) = (count, !self.ranks.is_alone());
        }
        let (scalars, next_scalars) = hand_on(&mut self.scalars, leaves_scalars);
        let (earlier_sums, sums) = hand_on(&mut self.sums, leaves_sums);
        let pass = Pass {
            length: len,
            stretch,
            earlier_stretches,
            scalars: scalars.view(),
            next_scalars,
            earlier_sums: earlier_sums.view(),
            sums,
            journal: ViewMut::from(&mut self.journal).cast(),
            is_done: (&mut self.is_done).into(),
        };
        Ok((self.stream.groups(count), pass))
    }

    /// Adds the other ranks' to each of the first `count` sums.
    pub(super) fn complete(&self, sums: &mut Buffer<Sums>, count: usize) -> Result<()> {
        if self.ranks.is_alone() {
            return Ok(());
        }
        let totals =
            self.total_of_ranks(&sums.range_to_vec(self.stream, 0..count, |sums| sums)?)?;
        sums.view_mut().part(0..count).copy_from(self.stream, totals.view())
    }

    /// In the order of the ranks, so that each gets the same bits, and so comes to the same
    /// decisions.
    fn total_of_ranks(&self, own: &[Sums]) -> Result<Buffer<Sums>> {
        let all = self.ranks.gather(own)?;
        let total =
            |k: usize| all[k..].iter().step_by(own.len()).copied().fold(Sums::zeroed(), add);
        Buffer::upload(self.stream, &(0..own.len()).map(total).collect::<Vec<_>>())
    }

    /// Leaves `(a, a)` and `(a, b)`.
    pub(super) fn inner_products<T: Scalar>(
        &mut self,
        a: &DeviceVector<T>,
        b: &DeviceVector<T>,
    ) -> Result<()> {
        assert_eq!(a.len(), b.len());
        let (launch, pass) = self.next(a.len(), Leaves::Sums)?;
        // SAFETY: both have the pass's length.
        unsafe { kernel::inner_products(launch, pass, &a.values, &b.values) }
    }
}

fn add(a: Sums, b: Sums) -> Sums {
    let [a, b]: [[f64; 4]; 2] = bytemuck::cast([a, b]);
    bytemuck::cast([0, 1, 2, 3].map(|k| a[k] + b[k]))
}

/// Each group adds up the sums of all, so there are only as many as run at once with half the
/// threads.
fn most_groups(stream: Stream) -> usize {
    stream.tuning().resident_groups(GROUP_THREADS).div_ceil(2)
}

/// What a pass reads of a pair, and what it `writes`, if anything. That then comes first.
fn hand_on<T: bytemuck::Pod>(
    pair: &mut [Buffer<T>; 2],
    writes: bool,
) -> (&Buffer<T>, ViewMut<'_, T>) {
    if !writes {
        return (&pair[0], ViewMut::default());
    }
    pair.swap(0, 1);
    let [next, earlier] = pair;
    (earlier, next.view_mut())
}

impl<T: Scalar> DeviceVector<T> {
    /// For a pass to change. A caller's map may have kept a clone, which must not see that.
    pub(super) fn unshared(&mut self, stream: Stream) -> Result<&mut Buffer<T>> {
        Buffer::change(&mut self.values, stream, true, |_| Ok(()))?;
        Ok(Arc::get_mut(&mut self.values).expect("a change leaves a buffer unshared"))
    }
}
