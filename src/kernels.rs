//! The interfaces of `kernels/`, which the build script writes from the C++ source. So a field, a
//! type, a `const` or a kind of value that Rust gets wrong does not compile.
//!
//! Each file has a module of the same path. A kernel is an `unsafe` function that takes a `Launch`
//! first. Its caller must give arrays of the lengths that the kernel's source states, and groups to
//! match.
//!
//! | in C++ | in Rust |
//! |---|---|
//! | `X const*`, `X*` | `View<X>`, `ViewMut<X>`. A kernel also takes `&Buffer<X>`, `&mut Buffer<X>`. |
//! | `Value` | `T: Scalar`, or `T: Pod` in a program that only moves values |
//! | `Stored` | `S: Scalar` |
//! | a `u32` or an `i64` among parameters or pointers | `usize`, checked at the launch |
//! | a struct with pointers | a struct of views |
//! | any other struct | the same plain data |
//! | `Known<X>` | `X` |
//! | `EXPORTED constexpr u32` | a `usize`, or a function of `T` if it depends on the value's size |
#![allow(unused_imports, clippy::all, clippy::undocumented_unsafe_blocks)]

mod prelude {
    pub(super) use bytemuck::{Pod, Zeroable};

    pub(super) use crate::error::Result;
    pub(super) use crate::runtime::{
        Arguments, Encode, Instance, Launch, Program, ValueKind, View, ViewMut, WideOffset,
    };
    pub(super) use crate::scalar::Scalar;

    /// Every count that Rust passes is bounded by a checked shape or by an array's length.
    pub(super) fn narrowed<N: TryFrom<usize>>(count: usize) -> N {
        N::try_from(count).ok().expect("the count fits its parameter")
    }
}

use prelude::Program;

include!(concat!(env!("OUT_DIR"), "/kernels.rs"));
