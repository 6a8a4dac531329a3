//! The inverses of the blocks on the diagonal.

use gpusparse::precondition::BlockJacobi;
use gpusparse::{DeviceCsr, Result, Scalar};

use super::reference::{ilu0, substitute, widened};
use super::*;
use crate::support::checks::upload;
use crate::support::{assert_fails, for_each_type};

#[test]
fn blocks_whose_rows_are_out_of_order_are_inverted() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        const SIDE: usize = 139;
        let matrix = dominant(&scattered::<T>((SIDE, SIDE), 5000));
        for size in [1, 2, 3, 7, 17, 32] {
            println!("size {size}");
            let mut places: Vec<usize> = (0..SIDE).collect();
            let mut rng = Rng::with_seed(size as u64);
            places.chunks_mut(size).for_each(|block| rng.shuffle(block));
            let moved = matrix.entries.iter().map(|&(row, col, value)| (places[row], col, value));
            let moved = upload(&Matrix::new(matrix.shape, moved.collect()))?;

            // Full blocks have no fill, so their incomplete factors are exact.
            let blocks = widened(&matrix.filter(|it| it.0 / size == it.1 / size));
            let ((l, u), b) = (ilu0(&blocks.filled((size, size).into())), right_side(SIDE));
            let unmoved: Vec<T> = places.iter().map(|&place| b[place]).collect();
            let z = image(&BlockJacobi::with_size(&moved, size)?, &b)?;
            assert_close("z", &z, &substitute(&u, &substitute(&l, &unmoved)));
        }
        Ok(())
    }
    for_each_type!(check)
}

#[test]
fn the_size_is_that_of_the_matrixs_nodes() -> Result<()> {
    let points = upload(&dominant(&grid::<f64>(&[6, 7])))?;
    for size in [1, 2, 3, 6] {
        let node = upload(&dominant(&dense((size, size))))?;
        assert_eq!(BlockJacobi::new(&points.kron(&node)?)?.size(), size);
    }
    assert_eq!(image(&BlockJacobi::new(&DeviceCsr::<f64>::zeros((0, 0))?)?, &[])?, []);
    Ok(())
}

#[test]
fn errors_name_their_cause_and_leave_the_old_blocks() -> Result<()> {
    let matrix = |text| upload(&parse(text));
    let a = matrix("1 0 0; 0 1 0; 0 0 1")?;
    assert_fails!(BlockJacobi::new(&matrix("1 2")?), NotSquare, "block Jacobi", "1x2");
    assert_fails!(BlockJacobi::with_size(&a, 0), ZeroBlockSide);
    assert_fails!(BlockJacobi::with_size(&a, 33), BlockTooLarge, "33", "32");

    let mut blocks = BlockJacobi::with_size(&a, 2)?;
    blocks.refresh(&matrix("0 2 9; 4 0 9; 9 9 8")?)?;
    assert_fails!(blocks.refresh(&matrix("49 49 0; 49 49 0; 0 0 1")?), BadPivot, "of 0 in row 1");
    assert_fails!(blocks.refresh(&matrix("1 0 0; 0 1 1; 0 1 0")?), BadPivot, "of 0 in row 2");
    assert_fails!(blocks.refresh(&matrix("1 NaN 0; 0 1 0; 0 0 1")?), BadPivot, "NaN in row 1");
    assert_fails!(blocks.refresh(&matrix("1")?), PatternMismatch, "1x1", "3x3");
    assert_eq!(image(&blocks, &[1.0; 3])?, [0.25, 0.5, 0.125]);
    Ok(())
}
