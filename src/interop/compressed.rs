//! Compressed rows or columns in host arrays, to the device and back.

use sprs::{CompressedStorage, SpIndex};

use crate::error::{Defect, Error, Result};
use crate::formats::{DeviceCsr, Offsets, Pattern, Shape, begin, check_shape};
use crate::primitives::check::{Checked, Original, Unchecked};
use crate::primitives::{as_given, counted_from};
use crate::runtime::{Buffer, Device, Stream};
use crate::scalar::Scalar;

/// Compressed rows in host arrays that may hold anything.
pub(super) struct HostPattern<'a, P, I> {
    pub(super) shape: Shape,
    pub(super) offsets: &'a [P],
    pub(super) indices: &'a [I],
    /// The offset of the first entry, and the index of the first column.
    pub(super) first_offset: usize,
    pub(super) first_index: usize,
}

/// An index for the device. One that is too large becomes -1, which is outside every matrix.
pub(super) fn narrowed(index: usize) -> u32 {
    i32::try_from(index).unwrap_or(-1).cast_unsigned()
}

/// Fails unless `I` can hold `value`.
pub(super) fn check_fits<I: SpIndex>(value: usize) -> Result<()> {
    let index_type = std::any::type_name::<I>();
    I::try_from_usize(value).map(drop).ok_or(Error::IndexOverflow { value, index_type })
}

impl<P: SpIndex, I: SpIndex> HostPattern<'_, P, I> {
    pub(super) fn upload(&self, stream: Stream) -> Result<Checked> {
        let Self { shape, offsets, indices, first_offset, first_index } = *self;
        Defect::check_length("row_offsets", offsets.len(), shape.0 as u128 + 1, "the shape")?;
        let offsets =
            Offsets::upload(stream, offsets, indices.len(), |it| counted_from(first_offset, it))?;
        let indices =
            Buffer::upload_map(stream, indices, |it| narrowed(counted_from(first_index, it)))?;
        Unchecked { shape, offsets, indices }.check(stream, Some(self))
    }

    pub(super) fn upload_with<T: Scalar>(
        &self,
        device: Device,
        values: &[T],
    ) -> Result<DeviceCsr<T>> {
        let stream =
            begin("upload", &format_args!("{:?}, {} entries", self.shape, values.len()), device)?;
        check_shape("matrix", self.shape)?;
        Defect::check_length("values", values.len(), self.indices.len() as u128, "`col_indices`")?;
        DeviceCsr::from_checked(stream, self.upload(stream)?, Buffer::upload(stream, values)?)
    }
}

impl<P: SpIndex, I: SpIndex> Original for HostPattern<'_, P, I> {
    fn first_offset(&self) -> i128 {
        self.first_offset as i128
    }

    fn offset(&self, row: usize) -> Result<i128> {
        Ok(as_given(self.offsets[row]))
    }

    fn index(&self, entry: usize) -> Result<i128> {
        Ok(as_given(self.indices[entry]))
    }
}

/// Uploads a library's zero-based matrix, whose `indices` and `values` start at its first offset.
pub(super) fn upload<T: Scalar, P: SpIndex, I: SpIndex>(
    device: &Device,
    (storage, (rows, cols)): (CompressedStorage, Shape),
    (offsets, indices, values): (&[P], &[I], &[T]),
) -> Result<DeviceCsr<T>> {
    check_shape("matrix", (rows, cols))?;
    let first_offset = offsets.first().and_then(|offset| offset.try_index()).unwrap_or(0);
    let pattern = |shape| HostPattern { shape, offsets, indices, first_offset, first_index: 0 };
    match storage {
        CompressedStorage::CSR => pattern((rows, cols)).upload_with(*device, values),
        CompressedStorage::CSC => pattern((cols, rows)).upload_with(*device, values)?.transpose(),
    }
}

impl Pattern {
    /// The offsets and indices, counted from `first`.
    pub(super) fn download<P: SpIndex, I: SpIndex>(
        &self,
        stream: Stream,
        first: usize,
    ) -> Result<(Vec<P>, Vec<I>)> {
        check_fits::<P>(self.entries() + first)?;
        check_fits::<I>(self.shape.1)?;
        let offsets = self.offsets.to_vec_map(stream, |it| P::from_usize_unchecked(it + first))?;
        let index = |index: u32| I::from_usize_unchecked(index as usize + first);
        Ok((offsets, self.indices.to_vec_map(stream, index)?))
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// The zero-based offsets, the indices and the values. They are valid and sorted.
    pub(super) fn download<P: SpIndex, I: SpIndex>(&self) -> Result<(Vec<P>, Vec<I>, Vec<T>)> {
        let stream = self.begin("download")?;
        let (offsets, indices) = self.pattern.download(stream, 0)?;
        Ok((offsets, indices, self.values.to_vec(stream)?))
    }
}
