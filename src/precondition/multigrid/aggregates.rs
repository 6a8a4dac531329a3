//! Gathering nodes into aggregates, each of which becomes one node of the next level.

use std::mem::take;

use super::row_teams::{in_light_teams, in_teams};
use super::strength::Strength;
use crate::error::Result;
use crate::formats::{DeviceCsr, Offsets, Pattern, check_shape};
use crate::kernels::precondition::multigrid::roots::{self as kernel, Columns, GROUP_THREADS};
use crate::primitives::{Divisor, Marks};
use crate::runtime::{Buffer, Stream, ViewMut};
use crate::scalar::Scalar;

/// The host looks whether the roots are complete after so many rounds.
const ROUNDS_PER_WAIT: usize = 3;
/// After the roots' neighbours, the other nodes join over links that reach these parts of their
/// thresholds: first those that they depend on, and at last any.
const JOINING_PARTS: [f64; 3] = [1.0, 1.0, 0.0];

/// A node with no links to speak of is in none.
pub(super) struct Aggregates {
    stream: Stream,
    node_size: usize,
    labels: Buffer<u32>,
    roots: Marks,
    pub(super) members: Marks,
}

impl Aggregates {
    /// `node_size` divides the side of `a`.
    pub(super) fn of<T: Scalar>(
        stream: Stream,
        a: &DeviceCsr<T>,
        node_size: usize,
        is_hermitian: bool,
    ) -> Result<Self> {
        if node_size == 1 {
            return Self::in_graph(stream, a, node_size, is_hermitian);
        }
        let nodes = {
            let blocks = a.to_gebsr_with((node_size, node_size))?;
            DeviceCsr::new(blocks.pattern.blocks.clone(), blocks.block_norms(stream)?)
        };
        Self::in_graph(stream, &nodes, node_size, is_hermitian)
    }

    fn in_graph<W: Scalar>(
        stream: Stream,
        graph: &DeviceCsr<W>,
        node_size: usize,
        is_undirected: bool,
    ) -> Result<Self> {
        if !is_undirected {
            let weights = graph.with_values(&graph.values().modulus()?)?;
            let half = W::real(0.5);
            let both_ways =
                DeviceCsr::linear_combination(half, &weights, half, &weights.transpose()?)?;
            return Self::in_graph(stream, &both_ways, node_size, true);
        }
        Self::by_strength(stream, &Strength::of(stream, graph)?, node_size)
    }

    /// For an undirected graph of the nodes.
    pub(super) fn by_strength<W: Scalar>(
        stream: Stream,
        strength: &Strength<'_, W>,
        node_size: usize,
    ) -> Result<Self> {
        let strong = strength.strong_links()?;
        let (roots, mut labels) =
            (find_roots(stream, &strong)?, Buffer::new(stream, strong.rows())?);
        let (launch, teams) = in_teams(stream, &strong);
        // SAFETY: both arrays have an element per node.
        unsafe { kernel::join_roots(launch, teams, &roots, &mut labels) }?;
        for part in JOINING_PARTS {
            labels = strength.join_heaviest(&labels, part)?;
        }
        let (roots, members) = (mark_labelled(stream, &roots)?, mark_labelled(stream, &labels)?);
        Ok(Self { stream, node_size, labels, roots, members })
    }

    pub(super) fn count(&self) -> usize {
        self.roots.count()
    }

    /// The pattern of a prolongator with so many `modes` to an aggregate. A member's rows have them
    /// all, or else each has that of its own unknown.
    pub(super) fn pattern(&self, modes: usize, has_all: bool) -> Result<Pattern> {
        let Self { stream, node_size, .. } = *self;
        assert!(has_all || modes == node_size);
        let shape = (self.labels.len() * node_size, self.count() * modes);
        check_shape("matrix", shape)?;
        let entries = self.members.count() * node_size * if has_all { modes } else { 1 };
        let mut offsets = Offsets::new(stream, shape.0 + 1, entries)?;
        let mut indices = Buffer::new(stream, entries)?;
        let columns = Columns {
            node_size: Divisor::new(node_size),
            modes: modes as u32,
            has_all: u32::from(has_all),
        };
        // SAFETY: each member's label names a root, and its rows have room for their columns.
        unsafe {
            kernel::place_members(
                stream.tiles(offsets.len()),
                &self.labels,
                &self.members,
                &self.roots,
                columns,
                shape.0,
                &mut offsets,
                &mut indices,
            )?;
            Ok(Pattern::new(shape, offsets, indices))
        }
    }
}

/// The label of each root, and 0 for the other nodes.
fn find_roots(stream: Stream, strong: &Pattern) -> Result<Buffer<u32>> {
    let nodes = strong.rows();
    let (mut roots, mut decided) =
        (Buffer::zeros(stream, nodes)?, Buffer::zeros(stream, nodes.div_ceil(32))?);
    let (mut nearby, mut is_new) = (Buffer::new(stream, nodes)?, true);
    let mut round = |goes_on: ViewMut<'_, u64>| {
        let (launch, teams) = in_light_teams(stream, strong);
        let (group_nodes, is_first) = (teams.group_rows.max(GROUP_THREADS), take(&mut is_new));
        // SAFETY: each node has its two words and its bit, and the groups cover them in whole
        // waves.
        unsafe {
            kernel::spread_keys(launch, teams, &decided, is_first, &mut nearby)?;
            let launch = stream.groups(nodes.div_ceil(group_nodes));
            kernel::choose_roots(
                launch,
                strong,
                group_nodes,
                is_first,
                &nearby,
                &mut roots,
                &mut decided,
                goes_on,
            )
        }
    };
    // Each round decides the largest key, and in practice most others.
    loop {
        (1..ROUNDS_PER_WAIT).try_for_each(|_| round(ViewMut::default()))?;
        if stream.read_back(|goes_on| round(goes_on.into()))? == 0_u64 {
            return Ok(roots);
        }
    }
}

fn mark_labelled(stream: Stream, words: &Buffer<u32>) -> Result<Marks> {
    // SAFETY: there is a mark per word.
    unsafe {
        Marks::set(stream, words.len(), |launch, marks| {
            kernel::mark_labelled(launch, words, words.len(), marks)
        })
    }
}
