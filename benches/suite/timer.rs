//! Wall-clock timing. A sample is one call with the device idle before and after, and a time is
//! the median of samples, in seconds.

use std::cell::RefCell;
use std::error::Error;
use std::time::{Duration, Instant};

use criterion::{Criterion, SamplingMode};
use gpusparse::Device;

use crate::case::Id;
use crate::cusparse::Outcome;

/// A product is timed as this many queued calls.
const QUEUED_PRODUCTS: usize = 10;

/// Criterion makes some forty calls. Calls slower than this get a few samples without it.
const SLOWEST_FOR_CRITERION: Duration = Duration::from_millis(8);

/// Something that runs work in the background.
pub trait Queue {
    fn wait(&self) -> Outcome;

    /// The time of one call. Its result is dropped after the clock has stopped.
    fn sample<R, E: Into<Box<dyn Error>>>(
        &self,
        call: impl FnOnce() -> Result<R, E>,
    ) -> Outcome<f64> {
        self.wait()?;
        let start = Instant::now();
        let _result = call().map_err(Into::into)?;
        self.wait()?;
        Ok(start.elapsed().as_secs_f64())
    }

    /// The time of one product among several that are queued together.
    fn sample_product<E: Into<Box<dyn Error>>>(
        &self,
        mut product: impl FnMut() -> Result<(), E>,
    ) -> Outcome<f64> {
        let all = self.sample(|| (0..QUEUED_PRODUCTS).try_for_each(|_| product()))?;
        Ok(all / QUEUED_PRODUCTS as f64)
    }
}

impl Queue for Device {
    fn wait(&self) -> Outcome {
        Ok(self.synchronize()?)
    }
}

/// The median of up to 50 samples of a fast call, 3 of a slow one and 1 of a very slow one.
/// The caller has warmed the call up.
pub fn median_of_few(sample: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
    median_within([(3, 400), (50, 20)], sample)
}

/// Samples for as long as one of the `limits` allows. Each is a count and a time in milliseconds.
fn median_within(
    limits: [(usize, u64); 2],
    mut sample: impl FnMut() -> Outcome<f64>,
) -> Outcome<f64> {
    let start = Instant::now();
    let mut samples = vec![sample()?];
    while limits.iter().any(|&(count, milliseconds)| {
        samples.len() < count && start.elapsed() < Duration::from_millis(milliseconds)
    }) {
        samples.push(sample()?);
    }
    Ok(median(samples))
}

/// The lower median: of two samples, the slower is the disturbed one.
fn median(mut samples: Vec<f64>) -> f64 {
    samples.sort_by(f64::total_cmp);
    samples[(samples.len() - 1) / 2]
}

/// How much time a case may take.
#[derive(Clone, Copy, PartialEq)]
pub enum Effort {
    /// Under criterion, which also reports the change since the last run.
    Full,
    Quick,
    /// For hundreds of cases, of which some may be very slow: a few single calls and nothing else.
    Brief,
}

/// Times this crate's calls.
pub struct Timer {
    pub device: Device,
    effort: Effort,
    criterion: Option<RefCell<Criterion>>,
}

impl Timer {
    pub fn new(device: Device, effort: Effort) -> Self {
        let criterion = || {
            Criterion::default()
                .without_plots()
                .sample_size(10)
                .nresamples(1001)
                .warm_up_time(Duration::from_millis(5))
        };
        let criterion = (effort == Effort::Full).then(criterion).map(RefCell::new);
        Self { device, effort, criterion }
    }

    pub fn is_brief(&self) -> bool {
        self.effort == Effort::Brief
    }

    pub fn sample_product(&self, product: impl FnMut() -> gpusparse::Result<()>) -> Outcome<f64> {
        if self.is_brief() {
            self.device.sample(product)
        } else {
            self.device.sample_product(product)
        }
    }

    /// The caller has warmed the call up.
    pub fn median(&self, id: &Id, mut sample: impl FnMut() -> Outcome<f64>) -> Outcome<f64> {
        if self.is_brief() {
            return median_within([(3, 40), (9, 3)], sample);
        }
        let Some(criterion) = &self.criterion else {
            return median_of_few(sample);
        };
        let start = Instant::now();
        sample()?;
        let pace = start.elapsed();
        if pace > SLOWEST_FOR_CRITERION {
            return median_of_few(sample);
        }

        let mut samples = Vec::new();
        let mut recorded = || {
            let seconds = sample().expect("a call that has worked works again");
            samples.push(seconds);
            Duration::from_secs_f64(seconds)
        };
        (criterion.borrow_mut().benchmark_group(id.operation))
            .sampling_mode(SamplingMode::Flat)
            .measurement_time((20 * pace).max(Duration::from_millis(20)))
            .bench_function(id.label(), |bencher| {
                bencher.iter_custom(|calls| (0..calls).map(|_| recorded()).sum());
            });
        Ok(median(samples))
    }
}
