//! What a kernel says about its source. The layouts are those of `kernels/platform/simulator.h`.

use std::ffi::{CStr, c_char};
use std::fmt;

/// A string literal of a kernel. Only kernels make one.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub(super) struct Literal(*const c_char);

// SAFETY: it points to a constant.
unsafe impl Sync for Literal {}

impl Literal {
    fn text(self) -> &'static CStr {
        // SAFETY: it points to a C++ literal.
        unsafe { CStr::from_ptr(self.0) }
    }
}

impl PartialEq for Literal {
    fn eq(&self, other: &Self) -> bool {
        self.0 == other.0 || self.text() == other.text()
    }
}

impl fmt::Display for Literal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.text().to_string_lossy().fmt(f)
    }
}

/// Also how each report of the undefined-behaviour sanitizer starts.
#[derive(Clone, Copy, PartialEq)]
#[repr(C)]
pub(super) struct SourceLine {
    file: Literal,
    line: u32,
}

impl fmt::Display for SourceLine {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.file, self.line)
    }
}

/// One instantiation of a `SHARED` declaration.
#[repr(C)]
pub(super) struct SharedSite {
    name: Literal,
    declared: SourceLine,
    pub(super) bytes: usize,
}

impl fmt::Display for SharedSite {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "shared `{}` ({})", self.name, self.declared)
    }
}
