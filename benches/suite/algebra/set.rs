//! Which cases run on which matrix, in the set `algebra`.

use gpusparse::Complex64;

use super::{Algebra, Factors};
use crate::case::Case;
use crate::cusparse::Outcome;
use crate::generate::{HostCsr, Structure, TILED_ENTRIES};
use crate::settings::Settings;
use crate::workloads::{POISSON, SMALL, TUNED, Workload, patterns_in};

/// So many copies of these files, along the diagonal, are among the cases that were tuned on.
const TUNED_FILES: [(&str, usize); 4] =
    [("bcsstk16", 20), ("email-Enron", 4), ("dblp-2010", 8), ("adder_dcop_05", 100)];
/// Any other square file is repeated until its square has so many terms.
const TERMS: usize = 200_000_000;

pub fn workloads(settings: &Settings) -> Outcome<Vec<Workload>> {
    let workload = |name: &str, structure, scale: f64, cases: &[Algebra]| {
        let cases = cases.iter().copied().map(Case::Algebra).collect();
        Workload::tuned(name, structure, scale * settings.scale, cases)
    };
    let products = |factors| [Algebra::Product(factors), Algebra::PlannedProduct(factors)];
    let (square, dense) = (products(Factors::Square), [Algebra::FromDense, Algebra::ToDense]);
    let multigrid = [Factors::Square, Factors::Prolong, Factors::Restrict].map(products);
    let mut workloads = vec![
        workload(POISSON.name, Structure::Poisson, 1.0, multigrid.as_flattened()),
        workload("elasticity-32", Structure::Elasticity, 1.0 / 8.0, &square),
        workload("uniform-500k", Structure::Uniform, 1.0 / 4.0, &square),
        workload("rmat-16", Structure::Rmat, 1.0 / 32.0, &square),
        workload("weights-4096", Structure::Weights, 1.0 / 16.0, &square),
        workload(SMALL, Structure::Small, 1.0, &[square[0], square[1], Algebra::Sum]),
    ];
    for (stem, tile) in patterns_in(settings)?.into_iter().filter(|it| it.1.rows() == it.1.cols()) {
        let tuned = TUNED_FILES.iter().find(|(name, _)| *name == stem);
        let (prefix, copies) = match tuned {
            Some(&(_, copies)) => ("", copies),
            None => ("file-", TERMS.div_ceil(terms_of_square(&tile).max(1))),
        };
        let scale = (copies * tile.nnz()).saturating_sub(1) as f64 / TILED_ENTRIES;
        let name = format!("{prefix}{stem}-x{copies}");
        workloads.push(workload(&name, Structure::Tiled(tile), scale, &square));
    }
    workloads.extend(TUNED.map(|it| workload(it.name, it.structure, 1.0, &ON_ENTRIES)));
    workloads.extend([1, 30].map(|percent| {
        workload(&format!("filled-{percent}"), Structure::Filled(percent), 1.0, &dense)
    }));
    Ok(workloads)
}

/// The cases whose cost follows the entries, whatever the shape.
pub const ON_ENTRIES: [Algebra; 14] = [
    Algebra::Sum,
    Algebra::PlannedSum,
    Algebra::SumOnOnePattern,
    Algebra::Elementwise,
    Algebra::Scale,
    Algebra::ScaleRows,
    Algebra::ScaleCols,
    Algebra::RowSums,
    Algebra::Submatrix,
    Algebra::Triangle,
    Algebra::Vstack,
    Algebra::Hstack,
    Algebra::Kron,
    Algebra::Permute,
];

fn terms_of_square(matrix: &HostCsr<Complex64>) -> usize {
    matrix.indices().iter().map(|&col| matrix.indptr().nnz_in_outer_sz(col as usize)).sum()
}
