//! The kernel files, and the ways in which each is compiled.

use smallvec::SmallVec;

use crate::scalar::Scalar;

/// The values that a program is compiled for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ValueKind {
    pub(super) bytes: u32,
    pub(super) is_complex: bool,
    /// The matrix holds single precision, and the vectors double.
    pub(super) stores_singles: bool,
}

impl ValueKind {
    pub(crate) const NONE: Self = Self::new(0, false, false);

    pub(crate) const fn new(bytes: u32, is_complex: bool, stores_singles: bool) -> Self {
        Self { bytes, is_complex, stores_singles }
    }

    /// For a program that only moves values.
    pub(crate) const fn of_size<T>() -> Self {
        assert!(matches!(size_of::<T>(), 4 | 8 | 16), "no kernel moves values of this size");
        Self::new(size_of::<T>() as u32, false, false)
    }

    /// For a program that computes in `T`, on a matrix that stores `S`.
    pub(crate) const fn of_type<T: Scalar, S: Scalar>() -> Self {
        assert!(T::IS_COMPLEX == S::IS_COMPLEX && size_of::<S>() <= size_of::<T>());
        Self::new(size_of::<T>() as u32, T::IS_COMPLEX, size_of::<S>() < size_of::<T>())
    }
}

/// One file of `kernels/`, as the build script found it.
pub(crate) struct Program {
    /// Its path, without the extension.
    pub(crate) name: &'static str,
    pub(crate) source: &'static str,
    /// What a GPU's compiler gets after the source.
    pub(crate) entry_points: &'static str,
    pub(crate) kernels: &'static [&'static str],
    pub(crate) group_threads: u32,
    #[cfg_attr(not(all(test, feature = "test-hooks")), expect(dead_code))]
    pub(crate) value_kinds: &'static [ValueKind],
}

impl PartialEq for Program {
    fn eq(&self, other: &Self) -> bool {
        std::ptr::eq(self, other)
    }
}

/// What a compiler may take for granted. Kernels give the same results without it.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct Assumptions {
    /// The words of the kernel's `Known` argument.
    pub(super) known: KnownWords,
    /// Every offset, and every position in an array, fits in 32 bits.
    pub(super) narrow_offsets: bool,
}

pub(super) type KnownWords = SmallVec<[u32; 24]>;

/// One compilation of a program.
#[derive(Clone, PartialEq)]
pub(crate) struct Instance {
    pub(super) program: &'static Program,
    pub(super) value_kind: ValueKind,
    /// Only where the instance is specialised.
    pub(super) assumptions: Option<Assumptions>,
}

impl Instance {
    pub(crate) fn general(program: &'static Program, value_kind: ValueKind) -> Self {
        Self { program, value_kind, assumptions: None }
    }

    /// The macros that make this instance of the source, as a compiler's options.
    pub(super) fn definitions(&self, wave_width: usize) -> Vec<String> {
        let Self { program, value_kind, assumptions } = self;
        let mut macros = vec![
            format!("-DWAVE_WIDTH={wave_width}"),
            format!("-DGROUP_THREADS={}", program.group_threads),
            format!("-DVALUE_BYTES={}", value_kind.bytes),
            format!("-DVALUE_IS_COMPLEX={}", u8::from(value_kind.is_complex)),
            format!("-DSTORES_SINGLES={}", u8::from(value_kind.stores_singles)),
        ];
        if let Some(Assumptions { known, narrow_offsets }) = assumptions {
            let words: Vec<String> = known.iter().map(u32::to_string).collect();
            macros.push(format!("-DKNOWN_WORDS={}", words.join(",")));
            macros.extend(narrow_offsets.then(|| "-DNARROW_OFFSETS".into()));
        }
        macros
    }
}
