//! The arguments of one launch: their bytes, the memory that they refer to, and what a compiler may
//! assume about them.

use std::any::TypeId;
use std::sync::Arc;

use bytemuck::{Pod, Zeroable};
use smallvec::SmallVec;

use super::backend::{Address, Parameters};
use super::memory::{Access, Memory};
use super::program::KnownWords;
use super::view::{View, ViewMut};

const _: () = assert!(size_of::<usize>() == 8, "gpusparse needs a 64-bit target");

/// Kernels read this many bytes at once, from arrays that have as many.
const PACKED_BYTES: usize = 16;

/// An offset that is stored in 64 bits. A launch with an array of them cannot assume 32.
#[derive(Clone, Copy, Default, Pod, Zeroable)]
#[repr(transparent)]
pub(crate) struct WideOffset(pub(crate) i64);

/// The memory that a piece of work reads and writes.
pub(super) type Uses = SmallVec<[(Arc<Memory>, Access); 12]>;

#[derive(Default)]
pub(crate) struct Arguments {
    pub(super) parameters: Parameters,
    pub(super) uses: Uses,
    pub(super) known: KnownWords,
    /// The elements of the longest array.
    pub(super) longest: usize,
    pub(super) has_wide_offsets: bool,
}

/// A view, or a struct of views, that appends itself as C++ lays it out.
pub(crate) trait Encode {
    fn encode(self, arguments: &mut Arguments);
}

impl Arguments {
    pub(crate) fn start_parameter(&mut self) {
        self.parameters.start_next();
    }

    /// A struct with pointers starts and ends at their alignment.
    pub(crate) fn align_for_view(&mut self) {
        self.parameters.push(&[], align_of::<Address>());
    }

    pub(crate) fn put<T: Pod>(&mut self, plain: T) {
        self.parameters.push(bytemuck::bytes_of(&plain), align_of::<T>());
    }

    pub(crate) fn put_known<T: Pod>(&mut self, plain: T) {
        self.known = known_words(&plain);
        self.put(plain);
    }

    fn put_view<T: Pod>(&mut self, view: View<'_, T>, access: Access) {
        if let Some(memory) = view.memory {
            let skipped = view.address.0 - memory.address.0;
            assert!(skipped.is_multiple_of(PACKED_BYTES) || view.bytes() < PACKED_BYTES);
            self.uses.push((memory.clone(), access));
            self.longest = self.longest.max(view.len);
            self.has_wide_offsets |= TypeId::of::<T>() == TypeId::of::<WideOffset>();
        }
        self.put(view.address);
    }
}

pub(super) fn known_words(plain: &impl Pod) -> KnownWords {
    SmallVec::from_slice(bytemuck::cast_slice(bytemuck::bytes_of(plain)))
}

impl<T: Pod> Encode for View<'_, T> {
    fn encode(self, arguments: &mut Arguments) {
        arguments.put_view(self, Access::Read);
    }
}

impl<T: Pod> Encode for ViewMut<'_, T> {
    fn encode(self, arguments: &mut Arguments) {
        arguments.put_view(self.0, Access::Write);
    }
}
