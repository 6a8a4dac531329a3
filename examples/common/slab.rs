//! One rank's rows of the Laplacian on a cube of points.

use gpusparse::sprs::CsMat;

/// Each of so many `ranks` takes an equal run of the points.
pub fn own_rows(side: usize, rank: usize, ranks: usize) -> CsMat<f64> {
    let (points, strides) = (side.pow(3), [side * side, side, 1]);
    let (mut offsets, mut cols, mut values) = (vec![0], Vec::new(), Vec::new());
    for point in points * rank / ranks..points * (rank + 1) / ranks {
        let before = strides.into_iter().filter(|stride| point / stride % side > 0);
        let after = strides.into_iter().rev().filter(|stride| point / stride % side + 1 < side);
        let row = before
            .map(|stride| point - stride)
            .chain([point])
            .chain(after.map(|stride| point + stride));
        for col in row {
            cols.push(col);
            values.push(if col == point { 6.0 } else { -1.0 });
        }
        offsets.push(cols.len());
    }
    CsMat::new((offsets.len() - 1, points), offsets, cols, values)
}
