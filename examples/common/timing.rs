//! Times calls that only queue their work.

use std::time::Instant;

use gpusparse::{Device, Result};

/// The result of `call` and its time in milliseconds, after a first call that compiles its kernels.
pub fn timed<R>(device: Device, mut call: impl FnMut() -> Result<R>) -> Result<(R, f64)> {
    call()?;
    device.synchronize()?;
    let start = Instant::now();
    let result = call()?;
    device.synchronize()?;
    Ok((result, 1e3 * start.elapsed().as_secs_f64()))
}
