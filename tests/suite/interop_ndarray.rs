//! To and from ndarray.

use gpusparse::{DeviceMatrix, DeviceVector, Result};
use ndarray::{Array2, array, s};

use crate::support::assert_fails;

#[test]
fn arrays_in_any_memory_order_keep_their_elements_in_place() -> Result<()> {
    let array = Array2::from_shape_fn((4, 6), |(row, col)| (10 * row + col) as f64);
    let views = [array.view(), array.t(), array.slice(s![..;-1, 1..;2]), array.slice(s![..0, ..])];
    for view in views {
        let matrix = DeviceMatrix::from_ndarray(&view)?;
        assert_eq!(matrix.to_vec()?, view.iter().copied().collect::<Vec<_>>());
        assert_eq!(matrix.to_ndarray()?, view);
    }
    Ok(())
}

#[test]
fn vectors_go_in_with_any_stride_and_out() -> Result<()> {
    let array = array![1.0, 2.0, 3.0];
    let vector = DeviceVector::from_ndarray(&array.slice(s![..;-2]))?;
    assert_eq!(vector.to_ndarray()?, array![3.0, 1.0]);
    Ok(())
}

#[test]
fn a_broadcast_that_memory_cannot_hold_is_an_error() {
    let one = array![1.0];
    assert_fails!(DeviceVector::from_ndarray(&one.broadcast(1_usize << 50).unwrap()), OutOfMemory);
    let tall = one.broadcast((1 << 31, 1024)).unwrap();
    assert_fails!(DeviceMatrix::from_ndarray(&tall), ShapeTooLarge);
}
