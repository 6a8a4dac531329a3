//! Positions of entries, in as many bits as they need.

use crate::error::Result;
use crate::runtime::{Buffer, Stream, WideOffset};

/// An array of positions from 0 to some count. Kernels read either width.
pub(crate) enum Offsets {
    Narrow(Buffer<i32>),
    Wide(Buffer<WideOffset>),
}

impl Offsets {
    /// The bytes of each offset into `count` entries.
    pub(crate) fn bytes_each(stream: Stream, count: usize) -> usize {
        if count <= stream.tuning().narrow_limit { size_of::<i32>() } else { size_of::<i64>() }
    }

    /// Room for `len` offsets into `count` entries.
    pub(crate) fn new(stream: Stream, len: usize, count: usize) -> Result<Self> {
        if count <= stream.tuning().narrow_limit {
            Buffer::new(stream, len).map(Self::Narrow)
        } else {
            Buffer::new(stream, len).map(Self::Wide)
        }
    }

    pub(crate) fn zeros(stream: Stream, len: usize) -> Result<Self> {
        Buffer::zeros(stream, len).map(Self::Narrow)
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
        let mut offsets = Self::new(stream, host.len(), count)?;
        match &mut offsets {
            Self::Narrow(narrow) => narrow.overwrite(stream, host, |it| checked(it) as i32),
            Self::Wide(wide) => wide.overwrite(stream, host, |it| WideOffset(checked(it) as i64)),
        }?;
        Ok(offsets)
    }

    pub(crate) fn to_vec_map<H: Send>(
        &self,
        stream: Stream,
        convert: impl Fn(usize) -> H + Sync,
    ) -> Result<Vec<H>> {
        match self {
            Self::Narrow(offsets) => offsets.to_vec_map(stream, |offset| convert(offset as usize)),
            Self::Wide(offsets) => offsets.to_vec_map(stream, |offset| convert(offset.0 as usize)),
        }
    }

    pub(crate) fn get(&self, stream: Stream, index: usize) -> Result<i64> {
        match self {
            Self::Narrow(offsets) => offsets.get(stream, index).map(i64::from),
            Self::Wide(offsets) => offsets.get(stream, index).map(|offset| offset.0),
        }
    }

    pub(crate) fn len(&self) -> usize {
        match self {
            Self::Narrow(offsets) => offsets.len(),
            Self::Wide(offsets) => offsets.len(),
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        match self {
            Self::Narrow(offsets) => offsets.bytes(),
            Self::Wide(offsets) => offsets.bytes(),
        }
    }
}
