//! The copy rate, which turns the bytes of a case into the least time that it could take.

use cudarc::driver::result::memcpy_dtod_async;
use gpusparse::{Device, DeviceVector};

use crate::cusparse::{Card, Outcome};
use crate::timer::{Queue, median_of_few};

/// Bytes read plus bytes written in a second, by a copy much larger than any cache.
pub fn copy_rate(device: Device, card: Option<&Card>) -> Outcome<f64> {
    let bytes: usize = if device.is_gpu() { 2 << 30 } else { 256 << 20 };
    let len = bytes / size_of::<f64>();
    let (mut from, mut to) = (DeviceVector::zeros(len)?, DeviceVector::zeros(len)?);
    from.fill(std::f64::consts::PI)?;
    device.synchronize()?;
    let mut sample = || match card {
        // The driver's own copy, so that the floor does not depend on the code that it judges.
        Some(card) => {
            let (from, to) = (from.as_ptr()? as u64, to.as_mut_ptr()? as u64);
            // SAFETY: both vectors hold `bytes` bytes, and `sample` waits for the copy.
            card.sample(|| unsafe { memcpy_dtod_async(to, from, bytes, card.stream.cu_stream()) })
        }
        None => device.sample(|| to.copy_from(&from)),
    };
    median_of_few(&mut sample)?; // Brings the clocks up.
    Ok(2.0 * bytes as f64 / median_of_few(sample)?)
}
