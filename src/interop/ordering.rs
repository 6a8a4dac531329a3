//! Orders of the unknowns, from sprs's algorithms on the host.

use sprs::linalg::ordering::{cuthill_mckee_custom, order, reverse_cuthill_mckee, start};
use sprs::{CsStructureI, CsStructureViewI};

use crate::error::{Error, Result};
use crate::formats::{DeviceCsr, DeviceVector};
use crate::runtime::host_memory::reserve;
use crate::scalar::Scalar;

/// A symmetric pattern.
type Graph = CsStructureI<u32, usize>;

/// No less than sprs allocates for each vertex.
type VertexScratch = [usize; 6];

impl<T: Scalar> DeviceCsr<T> {
    /// sprs's reverse Cuthill-McKee order of the pattern of `A + A^T`, stored zeros included.
    /// [`permute`](Self::permute) with it gathers the entries near the diagonal.
    ///
    /// The pattern is downloaded, and one thread of the host orders it. The values stay on the
    /// device.
    ///
    /// ```
    /// use gpusparse::DeviceCsr;
    ///
    /// // The path 0 - 2 - 1.
    /// let a = DeviceCsr::from_triplets((3, 3), &[0, 2], &[2, 1], &[5.0, 7.0])?;
    /// let order = a.reverse_cuthill_mckee()?;
    /// assert_eq!(order, [1, 2, 0]);
    /// assert_eq!(a.permute(&order)?.get(2, 1)?, Some(5.0));
    /// # Ok::<(), gpusparse::Error>(())
    /// ```
    ///
    /// # Errors
    /// [`Error::NotSquare`] and [`Error::OutOfMemory`].
    pub fn reverse_cuthill_mckee(&self) -> Result<Vec<usize>> {
        let side = Error::check_square("`reverse_cuthill_mckee`", self.shape())?;
        let graph = self.download_graph()?;
        let (mut order, mut places) = (reserve(side)?, reserve(side)?);
        places.resize(side, 0);
        // sprs would abort where this gives an error.
        drop(reserve::<VertexScratch>(side)?);

        // sprs scans every vertex of its graph for each connected component, which takes minutes
        // where there are a million. So it gets one component at a time, and the order is the same.
        let components = cuthill_mckee_custom(graph.view(), InTurn(0), order::Reversed::new());
        let mut vertices = components.perm.vec();
        for bounds in components.connected_parts.windows(2) {
            let members = &mut vertices[bounds[0]..bounds[1]];
            members.sort_unstable();
            let within = reverse_cuthill_mckee(subgraph(&graph, members, &mut places)?.view()).perm;
            order.extend((0..members.len()).map(|at| members[within.at(at)] as usize));
        }
        Ok(order)
    }

    fn download_graph(&self) -> Result<Graph> {
        let stream = self.begin("reverse_cuthill_mckee")?;
        // Only the pattern matters, so the values are the smallest there are.
        let edges =
            self.with_values(&DeviceVector::<f32>::zeros_on(&self.device(), self.nnz())?)?;
        let both_ways = DeviceCsr::linear_combination(1.0, &edges, 1.0, &edges.transpose()?)?;
        let (offsets, indices) = both_ways.pattern.download(stream, 0)?;
        Ok(new_graph(offsets, indices))
    }
}

fn new_graph(offsets: Vec<usize>, indices: Vec<u32>) -> Graph {
    let (side, values) = (offsets.len() - 1, vec![(); indices.len()]);
    Graph::new((side, side), offsets, indices, values)
}

/// The connected component whose vertices are `members`, which ascend. `places` is scratch.
fn subgraph(graph: &Graph, members: &[u32], places: &mut [u32]) -> Result<Graph> {
    let neighbours =
        |&vertex: &u32| &graph.indices()[graph.indptr().outer_inds_sz(vertex as usize)];
    for (place, &vertex) in (0..).zip(members) {
        places[vertex as usize] = place;
    }
    let mut offsets = reserve(members.len() + 1)?;
    let mut indices = reserve(members.iter().map(|vertex| neighbours(vertex).len()).sum())?;
    offsets.push(0);
    for vertex in members {
        indices.extend(neighbours(vertex).iter().map(|&other| places[other as usize]));
        offsets.push(indices.len());
    }
    Ok(new_graph(offsets, indices))
}

/// Starts each component at the first vertex not yet visited, and never looks back.
struct InTurn(usize);

impl start::Strategy<(), u32, usize> for InTurn {
    fn find_start_vertex(
        &mut self,
        visited: &[bool],
        _: &[usize],
        _: &CsStructureViewI<'_, u32, usize>,
    ) -> usize {
        while visited[self.0] {
            self.0 += 1;
        }
        self.0
    }
}
