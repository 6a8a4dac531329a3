//! Solves `A x = b` on the device, and tells how. A matrix that is not square gets least squares.
//! Without a right-hand side, `b` is `A` times ones.
//!
//! ```sh
//! cargo run --release --example solve -- [MATRIX.mtx [RHS.mtx]] [--x X.mtx] [--plot PLOT.svg]
//! ```
//!
//! With `--features faer`, the last resort is a direct solver.

mod common {
    pub mod exit;
    pub mod input;
    pub mod plot;
    pub mod text;
}

use std::error::Error;
use std::ffi::OsString;
use std::ops::ControlFlow;
use std::process::ExitCode;
use std::time::{Duration, Instant};

use common::exit::{Outcome, exit_code};
use common::input::{Input, file_or_mesh};
use gpusparse::io::{read_matrix_market_vector, write_matrix_market_vector};
use gpusparse::solve::{Lsmr, Solver};
use gpusparse::{Complex64, DeviceCsr, DeviceVector, Scalar};
use sprs::CsMat;

const USAGE: &str = "usage: solve [MATRIX [RHS]] [--x FILE] [--plot FILE]";
const PROGRESS_PERIOD: Duration = Duration::from_millis(250);

#[derive(Default)]
struct Files {
    matrix: Option<OsString>,
    rhs: Option<OsString>,
    x: Option<OsString>,
    plot: Option<OsString>,
}

impl Files {
    fn from_arguments() -> Result<Self, Box<dyn Error>> {
        let (mut files, mut arguments) = (Self::default(), std::env::args_os().skip(1));
        while let Some(argument) = arguments.next() {
            match argument.to_str() {
                Some("--x") => files.x = Some(arguments.next().ok_or(USAGE)?),
                Some("--plot") => files.plot = Some(arguments.next().ok_or(USAGE)?),
                Some(other) if other.starts_with('-') => return Err(USAGE.into()),
                _ if files.matrix.is_none() => files.matrix = Some(argument),
                _ if files.rhs.is_none() => files.rhs = Some(argument),
                _ => return Err(USAGE.into()),
            }
        }
        Ok(files)
    }
}

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    let files = Files::from_arguments()?;
    let (name, matrix) = file_or_mesh(files.matrix.clone())?;
    let rhs = files.rhs.as_ref().map(read_matrix_market_vector::<Complex64>).transpose()?;
    match matrix {
        Input::Real(matrix) if rhs.iter().flatten().all(|value| value.im == 0.0) => {
            solve(&name, &matrix, rhs.map(|b| b.iter().map(|value| value.re).collect()), &files)
        }
        Input::Real(matrix) => {
            solve(&name, &matrix.map(|&value| Complex64::from(value)), rhs, &files)
        }
        Input::Complex(matrix) => solve(&name, &matrix, rhs, &files),
    }
}

fn solve<T: Scalar>(name: &str, matrix: &CsMat<T>, rhs: Option<Vec<T>>, files: &Files) -> Outcome {
    let (a, (rows, cols)) = (DeviceCsr::upload(matrix)?, matrix.shape());
    let b = rhs.map_or_else(|| a.row_sums(), |b| DeviceVector::upload(&b))?;
    println!("{name}: {rows} x {cols} with {} entries, on {}", a.nnz(), a.device());

    let (start, mut x, mut history) = (Instant::now(), DeviceVector::zeros(cols)?, vec![1.0]);
    let mut last_shown = start;
    let watch = |iteration, residual| {
        history.push(residual);
        if last_shown.elapsed() >= PROGRESS_PERIOD {
            println!("iteration {iteration:>6}: relative residual {residual:.1e}");
            last_shown = Instant::now();
        }
        ControlFlow::Continue(())
    };
    let solved = if rows == cols {
        let mut solver = Solver::new(&a)?;
        println!("set up in {:.1?}, as {}", start.elapsed(), solver.format());
        solver.multigrid().inspect(|multigrid| println!("{multigrid}"));
        solver.solve_with(&b, &mut x, watch)
    } else {
        Lsmr::new().solve_with(&a, &b, &mut x, watch)
    };
    let time = start.elapsed();

    // The plot is of most use where the solve has failed.
    if let Some(path) = &files.plot {
        std::fs::write(path, common::plot::svg(name, &history))
            .map_err(|error| format!("{}: {error}", path.display()))?;
    }
    println!("{}\ntook {time:.1?} in all", solved?);
    files.x.iter().try_for_each(|path| Ok(write_matrix_market_vector(path, &x.to_vec()?)?))
}
