//! Positions of entries, in as many bits as they need.

use std::sync::LazyLock;

use crate::Result;
use crate::runtime::{Address, Argument, Buffer, Stream};

/// An array of positions from 0 to some count. Kernels read either width.
pub(crate) enum Offsets {
    Narrow(Buffer<i32>),
    Wide(Buffer<i64>),
}

/// The largest count that gets 32-bit offsets.
static NARROW_LIMIT: LazyLock<usize> = LazyLock::new(|| {
    let lowered =
        cfg!(feature = "test-hooks").then(|| std::env::var("GPUSPARSE_TEST_NARROW_LIMIT"));
    lowered.and_then(|limit| limit.ok()?.parse::<i32>().ok()).unwrap_or(i32::MAX) as usize
});

impl Offsets {
    /// The bytes of each offset into `count` entries.
    pub(crate) fn bytes_each(count: usize) -> usize {
        if count <= *NARROW_LIMIT { size_of::<i32>() } else { size_of::<i64>() }
    }

    /// Room for `len` offsets into `count` entries.
    pub(crate) fn new(stream: Stream, len: usize, count: usize) -> Result<Self> {
        if count <= *NARROW_LIMIT {
            Buffer::new(stream, len).map(Self::Narrow)
        } else {
            Buffer::new(stream, len).map(Self::Wide)
        }
    }

    pub(crate) fn zeros(stream: Stream, len: usize) -> Result<Self> {
        Buffer::new(stream, len)?.zeroed(stream).map(Self::Narrow)
    }

    /// Uploads offsets into `count` entries. One that is past `count` arrives as -1.
    pub(crate) fn upload<H: Copy + Sync>(
        stream: Stream,
        host: &[H],
        count: usize,
        convert: impl Fn(H) -> usize + Sync,
    ) -> Result<Self> {
        let checked =
            |offset| Some(convert(offset)).filter(|&it| it <= count).unwrap_or(usize::MAX);
        if count <= *NARROW_LIMIT {
            Buffer::upload_map(stream, host, |offset| checked(offset) as i32).map(Self::Narrow)
        } else {
            Buffer::upload_map(stream, host, |offset| checked(offset) as i64).map(Self::Wide)
        }
    }

    pub(crate) fn to_vec_map<H: Send>(
        &self,
        stream: Stream,
        convert: impl Fn(usize) -> H + Sync,
    ) -> Result<Vec<H>> {
        match self {
            Self::Narrow(offsets) => offsets.to_vec_map(stream, |offset| convert(offset as usize)),
            Self::Wide(offsets) => offsets.to_vec_map(stream, |offset| convert(offset as usize)),
        }
    }

    pub(crate) fn get(&self, stream: Stream, index: usize) -> Result<i64> {
        match self {
            Self::Narrow(offsets) => offsets.get(stream, index).map(i64::from),
            Self::Wide(offsets) => offsets.get(stream, index),
        }
    }

    pub(crate) fn is_narrow(&self) -> bool {
        matches!(self, Self::Narrow(_))
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Narrow(offsets) => offsets.bytes(),
            Self::Wide(offsets) => offsets.bytes(),
        }
    }
}

/// `Offsets` of `kernels/primitives/pattern.h`.
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub(crate) struct OffsetsView {
    pub(crate) words: Address,
    pub(crate) is_wide: u64,
}

crate::runtime::by_value!(OffsetsView);

impl Argument for &Offsets {
    type Raw = OffsetsView;

    fn bind(self, stream: Stream) -> Result<OffsetsView> {
        let words = match self {
            Offsets::Narrow(offsets) => offsets.read(stream),
            Offsets::Wide(offsets) => offsets.read(stream),
        }?;
        Ok(OffsetsView { words, is_wide: (!self.is_narrow()).into() })
    }
}

impl Argument for &mut Offsets {
    type Raw = OffsetsView;

    fn bind(self, stream: Stream) -> Result<OffsetsView> {
        let words = match self {
            Offsets::Narrow(offsets) => offsets.write(stream),
            Offsets::Wide(offsets) => offsets.write(stream),
        }?;
        Ok(OffsetsView { words, is_wide: (!self.is_narrow()).into() })
    }
}
