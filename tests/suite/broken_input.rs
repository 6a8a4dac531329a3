//! Broken arrays give an error that names the defect, never a panic or a bad access.

use fastrand::Rng;
use gpusparse::IndexBase::{One, Zero};
use gpusparse::{CsrParts, DeviceCsr, DeviceGebsr, DeviceHyb, Error, HybParts, Result};
use sprs::{CompressedStorage, CsMatI};

use crate::support::assert_fails;
use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Matrix, first_index};

fn from_arrays(
    shape: (usize, usize),
    row_offsets: &[i64],
    col_indices: &[i64],
    values: usize,
) -> Result<DeviceCsr<f64>> {
    DeviceCsr::from_parts(CsrParts {
        shape,
        base: Zero,
        row_offsets: row_offsets.to_vec(),
        col_indices: col_indices.to_vec(),
        values: vec![1.0; values],
    })
}

/// Drops an element, repeats one, or sets one to a value that is near or extreme.
fn damage<V: Copy + TryFrom<i64>>(array: &mut Vec<V>, rng: &mut Rng) {
    let extremes = [i64::MIN, i32::MIN.into(), i32::MAX.into(), 1 << 32, i64::MAX];
    let value = match rng.u8(..3) {
        0 => extremes[rng.usize(..extremes.len())],
        _ => rng.i64(-2..42),
    };
    let Ok(value) = V::try_from(value) else {
        return damage(array, rng);
    };
    match rng.u8(..8) {
        _ if array.is_empty() => array.push(value),
        0 => array.push(value),
        1 => array.truncate(array.len() - 1),
        _ => {
            let at = rng.usize(..array.len());
            array[at] = value;
        }
    }
}

/// The row and column of each entry, if the arrays describe a matrix.
fn decode(
    (rows, cols): (usize, usize),
    first: i64,
    offsets: &[i64],
    indices: &[i32],
) -> Option<Vec<(usize, usize)>> {
    let is_valid = offsets.len() == rows + 1
        && offsets.is_sorted()
        && (offsets[0], offsets[rows]) == (first, first + indices.len() as i64)
        && indices.iter().all(|&col| (first..first + cols as i64).contains(&col.into()));
    let place = |(k, &col): (i64, &i32)| {
        let row = offsets.partition_point(|&offset| offset <= k) - 1;
        (row, (i64::from(col) - first) as usize)
    };
    is_valid.then(|| (first..).zip(indices).map(place).collect())
}

fn with_values(shape: (usize, usize), places: &[(usize, usize)], values: &[f64]) -> Matrix<f64> {
    let entries = places.iter().zip(values).map(|(&(i, j), &v)| (i, j, v));
    Matrix::new(shape, entries.collect())
}

#[test]
fn each_defect_of_csr_arrays_is_named() {
    assert_fails!(from_arrays((1, 3), &[0, 2], &[0, 1], 1), InvalidMatrix, "2", "1");
    assert_fails!(from_arrays((2, 3), &[0, 5, 1], &[0], 1), InvalidMatrix, "row", "5");
    assert_fails!(from_arrays((2, 3), &[0, 0, 1], &[7], 1), InvalidMatrix, "row 1", "7");
    assert_fails!(from_arrays((2, 3), &[0, 0, 1], &[3], 1), InvalidMatrix, "row 1", "3");
    assert_fails!(from_arrays((2, 3), &[0, 1, 1], &[-4], 1), InvalidMatrix, "row 0", "-4");
    assert_fails!(from_arrays((2, 3), &[0, 1], &[0], 1), InvalidMatrix, "offsets");
    assert_fails!(from_arrays((0, 0), &[], &[], 0), InvalidMatrix, "offsets");
    assert_fails!(from_arrays((1, 0), &[0, 1], &[0], 1), InvalidMatrix);
}

#[test]
fn an_index_that_would_wrap_into_range_is_refused() {
    let wraps = 1 << 32;
    assert_fails!(from_arrays((1, 3), &[0, 1], &[wraps], 1), InvalidMatrix, "4294967296");
    assert_fails!(from_arrays((2, 3), &[0, wraps, 1], &[0], 1), InvalidMatrix);
}

#[test]
fn a_side_of_two_to_the_31_is_refused() {
    let side = MAX_SIDE + 1;
    assert_fails!(from_arrays((1, side), &[0, 0], &[], 0), ShapeTooLarge, "2147483648");
    assert_fails!(from_arrays((usize::MAX, 1), &[], &[], 0), ShapeTooLarge);
    assert_fails!(DeviceCsr::upload(&sprs::CsMat::<f64>::zero((1, side))), ShapeTooLarge);
    assert_fails!(DeviceCsr::upload(&sprs::TriMat::<f64>::new((side, 1))), ShapeTooLarge);
}

#[test]
fn damaged_csr_parts_are_refused_exactly_when_they_describe_no_matrix() -> Result<()> {
    for_random_matrices::<f64>(300, &|matrix, rng| {
        let mut parts = matrix.csr_parts(if rng.bool() { One } else { Zero });
        match rng.u8(..8) {
            0 => parts.shape = (parts.shape.0 + rng.usize(..2), rng.usize(..40)),
            1..5 => damage(&mut parts.row_offsets, rng),
            _ => damage(&mut parts.col_indices, rng),
        }
        let first = first_index(parts.base) as i64;
        let expected = decode(parts.shape, first, &parts.row_offsets, &parts.col_indices)
            .map(|places| with_values(parts.shape, &places, &parts.values));
        match (DeviceCsr::from_parts(parts), expected) {
            (Ok(csr), Some(expected)) => assert_csr(&csr, &expected),
            (Err(Error::InvalidMatrix(_)), None) => Ok(()),
            (result, expected) => panic!("got {result:?} for {expected:?}"),
        }
    })
}

#[test]
fn damaged_gebsr_parts_are_refused_exactly_when_they_describe_no_matrix() -> Result<()> {
    for_random_matrices::<f64>(200, &|matrix, rng| {
        let (r, c) = (rng.usize(1..4), rng.usize(1..4));
        let mut parts = matrix.gebsr_parts((r, c).into(), One);
        match rng.u8(..8) {
            0 => parts.values.truncate(parts.values.len() - 1),
            1 => parts.shape = (parts.shape.0 - rng.usize(..2), parts.shape.1 - 1),
            2..5 => damage(&mut parts.row_offsets, rng),
            _ => damage(&mut parts.col_indices, rng),
        }
        let shape = parts.shape;
        let grid = (shape.0.div_ceil(r), shape.1.div_ceil(c));
        let blocks = decode(grid, 1, &parts.row_offsets, &parts.col_indices);
        let expected = blocks.and_then(|blocks| {
            let elements = |(i, j)| (0..r * c).map(move |k| (i * r + k / c, j * c + k % c));
            let places: Vec<_> = blocks.into_iter().flat_map(elements).collect();
            let padded = with_values(shape, &places, &parts.values);
            let inside = padded.filter(|&(row, col, _)| row < shape.0 && col < shape.1);
            let loses_nothing = inside.compress(0.0).nnz() == padded.compress(0.0).nnz();
            (places.len() == parts.values.len() && loses_nothing).then_some(inside)
        });
        match (DeviceGebsr::from_parts(parts), expected) {
            (Ok(gebsr), Some(expected)) => assert_csr(&gebsr.to_csr()?, &expected),
            (Err(Error::InvalidMatrix(_)), None) => Ok(()),
            (result, expected) => panic!("got {result:?} for {expected:?}"),
        }
    })
}

#[test]
fn a_non_zero_outside_the_true_shape_is_refused_in_both_layouts() {
    for block in both_layouts((2, 3)) {
        let parts = dense::<f64>((3, 4)).map(|_| 1.0).gebsr_parts(block, Zero);
        for at in (0..parts.values.len()).filter(|&at| parts.values[at] == 0.0) {
            let mut parts = parts.clone();
            parts.values[at] = if at % 2 == 0 { 5e-324 } else { f64::NAN };
            assert_fails!(DeviceGebsr::from_parts(parts), InvalidMatrix);
        }
    }
}

#[test]
fn impossible_block_shapes_and_widths_in_parts_are_refused() {
    let matrix = dense::<f64>((4, 4));
    let with_block = |sides: (usize, usize)| {
        let mut parts = matrix.gebsr_parts((4, 4).into(), Zero);
        parts.block = sides.into();
        DeviceGebsr::from_parts(parts)
    };
    assert_fails!(with_block((0, 4)), ZeroBlockSide);
    // These sizes wrap to the true lengths of the arrays.
    assert!(with_block(((1 << 62) + 4, 4)).is_err());
    let mut parts = matrix.hyb_parts(4, Zero);
    parts.width += 1 << 62;
    assert!(DeviceHyb::from_parts(parts).is_err());
}

#[test]
fn hyb_parts_that_break_the_layout_are_refused() {
    type Change = fn(&mut HybParts<f64, i64, i32>);
    // ELL columns 0 1 0 / 1 -1 2, and COO (0, 2), (0, 3), (2, 3).
    let matrix = parse("1 2 3 4; 0 5 0 0; 6 0 7 8");
    let changes: [(&str, Change); 11] = [
        ("ELL column past the last", |parts| parts.ell_cols[1] = 4),
        ("negative ELL column", |parts| parts.ell_cols[4] = -2),
        ("padding before an entry", |parts| {
            parts.ell_cols.swap(1, 4);
            parts.ell_values.swap(1, 4);
        }),
        ("a value in the padding", |parts| parts.ell_values[4] = 1.0),
        ("COO in a row with padding", |parts| parts.coo_rows[2] = 1),
        ("COO rows out of order", |parts| parts.coo_rows.swap(1, 2)),
        ("COO left of ELL", |parts| parts.coo_cols[2] = 1),
        ("COO row past the last", |parts| parts.coo_rows[2] = 3),
        ("COO column past the last", |parts| parts.coo_cols[2] = 4),
        ("too few ELL values", |parts| parts.ell_values.truncate(5)),
        ("too few COO values", |parts| parts.coo_values.truncate(2)),
    ];
    for (name, change) in changes {
        println!("{name}");
        let mut parts = matrix.hyb_parts(2, Zero);
        change(&mut parts);
        assert_fails!(DeviceHyb::from_parts(parts), InvalidMatrix);
    }
}

#[test]
fn damaged_hyb_parts_are_refused_or_give_a_matrix_with_their_entries() -> Result<()> {
    for_random_matrices::<f64>(200, &|matrix, rng| {
        let mut parts = matrix.hyb_parts(rng.usize(..4), Zero);
        match rng.u8(..7) {
            0 => parts.width += 1,
            1..3 => damage(&mut parts.ell_cols, rng),
            3..5 => damage(&mut parts.coo_rows, rng),
            _ => damage(&mut parts.coo_cols, rng),
        }
        let hyb = match DeviceHyb::from_parts(parts.clone()) {
            Err(Error::InvalidMatrix(_)) => return Ok(()),
            result => result?,
        };
        let ell = (0..parts.ell_cols.len()).filter(|&k| parts.ell_cols[k] != -1);
        let ell = ell.map(|k| (k % parts.shape.0, parts.ell_cols[k], parts.ell_values[k]));
        let coo = 0..parts.coo_rows.len();
        let coo = coo.map(|k| (parts.coo_rows[k] as usize, parts.coo_cols[k], parts.coo_values[k]));
        let entries = ell.chain(coo).map(|(row, col, v)| (row, col as usize, v));
        let expected = Matrix::new(parts.shape, entries.collect());
        assert!(expected.cols().all(|col| col < parts.shape.1));
        assert_hyb(&hyb, &expected, parts.width.into())
    })
}

#[test]
fn damaged_sprs_matrices_are_refused_or_uploaded_as_their_arrays_say() -> Result<()> {
    for_random_matrices::<f64>(200, &|matrix, rng| {
        let mut parts = matrix.csr_parts(Zero);
        match rng.u8(..8) {
            0 => parts.values.truncate(parts.values.len() - 1),
            1..5 => damage(&mut parts.row_offsets, rng),
            _ => damage(&mut parts.col_indices, rng),
        }
        let (offsets, indices, values) = (parts.row_offsets, parts.col_indices, parts.values);
        let mut expected = decode(matrix.shape, 0, &offsets, &indices)
            .filter(|places| places.len() == values.len())
            .map(|places| with_values(matrix.shape, &places, &values));
        let (mut storage, mut shape) = (CompressedStorage::CSR, matrix.shape);
        if rng.bool() {
            (storage, shape) = (CompressedStorage::CSC, (shape.1, shape.0));
            expected = expected.map(|matrix| matrix.transpose());
        }
        let is_untouched_order = expected.as_ref().is_some_and(|m| m.values() == values);
        // SAFETY: sprs only stores the arrays, and `upload`, their one reader, must not trust them.
        let host: CsMatI<f64, i32, i64> =
            unsafe { CsMatI::new_unchecked(storage, shape, offsets, indices, values) };
        match (DeviceCsr::upload(&host), expected) {
            (Ok(csr), Some(expected)) => assert_csr(&csr, &expected),
            // Unsorted rows break sprs's own rule, so they may be refused.
            (Err(Error::InvalidMatrix(_)), _) if !is_untouched_order => Ok(()),
            (result, expected) => panic!("got {result:?} for {expected:?}"),
        }
    })
}

#[test]
#[should_panic(expected = "2147483648")]
fn from_panics_with_the_text_of_the_error() {
    let _ = DeviceCsr::from(sprs::CsMat::<f64>::zero((1, MAX_SIDE + 1)));
}
