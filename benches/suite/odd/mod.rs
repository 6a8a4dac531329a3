//! The `odd` set. Its shapes run first, and then the cases on tuned matrices that they are compared
//! with, so that it needs no earlier run.
//!
//! The nearest case must have taken the same [`Route`]: a transpose that sorts is compared with one
//! that sorts. Where the most similar tuned matrix takes another route, the others are tried.

mod shapes;

use std::thread;

use crate::case::Case;
use crate::form::Route;
use crate::generate::Structure;
use crate::input::Input;
use crate::settings::Settings;
use crate::timer::{Effort, Timer};
use crate::workloads::{CIRCUIT, ELASTICITY, POISSON, RMAT, Tuned, UNIFORM, WEIGHTS};
use crate::{Suite, catching, measure};

/// In the order in which they are tried. The last two are made only if a route needs them.
static REFERENCES: [Tuned; 6] = [POISSON, CIRCUIT, WEIGHTS, UNIFORM, ELASTICITY, RMAT];

/// So much smaller, the matrices still get the kernels that are specialised for large ones.
const WARM_UP_SCALE: f64 = 1.0 / 32.0;

/// A case that was measured, with its row in the report.
struct Measured {
    case: Case,
    route: Route,
    row: usize,
}

/// The search for the nearest case of an odd one.
struct Search {
    odd: Measured,
    /// The most similar tuned matrix, and the case to run on it or on another.
    nearest: (&'static str, Case),
    /// Whether the best so far took the same route, and whether it is on the most similar matrix.
    best: (bool, bool),
}

pub fn run(suite: &mut Suite<'_>) {
    let (settings, mut shapes) = (suite.settings, shapes::all());
    for shape in &mut shapes {
        shape.cases.retain(|case| settings.selects(&case.id(shape.name).to_string()));
    }
    let nearest = shapes.iter().flat_map(|it| it.cases.iter().map(|&case| it.nearest(case).1));
    let nearest = distinct(nearest);
    let odd = shapes.iter().map(|shape| (&shape.structure, &shape.cases[..]));
    let tuned = REFERENCES.iter().map(|tuned| (&tuned.structure, &nearest[..]));
    warm_up(settings, &odd.chain(tuned).collect::<Vec<_>>());

    let mut searches = Vec::new();
    for shape in &shapes {
        let search =
            |odd: Measured| Search { nearest: shape.nearest(odd.case), odd, best: (false, false) };
        searches.extend(
            measure_all(suite, shape.name, &shape.structure, &shape.cases).into_iter().map(search),
        );
    }
    for &Tuned { name, ref structure, .. } in &REFERENCES {
        let open = searches.iter().filter(|search| search.nearest.0 == name || !search.best.0);
        let cases = distinct(open.map(|search| search.nearest.1));
        for tuned in measure_all(suite, name, structure, &cases) {
            for search in searches.iter_mut().filter(|search| search.nearest.1 == tuned.case) {
                let likeness = (search.odd.route == tuned.route, search.nearest.0 == name);
                if likeness > search.best {
                    search.best = likeness;
                    suite.report.set_nearest(search.odd.row, tuned.row);
                }
            }
        }
    }
    for search in searches.iter().filter(|search| search.best == (false, false)) {
        suite.report.fail_comparison(search.odd.row);
    }
}

fn distinct(cases: impl Iterator<Item = Case>) -> Vec<Case> {
    let mut kept = Vec::new();
    for case in cases {
        if !kept.contains(&case) {
            kept.push(case);
        }
    }
    kept
}

fn measure_all(
    suite: &mut Suite<'_>,
    name: &str,
    structure: &Structure,
    cases: &[Case],
) -> Vec<Measured> {
    if cases.is_empty() {
        return Vec::new();
    }
    let Some(input) = suite.input(name, structure, suite.settings.scale) else { return Vec::new() };
    let measure = |&case: &Case| {
        let id = case.id(name);
        if !shapes::fits(case, &input) {
            println!("{id}: left out, since the format would be nearly all zeros");
            return None;
        }
        let measurement = suite.measure(&input, case, &id)?;
        Some(Measured {
            case,
            route: measurement.route,
            row: suite.report.add(id, None, measurement),
        })
    };
    let measured = cases.iter().filter_map(measure).collect();
    drop(input);
    suite.settings.device.trim();
    measured
}

/// Runs everything at once on small matrices, so that a GPU's kernels compile on all cores and not
/// one after the other. A case that fails here will fail again, and is reported then.
fn warm_up(settings: &Settings, matrices: &[(&Structure, &[Case])]) {
    let run = |index: usize, structure: &Structure, cases: &[Case]| {
        let input = Input::new(structure, settings.scale * WARM_UP_SCALE, false)?;
        let timer = Timer::new(settings.device, Effort::Brief);
        // Each thread starts at another case, or all would wait for the same kernel.
        let (later, first) = cases.split_at(index * cases.len() / matrices.len());
        for &case in first.iter().chain(later).filter(|&&case| shapes::fits(case, &input)) {
            drop(catching(|| measure::case(&input, case, &case.id("warm-up"), &timer)));
        }
        Ok(())
    };
    thread::scope(|scope| {
        for (index, &(structure, cases)) in matrices.iter().enumerate() {
            if !cases.is_empty() {
                scope.spawn(move || drop(catching(|| run(index, structure, cases))));
            }
        }
    });
}
