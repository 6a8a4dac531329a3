//! The matrix that an example works on.

use std::ffi::OsString;

use gpusparse::io::read_matrix_market;
use gpusparse::{Complex64, Result};
use sprs::CsMat;

/// Nodes along each edge of the built-in mesh.
const MESH_SIDE: usize = 24;

pub enum Input {
    Real(CsMat<f64>),
    Complex(CsMat<Complex64>),
}

/// A Matrix Market file, or else a stiffness matrix, with its name.
pub fn file_or_mesh(path: Option<OsString>) -> Result<(String, Input)> {
    let Some(path) = path else {
        let name = format!("finite elements on {MESH_SIDE}^3 nodes");
        return Ok((name, Input::Real(stiffness_matrix(MESH_SIDE))));
    };
    // A pipe can be read only once, and files of every field read as complex.
    let matrix = read_matrix_market::<Complex64>(&path)?;
    let is_real = matrix.data().iter().all(|value| value.im == 0.0);
    let input =
        if is_real { Input::Real(matrix.map(|value| value.re)) } else { Input::Complex(matrix) };
    Ok((path.display().to_string(), input))
}

/// A cube of nodes with three unknowns each, held at its faces. Springs join each node to its 26
/// neighbours, so the matrix is symmetric positive definite and made of dense 3x3 blocks.
fn stiffness_matrix(side: usize) -> CsMat<f64> {
    let near = |at: usize| at.saturating_sub(1)..side.min(at + 2);
    let (mut offsets, mut cols, mut values) = (vec![0], Vec::new(), Vec::new());
    let size = 3 * side.pow(3);
    for row in 0..size {
        let node = row / 3;
        let (x, y, z) = (node % side, node / side % side, node / side / side);
        for line in near(z).flat_map(|z| near(y).map(move |y| (z * side + y) * side)) {
            for col in 3 * (line + near(x).start)..3 * (line + near(x).end) {
                let spring = if col / 3 == node { 26.0 } else { -1.0 };
                let coupling = if col % 3 == row % 3 { 1.0 } else { 0.3 };
                cols.push(col);
                values.push(spring * coupling);
            }
        }
        offsets.push(cols.len());
    }
    CsMat::new((size, size), offsets, cols, values)
}
