//! Every operation through the public API, against a serial reference, on the device that
//! `GPUSPARSE_DEVICE` names. On a simulator, pass `--skip large::`.

mod support;

mod accuracy;
mod advice;
mod algebra;
mod broken_input;
mod compress;
mod dense;
mod devices;
mod errors;
mod gebsr;
mod hyb;
#[cfg(feature = "argmin")]
mod interop_argmin;
#[cfg(feature = "faer")]
mod interop_faer;
#[cfg(feature = "faer")]
mod interop_faer_solvers;
#[cfg(feature = "nalgebra")]
mod interop_nalgebra;
#[cfg(feature = "ndarray")]
mod interop_ndarray;
mod interop_ordering;
mod interop_sprs;
mod large;
mod optimize;
mod parts;
mod precondition;
mod product;
mod prune;
mod raw;
mod refresh;
mod small_device;
mod solve;
mod transpose;
mod triplets;
mod worked_examples;
