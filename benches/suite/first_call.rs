//! The first call of each operation in a new process: once with an empty kernel cache, then once
//! with the cache that the first process left.
//!
//! One process calls all operations in turn, so a kernel that several share counts for the first.
//! Another does nothing but solve.

use std::env;
use std::process::{Command, Stdio};

use gpusparse::{DeviceCsr, DeviceMatrix, DeviceVector, HybWidth};

use crate::case::Id;
use crate::cusparse::Outcome;
use crate::generate::Structure;
use crate::input::SPMM_COLUMNS;
use crate::measure::Measurement;
use crate::settings::Settings;
use crate::solvers::System;
use crate::timer::Queue;

pub const OPERATION: &str = "first_call";
pub const COLD: &str = "cold";
pub const CACHED: &str = "cached";
const CALLS: &str = "--first-calls";
const SOLVE: &str = "--first-solve";

pub fn is_child() -> bool {
    env::args().any(|arg| arg == CALLS || arg == SOLVE)
}

pub fn measure() -> Outcome<Vec<(Id, Measurement)>> {
    let cache = tempfile::tempdir()?;
    let mut rows = Vec::new();
    for (state, flag) in [COLD, CACHED].into_iter().flat_map(|it| [(it, CALLS), (it, SOLVE)]) {
        let child = Command::new(env::current_exe()?)
            .arg(flag)
            .env("GPUSPARSE_CACHE_DIR", cache.path().join(format!("kernels{flag}")))
            // The vendors' compilers keep caches of their own.
            .envs([("CUDA_CACHE_DISABLE", "1"), ("AMD_COMGR_CACHE", "0")])
            .stderr(Stdio::inherit())
            .output()?;
        if !child.status.success() {
            return Err(format!("the {state} process ended with {}", child.status).into());
        }
        for line in String::from_utf8(child.stdout)?.lines() {
            let (call, seconds) = line.split_once(' ').ok_or("a line without a time")?;
            let id = Id {
                operation: OPERATION,
                matrix: state.to_owned(),
                variant: Some(call.to_owned()),
            };
            rows.push((id, Measurement::of(seconds.parse()?)));
        }
    }
    Ok(rows)
}

/// Prints a name and a time for each call. The matrix is large, as a large matrix may get kernels
/// of its own.
pub fn run_as_child(settings: &Settings) -> Outcome {
    fn first<R>(name: &str, call: impl FnOnce() -> gpusparse::Result<R>) -> Outcome<R> {
        let mut result = None;
        let device = gpusparse::Device::current()?;
        let seconds = device.sample(|| call().map(|value| result = Some(value)))?;
        println!("{name} {seconds}");
        Ok(result.expect("the call succeeded"))
    }

    if env::args().any(|arg| arg == SOLVE) {
        let laplace = Structure::System(System::Laplace).generate::<f64>(settings.scale)?;
        let (a, b) =
            (DeviceCsr::upload(&laplace)?, DeviceVector::upload(&vec![1.0; laplace.rows()])?);
        first("solve", || a.solve(&b))?;
        return first("second_solve", || a.solve(&b)).map(drop);
    }
    let a = DeviceCsr::upload(&Structure::Elasticity.generate::<f64>(settings.scale)?)?;
    let n = a.shape().0;
    let ones = vec![1.0; n * SPMM_COLUMNS];
    let x = DeviceVector::upload(&ones[..n])?;
    let dense = DeviceMatrix::upload((n, SPMM_COLUMNS), &ones)?;

    let blocks = first("to_gebsr", || a.to_gebsr_with((3, 3)))?;
    first("to_csr", || blocks.to_csr())?;
    first("compress", || a.compress(0.5))?;
    first("choose_shape", || a.to_gebsr())?;
    let hyb = first("to_hyb", || a.to_hyb(HybWidth::Mean))?;
    first("from_hyb", || hyb.to_csr())?;
    first("transpose", || a.transpose())?;
    first("spmv_csr", || a.mul_vec(&x))?;
    first("spmv_gebsr", || blocks.mul_vec(&x))?;
    first("spmv_hyb", || hyb.mul_vec(&x))?;
    first("optimize", || a.optimize())?;
    first("spmm", || a.mul_mat(&dense))?;
    Ok(())
}
