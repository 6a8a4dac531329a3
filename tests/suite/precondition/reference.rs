//! Substitution and the incomplete factors, as their definitions read.

use std::collections::BTreeMap;

use gpusparse::{Complex64, Scalar};

use crate::support::reference::{Matrix, to_f64};

pub type Wide = Matrix<Complex64>;

pub fn wide<T: Scalar>(value: T) -> Complex64 {
    let (re, im) = to_f64(value);
    Complex64::new(re, im)
}

pub fn widened<T: Scalar>(matrix: &Matrix<T>) -> Wide {
    let entries = matrix.entries.iter().map(|&(row, col, value)| (row, col, wide(value)));
    Matrix { shape: matrix.shape, entries: entries.collect() }
}

pub fn adjoint<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    matrix.transpose().map(T::conjugated)
}

/// The Hermitian matrix that has this lower triangle, apart from imaginary parts on the diagonal.
pub fn hermitian<T: Scalar>(matrix: &Matrix<T>) -> Matrix<T> {
    let below = matrix.filter(|&(row, col, _)| row > col);
    let diagonal = matrix.filter(|&(row, col, _)| row == col).map(|it| T::from(it.re_im().0));
    Matrix::new(matrix.shape, [adjoint(&below).entries, below.entries, diagonal.entries].concat())
}

/// Row `order[i]` becomes row `i`, and so does the column.
pub fn permuted(matrix: &Wide, order: &[usize]) -> Wide {
    let mut places = vec![usize::MAX; order.len()];
    order.iter().enumerate().for_each(|(place, &row)| places[row] = place);
    assert!(!places.contains(&usize::MAX), "the order is no permutation");
    let entries = matrix.entries.iter().map(|&(row, col, value)| (places[row], places[col], value));
    Matrix::new(matrix.shape, entries.collect())
}

/// One triangle, with its own diagonal or with ones.
pub fn triangle(matrix: &Wide, is_upper: bool, is_unit: bool) -> Wide {
    let kept = |row, col| if row == col { !is_unit } else { (row < col) == is_upper };
    let mut entries = matrix.filter(|&(row, col, _)| kept(row, col)).entries;
    entries.extend((0..matrix.shape.0).filter(|_| is_unit).map(|i| (i, i, Complex64::ONE)));
    Matrix::new(matrix.shape, entries)
}

/// The entries of a triangle so that each row comes after those it needs, and ends with its
/// diagonal.
fn in_turn(triangle: &Wide) -> Vec<(usize, usize, Complex64)> {
    let mut entries = triangle.entries.clone();
    if entries.iter().any(|&(row, col, _)| row < col) {
        entries.reverse();
    }
    entries
}

pub fn substitute<T: Scalar>(triangle: &Wide, b: &[T]) -> Vec<Complex64> {
    let mut x: Vec<_> = b.iter().copied().map(wide).collect();
    for (row, col, value) in in_turn(triangle) {
        x[row] = if row == col { x[row] / value } else { x[row] - value * x[col] };
    }
    x
}

pub fn levels(triangle: &Wide) -> usize {
    let mut levels = vec![1; triangle.shape.0];
    for (row, col, _) in in_turn(triangle).into_iter().filter(|&(row, col, _)| row != col) {
        levels[row] = levels[row].max(levels[col] + 1);
    }
    levels.into_iter().max().unwrap_or(0)
}

/// `L` and `U` of a matrix that stores its diagonal.
pub fn ilu0(matrix: &Wide) -> (Wide, Wide) {
    let mut rows = vec![BTreeMap::new(); matrix.shape.0];
    for &(row, col, value) in &matrix.entries {
        rows[row].insert(col, value);
    }
    for i in 0..rows.len() {
        let (earlier, [row, ..]) = rows.split_at_mut(i) else { unreachable!() };
        for k in row.range(..i).map(|(&k, _)| k).collect::<Vec<_>>() {
            let factor = row[&k] / earlier[k][&k];
            row.insert(k, factor);
            let columns = if row.len() < earlier[k].len() { &*row } else { &earlier[k] };
            for j in columns.range(k + 1..).map(|(&j, _)| j).collect::<Vec<_>>() {
                if let (Some(value), Some(above)) = (row.get_mut(&j), earlier[k].get(&j)) {
                    *value -= factor * above;
                }
            }
        }
    }
    let entries = matrix.entries.iter().map(|&(row, col, _)| (row, col, rows[row][&col]));
    let both = Matrix { shape: matrix.shape, entries: entries.collect() };
    (triangle(&both, false, true), triangle(&both, true, false))
}

/// For a Hermitian matrix, `U` is `D Lᴴ`, so its Cholesky factor is `L` times the root of `D`.
pub fn ic0(matrix: &Wide) -> Wide {
    let (mut lower, upper) = ilu0(matrix);
    let pivots = upper.filter(|&(row, col, _)| row == col).values();
    lower.entries.iter_mut().for_each(|(_, col, value)| *value *= pivots[*col].re.sqrt());
    lower
}
