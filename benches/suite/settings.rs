//! What the command line and the environment ask for. The variables are listed in `main.rs`.

use std::env;
use std::path::PathBuf;

use gpusparse::Device;
use regex::Regex;

use crate::cusparse::Outcome;
use crate::first_call;
use crate::timer::Effort;

/// Keeps a run of all cases on two cores well under a minute.
const SCALE_WITHOUT_GPU: f64 = 0.01;

#[derive(Clone, Copy, PartialEq)]
pub enum Set {
    /// The cases that the kernels are tuned on.
    Targets,
    /// Sums, sparse products and selections, on the matrices that they are tuned on.
    Algebra,
    /// Triangular solves and preconditioners, on systems with their real values.
    Solvers,
    /// Other value types, block shapes, structures and sizes.
    Wide,
    /// The matrices of `Targets` with 64-bit offsets, which only a whole process can switch to.
    Offsets64,
    /// Extreme shapes through every operation, in search of cliffs.
    Odd,
}

impl Set {
    pub fn name(self) -> &'static str {
        match self {
            Self::Targets => "targets",
            Self::Algebra => "algebra",
            Self::Solvers => "solvers",
            Self::Wide => "wide",
            Self::Offsets64 => "offsets64",
            Self::Odd => "odd",
        }
    }

    fn named(name: &str) -> Outcome<Self> {
        let sets =
            [Self::Targets, Self::Algebra, Self::Solvers, Self::Wide, Self::Offsets64, Self::Odd];
        let set = sets.into_iter().find(|set| set.name() == name);
        let names = sets.map(Self::name);
        Ok(set.ok_or_else(|| format!("GPUSPARSE_BENCH_SET is {name:?}, not one of {names:?}"))?)
    }
}

pub struct Settings {
    pub device: Device,
    pub set: Set,
    pub quick: bool,
    pub scale: f64,
    pub matrices: Option<PathBuf>,
    pub out: PathBuf,
    pub export: bool,
    filter: Option<Regex>,
}

impl Settings {
    pub fn from_environment(device: Device) -> Outcome<Self> {
        let variable = |name| env::var(format!("GPUSPARSE_BENCH_{name}")).ok();
        let is_on = |name| variable(name).is_some_and(|value| value == "1");
        let scale = match variable("SCALE") {
            Some(text) => (text.parse().ok())
                .filter(|scale| (1e-4..=20.0).contains(scale))
                .ok_or_else(|| format!("GPUSPARSE_BENCH_SCALE is {text:?}, not 0.0001 to 20"))?,
            None if device.is_gpu() => 1.0,
            None => SCALE_WITHOUT_GPU,
        };
        // `cargo bench` adds the flag `--bench`.
        let filter = env::args().skip(1).find(|arg| !arg.starts_with('-'));
        Ok(Self {
            device,
            set: variable("SET").map_or(Ok(Set::Targets), |name| Set::named(&name))?,
            quick: is_on("QUICK"),
            scale,
            matrices: variable("MATRICES").map(PathBuf::from),
            out: variable("OUT").unwrap_or("target/suite".into()).into(),
            export: is_on("EXPORT"),
            filter: filter.as_deref().map(Regex::new).transpose()?,
        })
    }

    pub fn selects(&self, id: &str) -> bool {
        self.filter.as_ref().is_none_or(|regex| regex.is_match(id))
    }

    pub fn effort(&self) -> Effort {
        match (self.quick, self.set) {
            (false, _) => Effort::Full,
            (true, Set::Odd) => Effort::Brief,
            (true, _) => Effort::Quick,
        }
    }

    /// The other sets are judged against this crate's own nearest case.
    pub fn is_tuned(&self) -> bool {
        matches!(self.set, Set::Targets | Set::Algebra | Set::Solvers)
    }

    pub fn wants_peer(&self) -> bool {
        self.is_tuned() && !self.quick
    }

    /// They compile every kernel again, so a quick run has to ask for them.
    pub fn wants_first_calls(&self) -> bool {
        self.set == Set::Targets
            && self.selects(first_call::OPERATION)
            && (!self.quick || self.filter.is_some())
    }
}
