//! Arithmetic that stays on the device.

pub use crate::dense::{Coefficient, DeviceScalar};
