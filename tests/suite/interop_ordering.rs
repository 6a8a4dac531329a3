//! The reverse Cuthill-McKee order.

use fastrand::Rng;
use gpusparse::sprs::linalg::reverse_cuthill_mckee;
use gpusparse::{Complex32, DeviceCsr, Result};

use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::Matrix;

fn bandwidth(matrix: &DeviceCsr<f64>) -> Result<usize> {
    Ok(matrix.to_sprs()?.iter().map(|(_, (row, col))| row.abs_diff(col)).max().unwrap())
}

#[test]
fn a_shuffled_grid_gets_a_narrow_band_back() -> Result<()> {
    let (side, nodes) = (20, 400);
    let neighbours = |&(a, b): &(usize, usize)| {
        (a / side).abs_diff(b / side) + (a % side).abs_diff(b % side) <= 1
    };
    let pairs = (0..nodes * nodes).map(|k| (k / nodes, k % nodes));
    let grid = upload(&with_pattern((nodes, nodes), pairs.filter(neighbours)))?;
    let mut shuffle: Vec<usize> = (0..nodes).collect();
    Rng::with_seed(1).shuffle(&mut shuffle);
    let shuffled = grid.permute(&shuffle)?;
    assert!(bandwidth(&shuffled)? > 300);
    for matrix in [shuffled.lower_triangle()?, shuffled] {
        assert!(bandwidth(&matrix.permute(&matrix.reverse_cuthill_mckee()?)?)? <= side + 1);
    }
    Ok(())
}

#[test]
fn empty_disconnected_and_unsymmetric_patterns_get_the_order_of_sprs() -> Result<()> {
    let plain = [dense((0, 0)), dense((1, 1)), with_pattern((4, 4), []), banded(30, &[0, 3])];
    let random = [5, 30, 60, 120, 600].map(|draws| scattered((100, 100), draws));
    for matrix in plain.iter().chain(&random).map(with_fragile_values::<Complex32>) {
        let both_ways = matrix.entries.iter().flat_map(|&(i, j, _)| [(i, j, 1.0), (j, i, 1.0)]);
        let symmetric = Matrix::<f64>::new(matrix.shape, both_ways.collect()).to_sprs();
        let expected = reverse_cuthill_mckee(symmetric.view()).perm.vec();
        assert_eq!(upload(&matrix)?.reverse_cuthill_mckee()?, expected);
    }
    Ok(())
}

#[test]
fn a_matrix_that_is_not_square_has_no_order() -> Result<()> {
    assert_fails!(upload(&dense::<f64>((2, 3)))?.reverse_cuthill_mckee(), NotSquare, "2x3");
    Ok(())
}

mod large {
    use super::*;

    #[test]
    fn a_million_components_are_ordered() -> Result<()> {
        let order = DeviceCsr::<f32>::identity(1 << 20)?.reverse_cuthill_mckee()?;
        assert!(order.into_iter().eq((0..1 << 20).rev()));
        Ok(())
    }
}
