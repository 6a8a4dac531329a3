//! Heats a cube from one face, with every matrix made on the device, and draws a slice of it.
//!
//! ```sh
//! cargo run --release --example heat -- [PICTURE.svg [POINTS]]
//! ```
//!
//! The cube has 40 `POINTS` along each side, unless told. It holds a ball that conducts a hundred
//! times better than the rest. The face x = 0 is kept at 1, the opposite one at 0, and the others
//! are insulated. Each step of backward Euler is twice as long as the last.

mod common {
    pub mod exit;
    pub mod heat_map;
}

use std::process::ExitCode;
use std::time::Instant;

use common::exit::{Outcome, exit_code};
use gpusparse::algebra::SumPlan;
use gpusparse::precondition::Modes;
use gpusparse::solve::Solver;
use gpusparse::{DeviceCsr, DeviceVector, Result};

const USAGE: &str = "usage: heat [PICTURE.svg [POINTS]], with 2 to 1000 points";
const STEPS: i32 = 8;
const FIRST_STEP: f64 = 5e-4;

fn main() -> ExitCode {
    exit_code(run())
}

fn run() -> Outcome {
    let mut arguments = std::env::args_os().skip(1);
    let picture = arguments.next().unwrap_or("heat.svg".into());
    let side = arguments.next().map_or(Some(40), |text| text.to_str()?.parse().ok());
    let side: usize = side.filter(|side| (2..=1000).contains(side)).ok_or(USAGE)?;

    let (stiffness, mass) = (stiffness(side)?, DeviceCsr::identity(side.pow(3))?);
    let plan = SumPlan::new(&mass, &stiffness)?;
    let faces: Vec<usize> =
        (0..side * side).flat_map(|line| [line * side, (line + 1) * side - 1]).collect();
    let face_temperatures = DeviceVector::upload(&[1.0, 0.0].repeat(side * side))?;
    println!("{} unknowns on {}", side.pow(3), mass.device());

    let (mut temperatures, mut time) = (DeviceVector::zeros(side.pow(3))?, 0.0);
    let mut solver: Option<Solver<f64>> = None;
    for dt in (0..STEPS).map(|step| FIRST_STEP * 2_f64.powi(step)) {
        let (start, mut b) = (Instant::now(), temperatures.clone());
        let mut a = plan.linear_combination(1.0, &mass, dt, &stiffness)?;
        a.constrain(&faces, &face_temperatures, &mut b)?;
        let solver = match &mut solver {
            Some(solver) => solver.refresh(&a).map(|()| solver)?,
            // Naming the modes asks for multigrid, which the later and longer steps need.
            none => none.insert(Solver::with_modes(&a, &Modes::constants(1)?)?),
        };
        let iterations = solver.solve(&b, &mut temperatures)?.iterations;
        time += dt;
        let mean = temperatures.sum()? / temperatures.len() as f64;
        println!(
            "t = {time:.4}: mean {mean:.4}, after {iterations} iterations in {:.1?}",
            start.elapsed()
        );
    }
    solver.as_ref().and_then(Solver::multigrid).inspect(|multigrid| println!("{multigrid}"));

    let middle = side / 2 * side * side;
    let slice = temperatures.range(middle..middle + side * side)?.to_vec()?;
    std::fs::write(
        &picture,
        common::heat_map::svg(&format!("t = {time:.4}, z = 0.5"), side, &slice),
    )
    .map_err(|error| format!("{}: {error}", picture.display()))?;
    println!("drew {}", picture.display());
    Ok(())
}

/// `Gᵀ C G`. The gradient `G` has a row for each link between two points, and `C` is their
/// conductances.
fn stiffness(side: usize) -> Result<DeviceCsr<f64>> {
    let (same, spacing) = (DeviceCsr::<f64>::identity(side)?, 1.0 / (side - 1) as f64);
    let slope = &(&same.submatrix(1.., ..)? - &same.submatrix(..side - 1, ..)?) / spacing;
    let along = |x: &DeviceCsr<f64>, y: &DeviceCsr<f64>, z: &DeviceCsr<f64>| z.kron(y)?.kron(x);
    let gradient = DeviceCsr::vstack(&[
        &along(&slope, &same, &same)?,
        &along(&same, &slope, &same)?,
        &along(&same, &same, &slope)?,
    ])?;

    // The square of each point's distance from the centre is a sum over the axes.
    let squares: Vec<f64> = (0..side).map(|at| (at as f64 * spacing - 0.5).powi(2)).collect();
    let squares = DeviceCsr::from_diagonal(&DeviceVector::upload(&squares)?)?;
    let mut beyond = (along(&squares, &same, &same)?
        + along(&same, &squares, &same)?
        + along(&same, &same, &squares)?)
    .diagonal()?;
    beyond.shift(-0.25_f64.powi(2))?;
    // 1 outside the ball, and 0.01 inside. A link has half the resistance of each of its ends.
    let mut resistances = beyond.signs()? * 0.495;
    resistances.shift(0.505)?;
    let ends = gradient.with_values(&(gradient.values().modulus()? * (spacing / 2.0)))?;
    let mut flux = gradient.clone();
    flux.scale_rows(&ends.mul_vec(&resistances)?.reciprocal()?)?;
    gradient.transpose()?.mul_sparse(&flux)
}
