//! The Markdown tables of cases and of means. A column with nothing in it is left out.

use super::{Row, by_operation};
use crate::first_call;
use crate::workloads::SMALL;

pub type Cells = Vec<Option<String>>;

const LEGEND: &str = "
Share is the floor over the time, and the floor is input plus output at the copy rate. 2x is twice
as fast. The peer is cuSPARSE; for upload and download it is a plain copy, and for choose_shape the
conversion to the chosen shape plus one more (to 2x2 if 1x1 is chosen). Scratch is a part of input
plus output. A format pays after so many products, against this crate's CSR product.
";

const CASE_HEADER: [&str; 8] =
    ["ms", "share", "peer ms", "vs peer", "vs nearest", "peak MB", "scratch", "note"];

pub fn percent(share: f64) -> String {
    format!("{:.0}%", 100.0 * share)
}

pub fn times(ratio: f64) -> String {
    format!("{}x", three_digits(ratio))
}

pub fn milliseconds(seconds: f64) -> String {
    three_digits(1e3 * seconds)
}

fn three_digits(value: f64) -> String {
    let decimals = (2.0 - value.log10().floor()).clamp(0.0, 4.0) as usize;
    format!("{value:.decimals$}")
}

pub fn geometric_mean(values: impl IntoIterator<Item = f64>) -> Option<f64> {
    let logs: Vec<f64> = values.into_iter().map(f64::ln).collect();
    (!logs.is_empty()).then(|| (logs.iter().sum::<f64>() / logs.len() as f64).exp())
}

fn cells(row: &Row) -> [Option<String>; CASE_HEADER.len()] {
    let measured = &row.measured;
    let nearest = row.against_nearest().zip(row.nearest.as_ref());
    [
        Some(milliseconds(measured.seconds)),
        row.share.map(percent),
        measured.peer_seconds.map(milliseconds),
        row.against_peer().map(times),
        nearest.map(|(ratio, (id, _))| format!("{} {}", times(ratio), id.label())),
        (measured.memory).map(|memory| memory.peak.div_ceil(1_000_000).to_string()),
        row.scratch_share().map(percent),
        measured.note.clone(),
    ]
}

/// One row on its own.
pub fn line(row: &Row) -> String {
    let named = |(name, cell): (&str, Option<String>)| Some(format!("{name} {}", cell?));
    let cells = CASE_HEADER.into_iter().zip(cells(row)).filter_map(named);
    format!("{}: {}", row.id, cells.collect::<Vec<_>>().join(", "))
}

pub fn of_cases(rows: &[Row]) -> String {
    let table = |rows: Vec<&Row>| {
        let header = [&[rows[0].id.operation][..], &CASE_HEADER].concat();
        let labelled = |row: &&Row| [&[Some(row.id.label())][..], &cells(row)].concat();
        markdown(&header, rows.iter().map(labelled).collect())
    };
    let tables: String = by_operation(rows).into_iter().map(table).collect();
    tables + LEGEND
}

pub fn of_means(rows: &[Row]) -> String {
    let means = |mut rows: Vec<&Row>| {
        let operation = rows[0].id.operation;
        rows.retain(|row| row.id.matrix != SMALL && operation != first_call::OPERATION);
        let mean = |of: fn(&Row) -> Option<f64>| geometric_mean(rows.iter().filter_map(|r| of(r)));
        (!rows.is_empty()).then(|| {
            vec![
                Some(operation.to_owned()),
                Some(rows.len().to_string()),
                mean(|row| row.share).map(percent),
                mean(Row::against_peer).map(times),
                mean(Row::against_nearest).map(times),
            ]
        })
    };
    let header = ["geometric mean", "cases", "share", "vs peer", "vs nearest"];
    let body = by_operation(rows).into_iter().filter_map(means);
    markdown(&header, body.collect())
}

pub fn markdown(header: &[&str], body: Vec<Cells>) -> String {
    if body.is_empty() {
        return String::new();
    }
    let used: Vec<usize> = (0..header.len())
        .filter(|&column| body.iter().any(|cells| cells[column].is_some()))
        .collect();
    let line = |cell: &dyn Fn(usize) -> String| {
        let cells: Vec<String> = used.iter().map(|&column| cell(column)).collect();
        format!("|{}|\n", cells.join("|"))
    };
    let mut text = format!("\n{}", line(&|column| header[column].to_owned()));
    text += &line(&|_| "-".to_owned());
    for cells in &body {
        text += &line(&|column| cells[column].clone().unwrap_or_default());
    }
    text
}
