//! Declaring kernels to Rust, and launching them.

use std::ffi::c_void;
use std::marker::PhantomData;

use bytemuck::Pod;
use smallvec::SmallVec;

use super::backend::{Address, Grid};
use super::buffer::Buffer;
use super::program::{Assumptions, Instance, Program, ValueKind};
use super::stream::Stream;
use crate::Result;

/// Something that a kernel takes as a parameter.
pub(crate) trait Argument {
    /// Laid out like the parameter's C++ type.
    type Raw;

    /// Orders `stream` after other streams' work on the memory that the argument refers to.
    fn bind(self, stream: Stream) -> Result<Self::Raw>;
}

impl<T: Pod> Argument for &Buffer<T> {
    type Raw = Address;

    fn bind(self, stream: Stream) -> Result<Address> {
        self.read(stream)
    }
}

impl<T: Pod> Argument for &mut Buffer<T> {
    type Raw = Address;

    fn bind(self, stream: Stream) -> Result<Address> {
        self.write(stream)
    }
}

/// `None` is a null pointer, or a view of null pointers.
impl<A: Argument<Raw: Default>> Argument for Option<A> {
    type Raw = A::Raw;

    fn bind(self, stream: Stream) -> Result<A::Raw> {
        self.map_or_else(|| Ok(A::Raw::default()), |argument| argument.bind(stream))
    }
}

/// A pair is a struct of two pointers.
impl<A: Argument<Raw = Address>, B: Argument<Raw = Address>> Argument for (A, B) {
    type Raw = [Address; 2];

    fn bind(self, stream: Stream) -> Result<Self::Raw> {
        Ok([self.0.bind(stream)?, self.1.bind(stream)?])
    }
}

/// Makes types that are laid out like their C++ twins into kernel arguments.
macro_rules! by_value {
    ($($plain:ty),*) => {$(
        impl $crate::runtime::Argument for $plain {
            type Raw = Self;

            fn bind(self, _: $crate::runtime::Stream) -> $crate::Result<Self> {
                Ok(self)
            }
        }
    )*};
}
pub(crate) use by_value;

// A `usize` is the kernels' `i64`: no array is longer than `isize::MAX`.
by_value!(u32, u64, usize, f64);
const _: () = assert!(size_of::<usize>() == 8, "gpusparse needs a 64-bit target");

/// An argument that is passed as it is, such as a value of a generic type.
#[derive(Clone, Copy)]
pub(crate) struct Plain<T>(pub(crate) T);

impl<T: Pod> Argument for Plain<T> {
    type Raw = T;

    fn bind(self, _: Stream) -> Result<T> {
        Ok(self.0)
    }
}

/// The bytes of a bound argument.
pub(crate) struct RawArgument<'a> {
    pub(super) pointer: *const c_void,
    pub(super) bytes: usize,
    borrow: PhantomData<&'a ()>,
}

impl<'a> RawArgument<'a> {
    pub(crate) fn of<T: ?Sized>(raw: &'a T) -> Self {
        let pointer = std::ptr::from_ref(raw).cast();
        Self { pointer, bytes: size_of_val(raw), borrow: PhantomData }
    }
}

/// Where a kernel runs, and on how many groups.
pub(crate) struct Launch {
    pub(crate) stream: Stream,
    groups: usize,
    assumptions: Assumptions,
}

/// Below this many elements a kernel is too short to repay a compilation of its own.
const SPECIALISED_ELEMENTS: usize = 1 << 18;

impl Stream {
    pub(crate) fn groups(self, groups: usize) -> Launch {
        Launch { stream: self, groups, assumptions: Assumptions::default() }
    }
}

impl Launch {
    /// Lets a GPU compile the kernel for `constant`, the argument that it passes through `known`,
    /// and for 32-bit offsets where they are `narrow`, if that pays for so many `elements`.
    pub(crate) fn specialised(
        mut self,
        elements: usize,
        constant: &impl Pod,
        narrow: bool,
    ) -> Self {
        let is_forced =
            cfg!(feature = "test-hooks") && std::env::var_os("GPUSPARSE_TEST_SPECIALISE").is_some();
        if self.stream.backend().is_gpu() && (elements > SPECIALISED_ELEMENTS || is_forced) {
            let known = SmallVec::from_slice(bytemuck::cast_slice(bytemuck::bytes_of(constant)));
            self.assumptions = Assumptions { known, narrow_offsets: narrow };
        }
        self
    }

    /// Loads the kernels now. That takes memory, which may run out.
    pub(crate) fn load(self, program: &'static Program, values: ValueKind) -> Result<()> {
        let instance = Instance::new(program, values, self.assumptions);
        let device = self.stream.device;
        device.0.modules.kernel(device, &instance, program.kernels[0]).map(drop)
    }

    /// # Safety
    /// The arguments match the kernel's parameters, and meet its conditions.
    pub(crate) unsafe fn run(
        self,
        program: &'static Program,
        name: &'static str,
        values: ValueKind,
        arguments: &[RawArgument<'_>],
    ) -> Result<()> {
        let Self { stream, groups, assumptions } = self;
        if groups == 0 {
            return Ok(());
        }
        log::trace!("{name} on {groups} groups of {}", stream.device);
        let instance = Instance::new(program, values, assumptions);
        let kernel = stream.device.0.modules.kernel(stream.device, &instance, name)?;
        let grid = Grid { kernel, name, groups, group_threads: program.group_threads, arguments };
        // SAFETY: the kernel was just loaded, and the caller vouches for the arguments.
        unsafe { stream.backend().launch(stream.handle, &grid) }
    }
}

/// Declares the kernels of one file as `unsafe` functions that take a [`Launch`] first.
///
/// A type parameter picks the instantiation: `T: Scalar` by type, `T: Pod` by size. The caller must
/// give arrays of the lengths that the kernel's source states, and groups to match.
macro_rules! kernels {
    (@kind) => { (0, false) };
    (@kind $value:ident Pod) => { (size_of::<$value>() as u32, false) };
    (@kind $value:ident Scalar) => { (size_of::<$value>() as u32, $value::IS_COMPLEX) };
    (
        $program:ident;
        $(fn $name:ident $(<$value:ident: $bound:ident>)? ($($argument:ident: $type:ty),* $(,)?);)+
    ) => {$(
        #[allow(clippy::too_many_arguments)]
        unsafe fn $name $(<$value: $bound>)? (
            launch: $crate::runtime::Launch,
            $($argument: $type),*
        ) -> $crate::Result<()> {
            $(let $argument = $crate::runtime::Argument::bind($argument, launch.stream)?;)*
            let arguments = [$($crate::runtime::RawArgument::of(&$argument)),*];
            let values: $crate::runtime::ValueKind = kernels!(@kind $($value $bound)?);
            let program = &$crate::runtime::programs::$program;
            // SAFETY: passed on to the caller.
            unsafe { launch.run(program, stringify!($name), values, &arguments) }
        }
    )+};
}
pub(crate) use kernels;
