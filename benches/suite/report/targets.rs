//! The targets, and how the measured rows stand against them.

use super::Row;
use super::tables::{geometric_mean, markdown, milliseconds, percent, times};
use crate::first_call::{self, CACHED, COLD};
use crate::settings::Settings;
use crate::workloads::SMALL;

/// A number that a row may have.
#[derive(Clone, Copy)]
struct Figure {
    name: &'static str,
    of: fn(&Row) -> Option<f64>,
    show: fn(f64) -> String,
}

const SHARE: Figure = Figure { name: "share", of: |row| row.share, show: percent };
const VS_PEER: Figure = Figure { name: "vs peer", of: Row::against_peer, show: times };
const VS_ROC: Figure = Figure { name: "vs roc", of: Row::against_rocsparse, show: times };
const VS_BOTH: Figure = Figure {
    name: "vs faster of peer and roc",
    of: |row| Some(row.against_peer()?.min(row.against_rocsparse()?)),
    show: times,
};
const VS_NEAREST: Figure = Figure { name: "vs nearest", of: Row::against_nearest, show: times };
const SCRATCH: Figure = Figure { name: "scratch", of: Row::scratch_share, show: percent };
const TIME: Figure =
    Figure { name: "ms", of: |row| Some(row.measured.seconds), show: milliseconds };

#[derive(Clone, Copy)]
enum Goal {
    /// The geometric mean is at least this.
    Mean(Figure, f64),
    /// Every case reaches this.
    Each(Figure, f64),
    /// All cases but so many reach this.
    AllBut(usize, Figure, f64),
    /// No case exceeds this.
    AtMost(Figure, f64),
}
use Goal::{AllBut, AtMost, Each, Mean};

/// Over the large cases of an operation.
const OF_OPERATIONS: [(&str, &[Goal]); 34] = [
    ("to_gebsr", &[Mean(SHARE, 0.5), AllBut(3, VS_BOTH, 2.0), Each(VS_BOTH, 1.4)]),
    ("to_csr", &[Mean(SHARE, 0.8), Each(VS_BOTH, 1.0)]),
    ("compress", &[Mean(SHARE, 0.65), Each(VS_BOTH, 1.5)]),
    ("to_hyb", &[Mean(SHARE, 0.7), Each(VS_ROC, 1.0)]),
    ("from_hyb", &[Mean(SHARE, 0.65), Each(VS_ROC, 1.0)]),
    ("upload", &[Each(VS_PEER, 3.0)]),
    ("download", &[Each(VS_PEER, 4.0)]),
    ("transpose", &[Mean(VS_PEER, 1.5), Each(VS_PEER, 1.0)]),
    ("triplets", &[Each(VS_PEER, 3.0)]),
    ("choose_shape", &[Each(VS_PEER, 1.0)]),
    ("refresh", &[Mean(SHARE, 0.7)]),
    ("spmv_csr", &[Mean(VS_PEER, 1.2), Each(VS_PEER, 0.95)]),
    ("spmv_gebsr", &[Mean(VS_PEER, 2.5)]),
    ("spmv_hyb", &[Mean(VS_PEER, 1.1)]),
    ("spmv_optimized", &[Mean(VS_PEER, 1.4)]),
    ("spmm", &[Mean(VS_PEER, 1.5), Each(VS_PEER, 1.0)]),
    ("mul_sparse", &[Mean(VS_PEER, 5.0), Each(VS_PEER, 2.0), AtMost(SCRATCH, 0.5)]),
    ("sum", &[Mean(SHARE, 0.6), Each(VS_PEER, 1.0)]),
    ("sum_one_pattern", &[Each(SHARE, 0.9)]),
    ("scale", &[Each(SHARE, 0.9)]),
    ("submatrix", &[Mean(SHARE, 0.65)]),
    ("triangle", &[Mean(SHARE, 0.65)]),
    ("stack", &[Mean(SHARE, 0.65)]),
    ("permute", &[Mean(SHARE, 0.2)]),
    ("from_dense", &[Each(SHARE, 0.6)]),
    ("to_dense", &[Each(SHARE, 0.8)]),
    ("triangular", &[Mean(VS_PEER, 3.0), Each(VS_PEER, 2.3)]),
    ("analysis", &[Mean(VS_PEER, 1.0)]),
    ("ilu0", &[Mean(VS_PEER, 3.0), Each(VS_PEER, 1.0)]),
    ("ic0", &[Mean(VS_PEER, 3.0), Each(VS_PEER, 1.0)]),
    ("refresh_ilu0", &[Mean(VS_PEER, 1.5)]),
    ("refresh_ic0", &[Mean(VS_PEER, 1.5)]),
    ("bicgstab_iteration", &[Each(SHARE, 0.8)]),
    ("gmres_iteration", &[Each(SHARE, 0.8)]),
];

type Selection = fn(&Row) -> bool;

const OF_SELECTIONS: [(&str, Selection, Goal); 5] = [
    (
        "spmv_gebsr on poisson, elasticity, weights",
        |row| {
            row.id.operation == "spmv_gebsr"
                && ["poisson", "elasticity", "weights"].contains(&row.id.matrix.as_str())
        },
        Each(SHARE, 0.85),
    ),
    (SMALL, |row| row.id.matrix == SMALL, Each(VS_PEER, 2.0)),
    (
        "first call, nothing cached",
        |row| row.id.operation == first_call::OPERATION && row.id.matrix == COLD,
        AtMost(TIME, 1.5),
    ),
    (
        "first call, disk cache",
        |row| row.id.operation == first_call::OPERATION && row.id.matrix == CACHED,
        AtMost(TIME, 0.05),
    ),
    (
        "large cases that do not sort",
        |row| {
            let sorts = ["transpose", "triplets", "mul_sparse", "mul_planned", "permute"];
            row.id.matrix != SMALL && !sorts.contains(&row.id.operation)
        },
        AtMost(SCRATCH, 0.15),
    ),
];

/// The targets that the rows have figures for. They are stated for a GPU at full size.
pub fn table(rows: &[Row], settings: &Settings) -> String {
    let mut body = Vec::new();
    let mut judge = |name: &str, selects: &dyn Fn(&Row) -> bool, goal: Goal| {
        let selected = rows.iter().filter(|row| selects(row));
        if let Some((target, measured, met)) = goal.judge(selected) {
            let verdict = if met { "met" } else { "MISSED" };
            let verdict = settings.is_full_size_on_gpu().then(|| verdict.to_owned());
            let name = name.to_owned();
            body.push(vec![Some(name), Some(target), Some(measured), verdict]);
        }
    };
    for (operation, goals) in OF_OPERATIONS {
        let large = |row: &Row| row.id.operation == operation && row.id.matrix != SMALL;
        if settings.is_tuned() {
            goals.iter().for_each(|&goal| judge(operation, &large, goal));
        } else {
            judge(operation, &large, Each(VS_NEAREST, 0.75));
        }
    }
    for (name, selects, goal) in OF_SELECTIONS {
        judge(name, &selects, goal);
    }
    markdown(&["cases", "target", "measured", "verdict"], body)
}

impl Goal {
    /// The target and the measured state in words, and whether the target is met.
    fn judge<'a>(self, rows: impl Iterator<Item = &'a Row>) -> Option<(String, String, bool)> {
        let (Mean(figure, bound)
        | Each(figure, bound)
        | AllBut(_, figure, bound)
        | AtMost(figure, bound)) = self;
        let Figure { name, of, show } = figure;
        let mut values: Vec<(f64, &Row)> = rows.filter_map(|row| Some((of(row)?, row))).collect();
        values.sort_by(|a, b| a.0.total_cmp(&b.0));
        let (&(least, lowest), &(most, highest)) = (values.first()?, values.last()?);
        let mean = geometric_mean(values.iter().map(|&(value, _)| value))?;
        let below = values.partition_point(|&(value, _)| value < bound);
        let reached = format!("{} of {}", values.len() - below, values.len());
        let limit = show(bound);
        Some(match self {
            Mean(..) => (format!("mean {name} {limit}"), show(mean), mean >= bound),
            Each(..) => (
                format!("each {name} {limit}"),
                format!("{reached}; worst {} {}", show(least), lowest.id.label()),
                below == 0,
            ),
            AllBut(spared, ..) => {
                (format!("all but {spared} {name} {limit}"), reached, below <= spared)
            }
            AtMost(..) => (
                format!("{name} at most {limit}"),
                format!("worst {} {}", show(most), highest.id),
                most <= bound,
            ),
        })
    }
}
