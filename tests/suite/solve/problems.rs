//! Matrices from discretised equations and graphs, for multigrid.

use fastrand::Rng;
use gpusparse::Scalar;

use crate::support::reference::{Matrix, number};

pub type Point = [usize; 3];

pub fn points(sides: Point) -> impl Iterator<Item = Point> {
    let [width, depth, height] = sides;
    (0..width * depth * height)
        .map(move |at| [at % width, at / width % depth, at / (width * depth)])
}

/// Each link joins two nodes with a conductance, and each node leaks by its `leak`.
pub fn network<T: Scalar>(
    nodes: usize,
    links: impl IntoIterator<Item = (usize, usize, f64)>,
    leak: impl Fn(usize) -> f64,
) -> Matrix<T> {
    let both_ways = |(i, j, weight): (usize, usize, f64)| {
        [(i, i, weight), (j, j, weight), (i, j, -weight), (j, i, -weight)]
    };
    let entries = links.into_iter().flat_map(both_ways).chain((0..nodes).map(|i| (i, i, leak(i))));
    Matrix::new((nodes, nodes), entries.map(|(i, j, value)| (i, j, number(value, 0.0))).collect())
}

/// The links of a grid, each with the harmonic mean of what its two cells conduct along its axis.
pub fn faces(sides: Point, conducts: impl Fn(Point, usize) -> f64) -> Vec<(usize, usize, f64)> {
    let (strides, mut links) = ([1, sides[0], sides[0] * sides[1]], Vec::new());
    for (at, cell) in points(sides).enumerate() {
        for axis in (0..3).filter(|&axis| cell[axis] + 1 < sides[axis]) {
            let mut next = cell;
            next[axis] += 1;
            let (own, other) = (conducts(cell, axis), conducts(next, axis));
            links.push((at, at + strides[axis], 2.0 * own * other / (own + other)));
        }
    }
    links
}

/// Finite volumes, held at 0 beyond the face x = 0.
pub fn diffusion<T: Scalar>(sides: Point, conducts: impl Fn(Point, usize) -> f64) -> Matrix<T> {
    let cells: Vec<Point> = points(sides).collect();
    let leak = |at: usize| if cells[at][0] == 0 { conducts(cells[at], 0) } else { 0.0 };
    network(cells.len(), faces(sides, &conducts), leak)
}

/// Each node has so many links to any others.
pub fn random_graph(nodes: usize, links: usize) -> Matrix<f64> {
    let rng = &mut Rng::with_seed(7);
    let link = |k: usize| (k % nodes, (k % nodes + rng.usize(1..nodes)) % nodes, 1.0);
    network(nodes, (0..nodes * links).map(link).collect::<Vec<_>>(), |_| 1e-3)
}

/// Springs from each node of a lattice to all around it, and the nodes' coordinates. Those at x = 0
/// are also tied to their places with this stiffness.
pub fn lattice<T: Scalar>(sides: Point, dimensions: usize, tie: f64) -> (Matrix<T>, Vec<T>) {
    let (nodes, mut entries): (Vec<Point>, _) = (points(sides).collect(), Vec::new());
    let unknowns = |node: usize| (0..dimensions).map(move |axis| (axis, node * dimensions + axis));
    for (i, from) in nodes.iter().enumerate() {
        let later = nodes.iter().enumerate().skip(i + 1).take(sides[0] * (sides[1] + 1) + 1);
        for (j, to) in later {
            let along = [0, 1, 2].map(|axis| to[axis] as f64 - from[axis] as f64);
            if along.iter().any(|part| part.abs() > 1.0) {
                continue;
            }
            let square: f64 = along.iter().map(|part| part * part).sum();
            for (p, q, sign) in [(i, i, 1.0), (j, j, 1.0), (i, j, -1.0), (j, i, -1.0)] {
                for (a, row) in unknowns(p) {
                    let stiffness = |b: usize| number(sign * along[a] * along[b] / square, 0.0);
                    entries.extend(unknowns(q).map(|(b, col)| (row, col, stiffness(b))));
                }
            }
        }
        entries.extend(
            unknowns(i).filter(|_| from[0] == 0).map(|(_, row)| (row, row, number(tie, 0.0))),
        );
    }
    let coordinates = nodes.iter().flat_map(|node| &node[..dimensions]);
    let side = nodes.len() * dimensions;
    (Matrix::new((side, side), entries), coordinates.map(|&at| number(at as f64, 0.0)).collect())
}
