//! Triplets to CSR, at once and through a reusable assembly plan.

use fastrand::Rng;
use gpusparse::{Assembly, DeviceCsr, DeviceTriplets, DeviceVector, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::reference::{Entry, Matrix, modulus, number};
use crate::support::{assert_fails, for_each_type};

pub struct Triplets<T> {
    pub shape: (usize, usize),
    pub rows: Vec<usize>,
    pub cols: Vec<usize>,
    pub values: Vec<T>,
}

impl<T: Scalar> Triplets<T> {
    fn new(shape: (usize, usize), entries: &[Entry<T>]) -> Self {
        let (rows, cols, values) = entries.iter().copied().collect();
        Self { shape, rows, cols, values }
    }

    pub fn random(shape: (usize, usize), count: usize) -> Self {
        let (rows, cols) = random_places(shape, count).into_iter().unzip();
        let values = random_values(&mut Rng::with_seed(2), count);
        Self { shape, rows, cols, values }
    }

    pub fn sum(&self) -> Matrix<T> {
        let entry = |k: usize| (self.rows[k], self.cols[k], self.values[k]);
        Matrix::new(self.shape, (0..self.values.len()).map(entry).collect())
    }

    pub fn check(&self) -> Result<()> {
        println!("  {} triplets in {:?}", self.values.len(), self.shape);
        let csr = DeviceCsr::from_triplets(self.shape, &self.rows, &self.cols, &self.values)?;
        assert_csr(&csr, &self.sum())
    }

    /// Checks one plan with these values from the host, then with others from the device.
    pub fn check_assembly(mut self) -> Result<()> {
        let plan = Assembly::new(self.shape, &self.rows, &self.cols)?;
        let (first, first_sum) = (plan.assemble(&self.values)?, self.sum());
        self.values.reverse();
        let second = plan.assemble_vector(&DeviceVector::upload(&self.values)?)?;
        assert_csr(&first, &first_sum)?;
        assert_csr(&second, &self.sum())
    }
}

#[test]
fn every_named_matrix_is_rebuilt_from_its_shuffled_entries() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let mut entries = matrix.entries.clone();
        Rng::with_seed(4).shuffle(&mut entries);
        Triplets::new(matrix.shape, &entries).check()
    })
}

#[test]
fn duplicates_of_every_type_are_summed_in_input_order() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        Triplets::<T>::random((9, 11), 1100).check()?;
        Triplets::<T>::random((9, 11), 300).check_assembly()
    }
    for_each_type!(check)
}

#[test]
fn a_sum_depends_on_the_input_order_and_stays_stored_when_it_is_zero() -> Result<()> {
    let sum = |values: &[f64]| DeviceCsr::from_triplets((1, 1), &[0; 3], &[0; 3], values);
    assert_csr(&sum(&[1e16, 1.0, -1e16])?, &row_of(&[0.0]))?;
    assert_csr(&sum(&[1e16, -1e16, 1.0])?, &row_of(&[1.0]))
}

#[test]
fn runs_of_up_to_128_duplicates_keep_their_order_across_tiles() -> Result<()> {
    let lengths = (0..45).map(|run| if run % 3 == 0 { 128 } else { 127 - run });
    let rows: Vec<usize> =
        lengths.enumerate().flat_map(|(row, length)| vec![row; length]).collect();
    let values = random_values::<f32>(&mut Rng::with_seed(6), rows.len());
    let triplets = Triplets { shape: (45, 1), cols: vec![0; rows.len()], rows, values };
    triplets.check()?;
    triplets.check_assembly()
}

/// Sums so many copies of 0.1 in each row, at once and by a plan.
pub fn check_long_runs<T: Scalar>(lengths: &[usize]) -> Result<()> {
    let rows = lengths.iter().enumerate().flat_map(|(row, &length)| vec![row; length]);
    let (shape, rows): (_, Vec<usize>) = ((lengths.len(), 1), rows.collect());
    let (tenth, cols): (T, _) = (number(0.1, -0.1), vec![0; rows.len()]);
    let values = vec![tenth; rows.len()];
    let sums = DeviceCsr::from_triplets(shape, &rows, &cols, &values)?.to_sprs()?;
    assert_bits(
        "sums",
        Assembly::new(shape, &rows, &cols)?.assemble(&values)?.to_sprs()?.data(),
        sums.data(),
    );
    for (&sum, &length) in sums.data().iter().zip(lengths) {
        let exact = tenth * T::real(length as f64);
        assert!(modulus(sum - exact) <= 2e-6 * modulus(exact), "{length} terms give {sum}");
    }
    Ok(())
}

#[test]
fn long_runs_of_duplicates_are_accurate_wherever_they_end() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        check_long_runs::<T>(&[129, 895, 1024, 1, 2047, 1000, 153, 3, 4200])
    }
    for_each_type!(check)
}

#[test]
fn a_value_without_duplicates_is_moved_bit_for_bit() -> Result<()> {
    let mut entries = with_fragile_values(&dense::<f64>((7, 9))).entries;
    entries.reverse();
    let triplets = Triplets::new((7, 9), &entries);
    triplets.check()?;
    triplets.check_assembly()
}

#[test]
fn sorting_is_right_across_tiles_and_digit_passes() -> Result<()> {
    Triplets::<f32>::random((16, 16), 2047).check()?;
    Triplets::<f32>::random((256, 256), 2048).check()?;
    Triplets::<f32>::random((257, 257), 2049).check()?;
    Triplets::<f32>::random((2, MAX_SIDE), 4096).check()?;
    Triplets::<f32>::random((3, MAX_SIDE), 4097).check()?;
    Triplets::<f32>::random((70_000, MAX_SIDE), 300).check()
}

#[test]
fn triplets_stay_on_the_device_and_convert_more_than_once() -> Result<()> {
    let host = Triplets::<f64>::random((30, 20), 500);
    let triplets = DeviceTriplets::upload(host.shape, &host.rows, &host.cols, &host.values)?;
    assert_csr(&triplets.to_csr()?, &host.sum())?;
    assert_csr(&triplets.to_csr()?, &host.sum())
}

#[test]
fn indices_may_be_of_any_integer_type() -> Result<()> {
    let (expected, values) = (parse("0 2; 1 0"), [1.0, 2.0]);
    let uploads = [
        DeviceCsr::from_triplets((2, 2), &[1_i32, 0], &[0, 1], &values)?,
        DeviceCsr::from_triplets((2, 2), &[1_u32, 0], &[0, 1], &values)?,
        DeviceCsr::from_triplets((2, 2), &[1_i64, 0], &[0, 1], &values)?,
        DeviceCsr::from_triplets((2, 2), &[1_u64, 0], &[0, 1], &values)?,
    ];
    uploads.iter().try_for_each(|csr| assert_csr(csr, &expected))
}

#[test]
fn a_triplet_outside_the_shape_is_an_error_that_names_it() {
    for (row, col, text) in [(5, 0, "5"), (0, 7, "7"), (-1, 0, "-1"), (0, 1 << 32, "4294967296")] {
        let (rows, cols) = ([1_i64, row], [1_i64, col]);
        let result = DeviceCsr::from_triplets((5, 7), &rows, &cols, &[1.0, 2.0]);
        assert_fails!(result, InvalidMatrix, text);
        assert_fails!(Assembly::new((5, 7), &rows, &cols), InvalidMatrix, text);
    }
}

#[test]
fn slices_of_unequal_length_are_an_error() -> Result<()> {
    assert!(DeviceCsr::from_triplets((2, 2), &[0, 1], &[0], &[1.0, 2.0]).is_err());
    assert!(DeviceCsr::from_triplets((2, 2), &[0, 1], &[0, 1], &[1.0]).is_err());
    assert!(Assembly::new((2, 2), &[0], &[0, 1]).is_err());
    let plan = Assembly::new((2, 2), &[0, 1], &[0, 1])?;
    assert_fails!(plan.assemble(&[1.0]), SizeMismatch);
    assert_fails!(plan.assemble_vector(&DeviceVector::<f64>::zeros(3)?), SizeMismatch);
    Ok(())
}

#[test]
fn a_plan_may_have_no_triplets() -> Result<()> {
    Triplets::<f64>::new((0, 0), &[]).check_assembly()?;
    Triplets::<f64>::new((2, 4), &[]).check_assembly()
}

#[test]
fn an_assembled_matrix_refreshes_the_blocks_of_an_earlier_one() -> Result<()> {
    let mut host = Triplets::<f64>::random((30, 20), 500);
    let plan = Assembly::new(host.shape, &host.rows, &host.cols)?;
    let mut gebsr = plan.assemble(&host.values)?.to_gebsr_with((3, 2))?;
    host.values.reverse();
    gebsr.refresh(&plan.assemble(&host.values)?)?;
    assert_gebsr(&gebsr, &host.sum(), (3, 2).into())
}
