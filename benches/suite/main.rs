//! The benchmark suite: every operation against the copy floor and against cuSPARSE.
//!
//! `cargo bench --bench suite -- [FILTER]` runs the cases whose ids, such as
//! `to_gebsr/poisson/2x2`, match the regular expression. The rest comes from the environment:
//!
//! | variable | meaning |
//! |---|---|
//! | `GPUSPARSE_BENCH_SET` | `targets` (the default), `algebra`, `solvers`, `wide`, `offsets64` or `odd`. `wide` and `offsets64` are compared with the latest `targets` run in the output folder, and `odd` with cases of its own run. `offsets64` needs the feature `test-hooks` and `GPUSPARSE_TEST_NARROW_LIMIT=0`. |
//! | `GPUSPARSE_BENCH_QUICK=1` | No peer, no checks and few samples: for tuning and under a profiler. |
//! | `GPUSPARSE_BENCH_SCALE` | A factor on the number of entries. The default is 1 on a GPU and 0.01 elsewhere; 0.1 is about 5 M entries. |
//! | `GPUSPARSE_BENCH_MATRICES` | A folder of Matrix Market files, whose patterns join the sets `wide` and `algebra`. |
//! | `GPUSPARSE_BENCH_OUT` | The folder for the tables and the chart, by default `target/suite`. |
//! | `GPUSPARSE_BENCH_EXPORT=1` | Also writes the matrices there, for `benches/scipy_peer.py`. |

mod algebra;
mod case;
mod check;
mod cusparse;
mod first_call;
mod floor;
mod form;
mod generate;
mod input;
mod measure;
mod odd;
mod peer;
mod report;
mod settings;
mod solvers;
mod timer;
mod workloads;

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::process::ExitCode;
use std::time::Instant;

use gpusparse::{Complex32, Complex64, Device, RawOffsets, Scalar};

use case::{Case, Id};
use cusparse::{Card, Outcome};
use generate::Structure;
use input::Input;
use measure::Measurement;
use peer::Peer;
use report::Report;
use settings::{Set, Settings};
use timer::Timer;
use workloads::{ValueType, Workload};

fn main() -> Outcome<ExitCode> {
    let started = Instant::now();
    let device = Device::current()?;
    let settings = Settings::from_environment(device)?;
    if first_call::is_child() {
        first_call::run_as_child(&settings)?;
        return Ok(ExitCode::SUCCESS);
    }

    let card = Card::under(device)?;
    let peer = match &card {
        Some(card) if settings.wants_peer() => Some(Peer::new(card)?),
        _ => None,
    };
    let copy_rate = floor::copy_rate(device, card.as_ref())?;
    let peer_name = peer.as_ref().and_then(Peer::cusparse_version);
    let mut suite = Suite {
        settings: &settings,
        timer: Timer::new(device, settings.effort()),
        report: Report::new(&settings, copy_rate, peer_name)?,
    };

    let workloads = match settings.set {
        Set::Targets => workloads::targets(settings.scale),
        Set::Wide => workloads::wide(&settings)?,
        Set::Offsets64 => workloads::offsets64(settings.scale),
        Set::Algebra => algebra::workloads(&settings)?,
        Set::Solvers => solvers::workloads(settings.scale),
        Set::Odd => {
            odd::run(&mut suite);
            return suite.report.finish(started.elapsed());
        }
    };
    for workload in workloads {
        match workload.value_type {
            ValueType::F64 => suite.run::<f64>(&workload, |input, case| {
                peer.as_ref().map_or(Ok(None), |peer| peer.time(input, case))
            }),
            ValueType::F32 => suite.run::<f32>(&workload, |_, _| Ok(None)),
            ValueType::C32 => suite.run::<Complex32>(&workload, |_, _| Ok(None)),
            ValueType::C64 => suite.run::<Complex64>(&workload, |_, _| Ok(None)),
        }
        device.trim();
    }
    if settings.wants_first_calls() {
        let rows = suite.attempt(first_call::OPERATION, first_call::measure);
        for (id, measurement) in rows.into_iter().flatten() {
            suite.report.add(id, None, measurement);
        }
    }
    suite.report.finish(started.elapsed())
}

struct Suite<'a> {
    settings: &'a Settings,
    timer: Timer,
    report: Report<'a>,
}

impl Suite<'_> {
    /// Measures the selected cases of one matrix, which is generated only if there are any.
    fn run<T: Scalar>(
        &mut self,
        workload: &Workload,
        time_peer: impl Fn(&Input<T>, Case) -> Outcome<Option<f64>>,
    ) {
        let settings = self.settings;
        let cases: Vec<(Id, Case)> = (workload.cases.iter())
            .map(|case| (case.id(&workload.name), *case))
            .filter(|(id, _)| settings.selects(&id.to_string()))
            .collect();
        if cases.is_empty() {
            return;
        }
        let Some(input) = self.input(&workload.name, &workload.structure, workload.scale) else {
            return;
        };
        for (id, case) in cases {
            let Some(mut measurement) = self.measure(&input, case, &id) else { continue };
            let peer = self.attempt(&format!("the peer of {id}"), || time_peer(&input, case));
            measurement.peer_seconds = measurement.peer_seconds.or(peer.flatten());
            self.report.add(id, workload.nearest(case), measurement);
        }
    }

    fn input<T: Scalar>(
        &mut self,
        name: &str,
        structure: &Structure,
        scale: f64,
    ) -> Option<Input<T>> {
        let settings = self.settings;
        self.attempt(name, || prepare(name, structure, scale, settings))
    }

    fn measure<T: Scalar>(&mut self, input: &Input<T>, case: Case, id: &Id) -> Option<Measurement> {
        let outcome = catching(|| measure::case(input, case, id, &self.timer));
        self.report.keep_success(&id.to_string(), outcome)
    }

    fn attempt<R>(&mut self, what: &str, work: impl FnOnce() -> Outcome<R>) -> Option<R> {
        self.report.keep_success(what, catching(work))
    }
}

fn prepare<T: Scalar>(
    name: &str,
    structure: &Structure,
    scale: f64,
    settings: &Settings,
) -> Outcome<Input<T>> {
    let input = Input::new(structure, scale, !settings.quick)?;
    let ((rows, cols), entries) = (input.host.shape(), input.host.nnz());
    println!("{name}: {rows} x {cols}, {entries} entries");
    if settings.export {
        gpusparse::io::write_matrix_market(settings.out.join(format!("{name}.mtx")), &input.host)?;
    }
    let narrow = matches!(input.csr.as_raw()?.row_offsets, RawOffsets::I32(_));
    if narrow && settings.set == Set::Offsets64 {
        return Err("the offsets are 32-bit: build with the feature test-hooks and set \
                    GPUSPARSE_TEST_NARROW_LIMIT=0"
            .into());
    }
    Ok(input)
}

/// A wrong result can make its check panic, and the other cases must still run.
fn catching<R>(work: impl FnOnce() -> Outcome<R>) -> Outcome<R> {
    catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|_| Err("panicked".into()))
}
