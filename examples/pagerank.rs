//! Ranks the vertices of a graph by power iteration on a HYB matrix. A stored entry `(i, j)` of the
//! file is a link from `i` to `j`, whatever its value.
//!
//! ```sh
//! cargo run --release --example pagerank graph.mtx
//! ```

mod common {
    pub mod exit;
}

use std::process::ExitCode;

use common::exit::{Outcome, exit_code};
use gpusparse::io::read_matrix_market;
use gpusparse::{Complex32, DeviceCsr, DeviceVector, HybWidth};

/// The chance that a visitor follows a link, and does not jump to a random vertex.
const DAMPING: f64 = 0.85;
/// The ranks have settled when a step changes them by less than this.
const TOLERANCE: f64 = 1e-12;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    let path = std::env::args_os().nth(1).ok_or("name a Matrix Market file of a graph")?;
    // Files of every field read as complex.
    let mut links = read_matrix_market::<Complex32>(&path)?.map(|_| 1.0);
    let (n, cols) = links.shape();
    if n != cols || n == 0 {
        return Err(format!("a graph's matrix is square and not empty, but is {n} x {cols}").into());
    }
    for mut row in links.outer_iterator_mut() {
        let share = 1.0 / row.nnz() as f64;
        row.map_inplace(|_| share);
    }
    let follow = DeviceCsr::upload(&links)?.transpose()?.to_hyb(HybWidth::Auto)?;
    println!("{n} vertices and {} links, on {}", follow.nnz(), follow.device());
    println!("HYB of width {}, with {} links in COO", follow.width(), follow.coo_nnz());

    let uniform = DeviceVector::upload(&vec![1.0 / n as f64; n])?;
    let (mut ranks, mut next) = (uniform.clone(), DeviceVector::zeros(n)?);
    // Each step shrinks the error by the factor `DAMPING` or more, so the loop ends.
    for step in 1.. {
        follow.spmv(DAMPING, &ranks, 0.0, &mut next)?;
        // The visitors who followed no link, those at dead ends included, land anywhere.
        let followed = next.dot(&uniform)? * n as f64;
        next.axpby(1.0 - followed, &uniform, 1.0)?;
        ranks.axpby(1.0, &next, -1.0)?;
        let change = ranks.norm()?;
        std::mem::swap(&mut ranks, &mut next);
        if change < TOLERANCE {
            println!("settled after {step} steps\n");
            break;
        }
    }

    let mut ranked: Vec<(usize, f64)> = (1..).zip(ranks.to_vec()?).collect();
    ranked.sort_by(|a, b| b.1.total_cmp(&a.1));
    println!("{:>10}  rank", "vertex");
    for (vertex, rank) in ranked.iter().take(10) {
        println!("{vertex:>10}  {rank:.6}");
    }
    Ok(())
}
