//! The cases that make a matrix from others. Each says which terms make up a row of its result.

use gpusparse::algebra::{ProductPlan, SumPlan};
use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, Result, Scalar};

use super::{Measurement, Trial};
use crate::algebra::{Algebra, Factors, moved};
use crate::check::{self, Checkable, Rows, Term};
use crate::cusparse::Outcome;
use crate::generate::{Seed, values};
use crate::input::shuffled;

impl<T: Scalar> Trial<'_, T> {
    pub fn algebra(&self, case: Algebra) -> Outcome<Measurement> {
        let (a, bytes) = (&self.input.csr, self.input.csr.bytes());
        let (value_bytes, (rows, cols)) = (size_of::<T>() * a.nnz(), a.shape());
        let (host, factor) = (&self.input.host, T::from(T::real(0.75)));
        let dense_bytes = rows * cols * size_of::<T>();
        let entries = |row: usize| {
            let own = host.indptr().outer_inds_sz(row);
            own.map(|entry| (host.indices()[entry] as usize, host.data()[entry]))
        };
        match case {
            Algebra::Product(factors) => self.sparse_product(factors, false),
            Algebra::PlannedProduct(factors) => self.sparse_product(factors, true),
            Algebra::Sum | Algebra::PlannedSum | Algebra::Elementwise => self.with_moved(case),
            Algebra::SumOnOnePattern => {
                let b = a.scaled(factor)?;
                let sum = || DeviceCsr::linear_combination(factor, a, factor, &b);
                self.new_values(2 * value_bytes, sum, |row, term| {
                    entries(row).for_each(|(col, it)| term(col, factor * (it + factor * it)));
                })
            }
            Algebra::Scale => self.new_values(
                value_bytes,
                || a.scaled(factor),
                |row, term| {
                    entries(row).for_each(|(col, it)| term(col, factor * it));
                },
            ),
            Algebra::ScaleRows | Algebra::ScaleCols => {
                let by_row = case == Algebra::ScaleRows;
                let factors = values::<T>(if by_row { rows } else { cols }, Seed::Operand);
                let on_device = DeviceVector::upload(&factors)?;
                let scale = if by_row { DeviceCsr::scale_rows } else { DeviceCsr::scale_cols };
                let scaled = || {
                    let mut scaled = a.clone();
                    scale(&mut scaled, &on_device).map(|()| scaled)
                };
                let unread = if by_row { size_of_val(host.indices()) } else { self.offset_bytes() };
                self.new_values(bytes - unread + size_of_val(&factors[..]), scaled, |row, term| {
                    let line = |col| if by_row { row } else { col };
                    entries(row).for_each(|(col, it)| term(col, factors[line(col)] * it));
                })
            }
            Algebra::RowSums => self.making(
                value_bytes + self.offset_bytes(),
                || a.row_sums(),
                |_| (rows * size_of::<T>(), None),
                |sums| check::product(host, &vec![T::one(); cols], &sums.to_vec()?, 1),
            ),
            Algebra::Submatrix => {
                let [down, across] = [rows, cols].map(|len| len / 4..len - len / 4);
                let touched = a.submatrix(down.clone(), ..)?.bytes();
                let call = || a.submatrix(down.clone(), across.clone());
                self.new_matrix(touched, call, |row, term| {
                    let inside = entries(down.start + row).filter(|it| across.contains(&it.0));
                    inside.for_each(|(col, it)| term(col - across.start, it));
                })
            }
            Algebra::Triangle => self.new_matrix(
                bytes,
                || a.lower_triangle(),
                |row, term| {
                    entries(row).filter(|it| it.0 <= row).for_each(|(col, it)| term(col, it));
                },
            ),
            Algebra::Vstack | Algebra::Hstack => {
                let (b, is_tall) = (moved(a)?, case == Algebra::Vstack);
                let (stack, of_b) = (
                    if is_tall { DeviceCsr::vstack } else { DeviceCsr::hstack },
                    self.rows_of(&b)?,
                );
                let (top, left) = if is_tall { (rows, 0) } else { (0, cols) };
                self.new_matrix(
                    bytes + b.bytes(),
                    || stack(&[a, &b]),
                    |row, term| {
                        (row < rows).then(|| entries(row).for_each(|(col, it)| term(col, it)));
                        (row >= top).then(|| {
                            of_b.row(row - top).for_each(|(col, it)| term(left + col, it))
                        });
                    },
                )
            }
            Algebra::Kron => {
                let pair = DeviceCsr::from_triplets((1, 2), &[0, 0], &[0, 1], &[factor, -factor])?;
                self.new_matrix(
                    bytes,
                    || a.kron(&pair),
                    |row, term| {
                        for (col, it) in entries(row) {
                            term(2 * col, it * factor);
                            term(2 * col + 1, -it * factor);
                        }
                    },
                )
            }
            Algebra::Permute => {
                let order = |len| (0..len).map(|at| shuffled(at, len) as u32).collect::<Vec<_>>();
                let (down, across, mut places) = (order(rows), order(cols), vec![0; cols]);
                across.iter().enumerate().for_each(|(place, &col)| places[col as usize] = place);
                let call =
                    || if rows == cols { a.permute(&down) } else { a.select(&down, &across) };
                self.new_matrix(bytes, call, |row, term| {
                    entries(down[row] as usize).for_each(|(col, it)| term(places[col], it));
                })
            }
            Algebra::FromDense => {
                let dense = a.to_dense()?;
                self.convert_from(dense_bytes, || DeviceCsr::from_dense(&dense))
            }
            Algebra::ToDense => {
                let check = |dense: &DeviceMatrix<T>| {
                    DeviceCsr::from_dense(dense)?.check_holds(self.input.fingerprint())
                };
                self.making(bytes, || a.to_dense(), |_| (dense_bytes, None), check)
            }
        }
    }

    /// From a plan too, the floor is that of the whole product.
    fn sparse_product(&self, factors: Factors, is_planned: bool) -> Outcome<Measurement> {
        let [a, b] = factors.of(self.input)?;
        let plan = is_planned.then(|| ProductPlan::new(&a, &b)).transpose()?;
        let call = || plan.as_ref().map_or_else(|| a.mul_sparse(&b), |plan| plan.multiply(&a, &b));
        let (of_a, of_b) = (self.rows_of(&a)?, self.rows_of(&b)?);
        self.new_matrix(a.bytes() + b.bytes(), call, |row, term| {
            for (list, factor) in of_a.row(row) {
                of_b.row(list).for_each(|(col, it)| term(col, factor * it));
            }
        })
    }

    fn with_moved(&self, case: Algebra) -> Outcome<Measurement> {
        let (a, b) = (&self.input.csr, &moved(&self.input.csr)?);
        let (of_a, of_b, one) = (self.rows_of(a)?, self.rows_of(b)?, T::one());
        let both = |row, term: Term<'_, T>| {
            of_a.row(row).chain(of_b.row(row)).for_each(|(col, it)| term(col, it));
        };
        let bytes = a.bytes() + b.bytes();
        match case {
            Algebra::PlannedSum => {
                let (plan, values) = (SumPlan::new(a, b)?, size_of::<T>() * (a.nnz() + b.nnz()));
                self.new_values(values, || plan.linear_combination(one, a, one, b), both)
            }
            Algebra::Elementwise => self.new_matrix(
                bytes,
                || a.mul_elementwise(b),
                |row, term| {
                    for (col, it) in of_a.row(row) {
                        of_b.get(row, col).inspect(|&other| term(col, it * other));
                    }
                },
            ),
            _ => self.new_matrix(bytes, || DeviceCsr::linear_combination(one, a, one, b), both),
        }
    }

    fn offset_bytes(&self) -> usize {
        self.input.pattern_bytes() - size_of_val(self.input.host.indices())
    }

    /// Empty in a run without checks.
    fn rows_of(&self, matrix: &DeviceCsr<T>) -> Outcome<Rows<T>> {
        Rows::of(&if self.input.is_checked { matrix.clone() } else { DeviceCsr::zeros((0, 0))? })
    }

    fn new_matrix(
        &self,
        input_bytes: usize,
        call: impl Fn() -> Result<DeviceCsr<T>>,
        terms: impl Fn(usize, Term<'_, T>) + Sync,
    ) -> Outcome<Measurement> {
        self.conversion(input_bytes, call, |result| Rows::of(result)?.check_sums(terms))
    }

    /// For a result that shares its pattern.
    fn new_values(
        &self,
        input_bytes: usize,
        call: impl Fn() -> Result<DeviceCsr<T>>,
        terms: impl Fn(usize, Term<'_, T>) + Sync,
    ) -> Outcome<Measurement> {
        let output = |result: &DeviceCsr<T>| (result.nnz() * size_of::<T>(), None);
        self.making(input_bytes, call, output, |result| Rows::of(result)?.check_sums(terms))
    }
}
