//! Counts the triangles of a graph, with nothing but the count leaving the device. A stored entry
//! `(i, j)` of the file joins `i` and `j`, whatever its value and direction. Self loops do not
//! count.
//!
//! ```sh
//! cargo run --release --example triangles [graph.mtx]
//! ```

mod common {
    pub mod exit;
    pub mod input;
}

use std::error::Error;
use std::process::ExitCode;

use common::exit::{Outcome, exit_code};
use common::input::{Input, file_or_mesh};
use gpusparse::{DeviceCsr, DeviceVector, Scalar};

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    let (name, input) = file_or_mesh(std::env::args_os().nth(1))?;
    let edges = match input {
        Input::Real(matrix) => edges(&DeviceCsr::upload(&matrix)?),
        Input::Complex(matrix) => edges(&DeviceCsr::upload(&matrix)?),
    }?;
    let vertices = edges.shape().0;
    println!("{name}: {vertices} vertices and {} edges, on {}", edges.nnz(), edges.device());
    println!("{} triangles", count_triangles(&edges)?);
    Ok(())
}

/// Each edge once: a 1 at `(i, j)`, where `i > j`.
fn edges<T: Scalar>(graph: &DeviceCsr<T>) -> Result<DeviceCsr<f64>, Box<dyn Error>> {
    let (vertices, cols) = graph.shape();
    if vertices != cols {
        return Err(format!("a graph's matrix is square, but this is {vertices} x {cols}").into());
    }
    // A sum has every entry of both patterns, even where their values cancel.
    let both_ways = DeviceCsr::linear_combination(T::one(), graph, T::one(), &graph.transpose()?)?;
    let lower = both_ways.lower_triangle()?;
    let mut ones = DeviceVector::zeros(lower.nnz())?;
    ones.fill(1.0)?;
    let mut edges = lower.with_values(&ones)?;
    edges.set_diagonal(&DeviceVector::zeros(vertices)?)?;
    Ok(edges.compress(0.0)?)
}

/// Entry `(i, k)` of the square counts the paths `i > j > k`, and an edge `(i, k)` closes each to a
/// triangle. The count is exact up to 2^53.
fn count_triangles(edges: &DeviceCsr<f64>) -> gpusparse::Result<f64> {
    edges.mul_sparse(edges)?.mul_elementwise(edges)?.values().sum()
}

#[test]
fn weights_directions_and_self_loops_change_no_count() -> Outcome {
    // All but the last two join vertices 1 to 4 with each other.
    let files = [
        ("pattern symmetric\n5 5 8\n1 1\n2 1\n3 1\n4 1\n3 2\n4 2\n4 3\n5 4", 4.0),
        ("real general\n4 4 8\n1 2 5\n2 1 -5\n1 3 0\n4 1 nan\n2 3 .5\n4 2 1\n3 4 2\n3 3 7", 4.0),
        ("integer skew-symmetric\n4 4 6\n2 1 1\n3 1 2\n4 1 3\n3 2 4\n4 2 5\n4 3 6", 4.0),
        ("pattern general\n2 2 4\n1 1\n1 2\n2 1\n2 2", 0.0),
        ("pattern general\n0 0 0", 0.0),
    ];
    for (text, triangles) in files {
        let file = format!("%%MatrixMarket matrix coordinate {text}\n");
        let graph = gpusparse::io::read_matrix_market_from::<f64>(file.as_bytes())?;
        assert_eq!(count_triangles(&edges(&DeviceCsr::upload(&graph)?)?)?, triangles, "{text}");
    }
    Ok(())
}
