//! Reading and writing Matrix Market files.

mod large_files;
mod meaning;
mod outside_files;
mod refusals;
mod spelling;
mod support;
#[cfg(target_os = "linux")]
mod under_limits;
mod writing;
