//! Collects the rows, prints each as it comes, and ends with the tables and the chart.

mod chart;
mod misses;
mod tables;

use std::collections::HashMap;
use std::fmt::Write;
use std::fs;
use std::path::PathBuf;
use std::process::ExitCode;
use std::time::Duration;

use crate::case::Id;
use crate::cusparse::Outcome;
use crate::measure::Measurement;
use crate::settings::{Set, Settings};

struct Row {
    id: Id,
    measured: Measurement,
    /// The floor divided by the time.
    share: Option<f64>,
    /// The nearest tuned case of an untuned one, and its speed.
    nearest: Option<(Id, f64)>,
}

impl Row {
    /// How many times as fast as the peer.
    fn against_peer(&self) -> Option<f64> {
        Some(self.measured.peer_seconds? / self.measured.seconds)
    }

    fn against_nearest(&self) -> Option<f64> {
        Some(self.speed()? / self.nearest.as_ref()?.1)
    }

    /// What compares two cases of one operation on matrices of different sizes.
    fn speed(&self) -> Option<f64> {
        self.share.or(self.measured.transfer_rate)
    }

    /// Scratch memory as a part of input plus output.
    fn scratch_share(&self) -> Option<f64> {
        Some(self.measured.memory?.scratch as f64 / self.measured.floor_bytes? as f64)
    }
}

/// The rows of each operation, in the order in which the operations first ran.
fn by_operation(rows: &[Row]) -> Vec<Vec<&Row>> {
    let mut groups: Vec<Vec<&Row>> = Vec::new();
    for row in rows {
        match (groups.iter_mut()).find(|group| group[0].id.operation == row.id.operation) {
            Some(group) => group.push(row),
            None => groups.push(vec![row]),
        }
    }
    groups
}

pub struct Report<'a> {
    settings: &'a Settings,
    copy_rate: f64,
    conditions: String,
    /// From the latest run of the `targets` set, by id.
    tuned_shares: HashMap<String, f64>,
    rows: Vec<Row>,
    failures: Vec<String>,
}

impl<'a> Report<'a> {
    pub fn new(settings: &'a Settings, copy_rate: f64, cusparse: Option<String>) -> Outcome<Self> {
        fs::create_dir_all(&settings.out)?;
        let method = match cusparse {
            _ if settings.quick => "QUICK: results not checked, no peer".to_owned(),
            Some(version) => format!("results checked, {version}"),
            None => "results checked, no cuSPARSE".to_owned(),
        };
        let conditions = format!(
            "{} ({}), set {}, scale {}, copy rate {:.0} GB/s, {method}",
            settings.device,
            settings.device.description(),
            settings.set.name(),
            settings.scale,
            copy_rate / 1e9,
        );
        println!("{conditions}");
        // Without an earlier run the comparison with the nearest cases is left out.
        let earlier = fs::read_to_string(figures_path(settings, Set::Targets)).unwrap_or_default();
        let share_of = |line: &str| {
            let mut fields = line.split('\t');
            Some((fields.next()?.to_owned(), fields.nth(1)?.parse().ok()?))
        };
        Ok(Self {
            settings,
            copy_rate,
            conditions,
            tuned_shares: earlier.lines().filter_map(share_of).collect(),
            rows: Vec::new(),
            failures: Vec::new(),
        })
    }

    /// Returns the number of the new row.
    pub fn add(&mut self, id: Id, nearest: Option<Id>, measured: Measurement) -> usize {
        let floor = (measured.floor_bytes).map(|bytes| bytes as f64 / self.copy_rate);
        let with_share = |id: Id| Some(*self.tuned_shares.get(&id.to_string())?).map(|s| (id, s));
        let row = Row {
            share: floor.map(|floor| floor / measured.seconds),
            nearest: nearest.and_then(with_share),
            id,
            measured,
        };
        println!("{}", tables::line(&row));
        self.rows.push(row);
        self.rows.len() - 1
    }

    /// Compares one row with another of this run.
    pub fn set_nearest(&mut self, row: usize, nearest: usize) {
        let nearest = &self.rows[nearest];
        self.rows[row].nearest = nearest.speed().map(|speed| (nearest.id.clone(), speed));
    }

    pub fn fail_comparison(&mut self, row: usize) {
        let id = self.rows[row].id.to_string();
        self.keep_success::<()>(&id, Err("no nearest case could be measured".into()));
    }

    /// Prints an error at once and keeps it for the end.
    pub fn keep_success<R>(&mut self, what: &str, outcome: Outcome<R>) -> Option<R> {
        let record = |error| {
            let failure = format!("FAILED {what}: {error}");
            println!("{failure}");
            self.failures.push(failure);
        };
        outcome.map_err(record).ok()
    }

    pub fn finish(self, elapsed: Duration) -> Outcome<ExitCode> {
        if self.rows.is_empty() && self.failures.is_empty() {
            return Err("the filter matches no case of this set".into());
        }
        let mut text = tables::of_cases(&self.rows);
        let is_odd = self.settings.set == Set::Odd;
        if !is_odd {
            text += &tables::of_means(&self.rows);
        }
        for failure in &self.failures {
            writeln!(text, "\n{failure}")?;
        }
        writeln!(text, "\n{}; {elapsed:.0?}.", self.conditions)?;
        if is_odd {
            text += &misses::table(&self.rows);
        }
        print!("{text}");

        let path = self.settings.out.join(self.settings.set.name());
        fs::write(path.with_extension("md"), text.trim_start())?;
        let chart = chart::svg(&self.rows, self.settings.device.description())?;
        fs::write(path.with_extension("svg"), chart)?;
        fs::write(figures_path(self.settings, self.settings.set), self.figures())?;
        Ok(ExitCode::from(u8::from(!self.failures.is_empty())))
    }

    fn figures(&self) -> String {
        let line = |row: &Row| {
            let share = row.share.map(|share| share.to_string()).unwrap_or_default();
            format!("{}\t{}\t{share}\n", row.id, row.measured.seconds)
        };
        self.rows.iter().map(line).collect()
    }
}

/// The id, seconds and share of each case of a set, for the other sets and for `scipy_peer.py`.
fn figures_path(settings: &Settings, set: Set) -> PathBuf {
    settings.out.join(set.name()).with_extension("tsv")
}
