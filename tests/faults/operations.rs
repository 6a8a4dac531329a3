//! Every public operation, and a way to strike each of them at every step.

use std::thread;

use gpusparse::algebra::{Coefficient, MixedPrecision, ProductPlan, SelectionPlan, SumPlan};
use gpusparse::mock::{Fault, Mock};
use gpusparse::precondition::{BlockJacobi, Ic0, Identity, Ilu0, Jacobi, Modes, Multigrid};
use gpusparse::solve::{BiCgStab, Cg, Gmres, LinearMap, Lsmr, Minres, Triangular};
use gpusparse::{
    Assembly, Device, DeviceCsr, DeviceGebsr, DeviceHyb, DeviceMatrix, DeviceTriplets,
    DeviceVector, HybWidth, IndexBase, Optimized, Result,
};
use sprs::{CsMat, TriMat};

const SHAPE: (usize, usize) = (150, 2501);

/// Everything that a result or an input holds, for comparison.
pub type Contents = Vec<f64>;

#[derive(Clone)]
pub struct Inputs {
    device: Device,
    host: CsMat<f64>,
    coordinates: (Vec<usize>, Vec<usize>),
    csr: DeviceCsr<f64>,
    /// The same pattern, uploaded on its own, with other values.
    newer: DeviceCsr<f64>,
    gebsr: DeviceGebsr<f64>,
    hyb: DeviceHyb<f64>,
    band: DeviceCsr<f64>,
    tall: DeviceCsr<f64>,
    square: DeviceCsr<f64>,
    stencil: Optimized<f64>,
    triplets: DeviceTriplets<f64>,
    assembly: Assembly,
    x: DeviceVector<f64>,
    y: DeviceVector<f64>,
    xs: DeviceMatrix<f64>,
    ys: DeviceMatrix<f64>,
}

fn counting(len: usize) -> Vec<f64> {
    (0..len).map(|i| (i % 7 + 1) as f64).collect()
}

/// It is positive definite.
fn tridiagonal(side: usize) -> CsMat<f64> {
    let mut entries = TriMat::new((side, side));
    for row in 0..side {
        for col in row.saturating_sub(1)..side.min(row + 2) {
            entries.add_triplet(row, col, if row == col { 4.0 } else { -1.0 });
        }
    }
    entries.to_csr()
}

impl Inputs {
    /// One row is long enough for products to split it, and blocks overhang the last column.
    pub fn on(device: Device) -> Result<Self> {
        let short_rows = (0..SHAPE.0).flat_map(|row| [3, 1, 0, 1].map(|col| (row, 5 * row + col)));
        let (rows, cols): (Vec<_>, Vec<_>) = short_rows.chain((0..SHAPE.1).map(|j| (9, j))).unzip();
        let values = counting(rows.len());
        let host: CsMat<f64> =
            TriMat::from_triplets(SHAPE, rows.clone(), cols.clone(), values.clone()).to_csr();
        let band =
            CsMat::new(SHAPE, (0..=SHAPE.0).collect(), (0..SHAPE.0).collect(), counting(150));
        let band = DeviceCsr::upload_to(&device, &band)?;
        let convertible = DeviceCsr::upload_to(&device, &host)?;
        Ok(Self {
            csr: DeviceCsr::upload_to(&device, &host)?,
            newer: DeviceCsr::upload_to(&device, &host.map(|value| -value))?,
            gebsr: convertible.to_gebsr_with((2, 3))?,
            hyb: convertible.to_hyb(2)?,
            tall: DeviceCsr::upload_to(
                &device,
                &host.slice_outer(8..11).transpose_view().to_csr(),
            )?,
            square: DeviceCsr::upload_to(&device, &tridiagonal(SHAPE.0))?,
            stencil: band.optimize()?,
            triplets: DeviceTriplets::upload_to(&device, SHAPE, &rows, &cols, &values)?,
            assembly: Assembly::new_on(&device, SHAPE, &rows, &cols)?,
            x: DeviceVector::upload_to(&device, &counting(SHAPE.1))?,
            y: DeviceVector::upload_to(&device, &counting(SHAPE.0))?,
            xs: DeviceMatrix::upload_to(&device, (SHAPE.1, 2), &counting(SHAPE.1 * 2))?,
            ys: DeviceMatrix::upload_to(&device, (SHAPE.0, 2), &counting(SHAPE.0 * 2))?,
            coordinates: (rows, cols),
            device,
            host,
            band,
        })
    }

    pub fn contents(&self) -> Result<Contents> {
        let Self { csr, gebsr, hyb, stencil, x, y, xs, ys, .. } = self;
        let all: [&dyn Outcome; 8] = [csr, gebsr, hyb, stencil, x, y, xs, ys];
        Ok(all.map(Outcome::contents).into_iter().collect::<Result<Vec<_>>>()?.concat())
    }
}

trait Outcome {
    fn contents(&self) -> Result<Contents>;
}

macro_rules! outcomes {
    ($($($type:ty),+ => |$it:pat_param| $contents:expr;)+) => {$($(
        impl Outcome for $type {
            fn contents(&self) -> Result<Contents> {
                let $it = self;
                $contents
            }
        }
    )+)+};
}

outcomes! {
    () => |_| Ok(vec![]);
    f64 => |it| Ok(vec![*it]);
    usize => |it| Ok(vec![*it as f64]);
    Vec<usize> => |it| Ok(it.iter().map(|&count| count as f64).collect());
    Vec<f64> => |it| Ok(it.clone());
    CsMat<f64> => |it| Ok(it.iter().flat_map(|(&v, (i, j))| [i as f64, j as f64, v]).collect());
    DeviceVector<f64>, DeviceMatrix<f64> => |it| it.to_vec();
    DeviceCsr<f64>, DeviceGebsr<f64>, DeviceHyb<f64> => |it| it.to_sprs()?.contents();
    Optimized<f64> => |it| it.diagonal()?.to_vec();
}

pub struct Operation {
    pub name: &'static str,
    pub run: fn(&mut Inputs) -> Result<Contents>,
}

macro_rules! operations {
    (|$i:ident| $($call:expr;)+) => {
        &[$(Operation { name: stringify!($call), run: |$i| $call?.contents() }),+]
    };
}

pub const OPERATIONS: &[Operation] = operations! { |i|
    DeviceCsr::upload_to(&i.device, &i.host);
    DeviceCsr::upload_to(&i.device, &i.host.to_csc());
    DeviceGebsr::upload_to(&i.device, &i.host);
    DeviceHyb::upload_to(&i.device, &i.host);
    DeviceTriplets::upload_to(&i.device, SHAPE, &[4, 4], &[7, 7], &[1.0, 2.0])?.to_csr();
    DeviceCsr::from_parts_on(&i.device, &i.csr.to_parts::<i64, i64>(IndexBase::One)?);
    DeviceCsr::from_parts_on(&i.device, &{
        let mut unsorted = i.csr.to_parts::<i32, i32>(IndexBase::Zero)?;
        unsorted.col_indices.swap(0, 1);
        unsorted
    });
    DeviceGebsr::from_parts_on(&i.device, &i.gebsr.to_parts::<i32, i32>(IndexBase::Zero)?);
    DeviceHyb::from_parts_on(&i.device, &i.hyb.to_parts::<i32, i32>(IndexBase::One)?);
    i.csr.to_sprs_csc();
    i.csr.to_sprs_triplets().map(|triplets| triplets.to_csr::<usize>());
    i.csr.to_gebsr();
    i.csr.to_gebsr_with((3, 2));
    i.csr.to_gebsr_with((140, 2));
    i.csr.count_blocks((4, 4));
    i.csr.to_hyb(HybWidth::Auto);
    i.csr.to_hyb(HybWidth::Mean);
    i.band.to_hyb(HybWidth::Max);
    i.csr.compress(3.0);
    i.csr.count_above(3.0);
    i.csr.row_counts_above(3.0);
    i.csr.prune(0.4);
    i.csr.transpose();
    i.csr.adjoint();
    DeviceCsr::upload_to(&i.device, &CsMat::<f64>::eye(3))?.adjoint();
    i.csr.diagonal();
    i.csr.analyze().map(|analysis| analysis.to_string().len());
    i.csr.optimize();
    i.band.optimize();
    i.csr.update_from(&i.host.map(|value| 2.0 * value));
    i.csr.refresh(&i.newer.compress(3.0)?);
    i.gebsr.to_csr_padded();
    i.gebsr.to_gebsr_with((4, 1));
    i.gebsr.to_hyb(1);
    i.gebsr.compress(6.0);
    i.gebsr.diagonal();
    i.gebsr.refresh(&i.newer);
    i.hyb.to_gebsr_with((2, 2));
    i.hyb.to_hyb(3);
    i.hyb.compress(3.0);
    i.hyb.diagonal();
    i.hyb.refresh(&i.newer);
    i.hyb.refresh(&i.newer.compress(3.0)?);
    i.stencil.to_csr();
    i.stencil.refresh(&i.band.compress(3.0)?);
    i.csr.to_gebsr_with((1, 16))?.to_csr()?.prune(0.001)?.optimize()?.to_csr();
    i.csr.count_blocks((40, 2));
    i.triplets.to_csr();
    Assembly::new_on(&i.device, SHAPE, &i.coordinates.0, &i.coordinates.1).map(|it| it.shape().0);
    i.assembly.assemble(&counting(i.coordinates.0.len()));
    i.csr.mul_vec(&i.x);
    i.csr.mul_mat(&i.xs);
    i.csr.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.csr.spmm(2.0, &i.xs, 3.0, &mut i.ys);
    i.gebsr.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.gebsr.spmm(2.0, &i.xs, 0.0, &mut i.ys);
    i.hyb.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.hyb.spmm(2.0, &i.xs, 3.0, &mut i.ys);
    i.csr.to_hyb(9)?.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.csr.to_hyb(100)?.spmm(2.0, &i.xs, 3.0, &mut i.ys);
    i.csr.optimize()?.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.stencil.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.stencil.spmm(2.0, &i.xs, 3.0, &mut i.ys);
    i.xs.transpose();
    i.y.fill(4.0);
    i.y.scale(2.0);
    i.y.copy_from(&DeviceVector::zeros_on(&i.device, SHAPE.0)?);
    i.y.axpby(2.0, &i.band.diagonal()?, 3.0);
    i.y.assign_product(&i.band.diagonal()?, &i.csr.diagonal()?);
    i.y.as_mut_ptr().map(drop);
    i.x.dot(&i.x);
    i.x.dotc(&i.x);
    i.x.norm();
    i.x.sum();
    i.x.norm_inf();
    i.x.sqrt();
    i.x.cast::<f32>()?.cast::<f64>();
    i.x.gather(&[7, 0]);
    i.y.scatter(&[7, 0], &i.x.range(1..3)?);
    i.y.copy_from_slice(&[5.0; SHAPE.0]);
    i.y.reciprocal_in_place();
    i.ys.set_column(1, &i.band.diagonal()?);
    i.xs.gram();
    i.xs.transpose()?.mul_vec(&i.x);
    i.ys.transpose()?.mul_sparse(&i.csr);
    DeviceCsr::linear_combination(2.0, &i.csr, 3.0, &i.band);
    SumPlan::new(&i.csr, &i.band)?.linear_combination(2.0, &i.newer, 3.0, &i.band);
    i.csr.axpby(2.0, &i.band, 3.0);
    i.csr.mul_elementwise(&i.band);
    i.csr.mul_sparse(&i.band.transpose()?);
    ProductPlan::new(&i.csr, &i.tall)?.multiply(&i.newer, &i.tall);
    DeviceCsr::hstack(&[&i.csr; 4])?.mul_sparse(&DeviceCsr::vstack(&[&i.tall; 4])?);
    i.band.kron(&i.csr.submatrix(..2, ..9)?);
    i.csr.lower_triangle();
    i.csr.select(&[9, 3], &[17, 2, 15]);
    i.csr.select(&[9, 3], &[2, 2]);
    SelectionPlan::permute(&i.csr.submatrix(..3, ..3)?, &[2, 0, 1])?.apply(&DeviceCsr::<f64>::zeros_on(&i.device, (3, 3))?);
    DeviceCsr::from_dense(&i.csr.submatrix(..9, ..)?.to_dense()?);
    i.csr.scale(2.0);
    i.csr.scale_rows(&i.y);
    i.csr.scale_cols(&i.x);
    i.csr.shift_diagonal(2.0);
    i.csr.set(0, 2, 8.0);
    i.csr.norm_1();
    i.csr.equals(&i.newer).map(usize::from);
    i.band.submatrix(.., ..SHAPE.0)?.constrain(&[3, 4], &[1.0, 2.0], &mut i.y);
    i.gebsr.prune_blocks(8.0);
    MixedPrecision::new(&i.csr.cast::<f32>()?)?.spmv(2.0, &i.x, 3.0, &mut i.y);
    i.y.scale_with(Coefficient::ratio(&i.x.dotc_on_device(&i.x)?, &i.x.norm_on_device()?));
    Jacobi::new(&i.square)?.apply(&i.band.diagonal()?, &mut i.y);
    BlockJacobi::new(&i.square)?.refresh(&i.square);
    BlockJacobi::with_size(&i.square, 4)?.apply(&i.band.diagonal()?, &mut i.y);
    Triangular::lower(&i.square)?.solve(&i.y);
    Triangular::unit_upper(&i.square)?.solve_mat(&i.ys);
    Triangular::upper(&i.square)?.refresh(&i.square.upper_triangle()?);
    Ilu0::new(&i.square)?.apply(&i.band.diagonal()?, &mut i.y);
    Ilu0::coloured(&i.square.upper_triangle()?)?.factors().map(|(_, upper)| upper);
    Ic0::new(&i.square)?.refresh(&i.square.lower_triangle()?);
    Ic0::coloured(&i.square)?.apply(&i.band.diagonal()?, &mut i.y);
    Multigrid::new(&i.square)?.apply(&i.band.diagonal()?, &mut i.y);
    Multigrid::with_modes(&i.square, &Modes::new(1, &i.ys)?)?.refresh(&i.square);
    Modes::rigid_body(&i.ys)?.vectors().unwrap().transpose();
    Cg::new().tolerance(1e-3).solve(&i.square, &Identity, &i.band.diagonal()?, &mut i.y).map(drop);
    Minres::new().tolerance(0.05).solve(&i.square, &Identity, &i.band.diagonal()?, &mut i.y).map(drop);
    BiCgStab::new().tolerance(0.05).solve(&i.square, &Identity, &i.band.diagonal()?, &mut i.y).map(drop);
    Gmres::new().tolerance(0.05).solve(&i.square, &Identity, &i.band.diagonal()?, &mut i.y).map(drop);
    Lsmr::new().tolerance(0.05).solve(&i.square, &i.band.diagonal()?, &mut i.y).map(drop);
    i.square.lower_triangle()?.upper_triangle()?.solve(&i.y);
};

/// What an operation does on the CPU, where nothing goes wrong.
pub struct Expected {
    pub before: Contents,
    pub result: Contents,
    pub after: Contents,
}

impl Operation {
    pub fn expected(&self) -> Expected {
        let mut inputs = Inputs::on(Device::cpu()).unwrap();
        Expected {
            before: inputs.contents().unwrap(),
            result: (self.run)(&mut inputs).unwrap(),
            after: inputs.contents().unwrap(),
        }
    }
}

/// An operation that a fault has struck.
pub struct Struck<'a> {
    pub mock: Mock,
    pub operation: &'a Operation,
    pub expected: &'a Expected,
    pub inputs: &'a mut Inputs,
    pub result: Result<Contents>,
}

/// Runs each operation with `fault` at its first step, then at its second, and so on, each time on
/// a new device, which must hold nothing afterwards. Returns the number of strikes.
pub fn strike_every_step(fault: Fault, check: impl Fn(Struck<'_>) + Sync) -> usize {
    let strike = |operation: &Operation, expected: &Expected, step: usize, is_shared: bool| {
        let mock = Mock::create();
        let mut inputs = Inputs::on(mock.device).unwrap();
        let clones = is_shared.then(|| inputs.clone());
        mock.device.synchronize().unwrap();
        mock.device.trim();

        mock.inject(fault, step);
        let result = (operation.run)(&mut inputs);
        let has_struck = mock.disarm();
        if has_struck {
            check(Struck { mock, operation, expected, inputs: &mut inputs, result });
        }

        drop((inputs, clones));
        mock.device.trim();
        let ledger = mock.ledger();
        assert_eq!([mock.device.memory().in_use, ledger.device_bytes, ledger.pinned_bytes], [0; 3]);
        has_struck
    };
    let count_strikes = |operation: &Operation| {
        let expected = operation.expected();
        let steps = |shared| (0..).take_while(|&n| strike(operation, &expected, n, shared)).count();
        // A change to storage that a clone shares takes another path.
        let is_change = expected.before != expected.after || expected.result.is_empty();
        steps(false) + if is_change { steps(true) } else { 0 }
    };
    // The thread's name puts the operation into the message of a failed assertion.
    let on_named_thread = |operation: &Operation| {
        let thread = thread::Builder::new().name(operation.name.into());
        thread::scope(|scope| {
            thread.spawn_scoped(scope, || count_strikes(operation)).unwrap().join()
        })
    };
    let outcomes: Vec<_> = OPERATIONS.iter().map(on_named_thread).collect();
    outcomes.into_iter().map(|strikes| strikes.expect("an operation failed its check")).sum()
}
