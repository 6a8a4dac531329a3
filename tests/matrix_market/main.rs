//! Reading and writing Matrix Market files.

mod dense;
#[cfg(unix)]
mod destinations;
mod large_files;
mod meaning;
mod outside_files;
mod packing;
mod refusals;
mod spelling;
mod streams;
mod support;
#[cfg(target_os = "linux")]
mod under_limits;
mod writing;
