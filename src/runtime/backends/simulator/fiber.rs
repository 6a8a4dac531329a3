//! A thread's own stack, which lets it stop in the middle of a kernel.

use corosensei::stack::{DefaultStack, Stack};
use corosensei::{Coroutine, Yielder};

use super::group::Group;
use super::thread::{Stop, Thread};

/// Runs the same thread of one group after another.
pub(super) struct Fiber<'a>(Coroutine<(), Stop, (), &'a mut DefaultStack>);

impl<'a> Fiber<'a> {
    /// # Safety
    /// The arguments of the launch's call stay alive, and nothing else writes the arrays they name.
    pub(super) unsafe fn new(
        group: &'a Group<'a>,
        index: usize,
        stack: &'a mut DefaultStack,
    ) -> Self {
        let locals = stack.limit().get()..stack.base().get();
        let body = move |yielder: &Yielder<(), Stop>, ()| {
            let thread = Thread::new(group, index, locals, yielder);
            thread.make_current();
            loop {
                // SAFETY: the caller vouches for the arguments, and each access is checked.
                unsafe { group.launch.call.run(group.index.get()) };
                thread.stop(Stop::End);
            }
        };
        // SAFETY: the fiber does not outlive `'a`, which is all that the body borrows.
        Self(unsafe { Coroutine::with_stack_unchecked(stack, body) })
    }

    #[inline]
    pub(super) fn resume(&mut self) -> Stop {
        self.0.resume(()).as_yield().expect("a fiber never returns")
    }
}

impl Drop for Fiber<'_> {
    fn drop(&mut self) {
        // SAFETY: no frame of a stopped fiber has anything to drop.
        unsafe { self.0.force_reset() }
    }
}
