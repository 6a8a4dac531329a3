//! Triplets in three host slices.

use std::sync::atomic::{AtomicBool, Ordering};

use sprs::SpIndex;

use crate::convert::Assembly;
use crate::error::{Defect, Result};
use crate::formats::{Coordinates, DeviceCsr, DeviceTriplets, Shape, begin, check_shape};
use crate::primitives::{as_given, counted_from};
use crate::runtime::{Buffer, Device, Stream};
use crate::scalar::Scalar;

fn upload_coordinates<I: SpIndex>(
    device: &Device,
    shape: Shape,
    rows: &[I],
    cols: &[I],
) -> Result<(Stream, Coordinates)> {
    let stream = begin("upload", &format_args!("{shape:?}, {} triplets", rows.len()), *device)?;
    check_shape("matrix", shape)?;
    Defect::check_length("cols", cols.len(), rows.len() as u128, "`rows`")?;
    let any_outside = AtomicBool::new(false);
    let upload = |indices, bound| {
        Buffer::upload_map(stream, indices, |index: I| {
            let index = counted_from(0, index);
            if index >= bound {
                any_outside.store(true, Ordering::Relaxed);
            }
            index as u32
        })
    };
    let uploaded = (upload(rows, shape.0)?, upload(cols, shape.1)?);
    if any_outside.into_inner() {
        let is_outside =
            |&k: &usize| counted_from(0, rows[k]) >= shape.0 || counted_from(0, cols[k]) >= shape.1;
        let position = (0..rows.len()).find(is_outside).unwrap_or(0);
        let (row, col) = (as_given(rows[position]), as_given(cols[position]));
        return Err(Defect::Triplet { position, row, col, shape }.into());
    }
    // SAFETY: none is outside.
    Ok((stream, unsafe { Coordinates::new(shape, uploaded.0, uploaded.1) }))
}

impl<T: Scalar> DeviceTriplets<T> {
    /// Copies zero-based triplets to [`Device::current`].
    ///
    /// # Errors
    /// As [`upload_to`](Self::upload_to), or if there is no such device.
    pub fn upload<I: SpIndex>(
        shape: (usize, usize),
        rows: &[I],
        cols: &[I],
        values: &[T],
    ) -> Result<Self> {
        Self::upload_to(&Device::current()?, shape, rows, cols, values)
    }

    /// Copies zero-based triplets to `device`.
    ///
    /// # Errors
    /// If the slices differ in length, a triplet is outside the shape, the shape is too large, or
    /// memory runs out.
    pub fn upload_to<I: SpIndex>(
        device: &Device,
        shape: (usize, usize),
        rows: &[I],
        cols: &[I],
        values: &[T],
    ) -> Result<Self> {
        Defect::check_length("values", values.len(), rows.len() as u128, "`rows`")?;
        let (stream, coordinates) = upload_coordinates(device, shape, rows, cols)?;
        Ok(Self { coordinates: coordinates.into(), values: Buffer::upload(stream, values)?.into() })
    }
}

impl<T: Scalar> DeviceCsr<T> {
    /// The matrix of zero-based triplets, on [`Device::current`]. They are sorted on the device,
    /// and duplicates are summed as by [`DeviceTriplets::to_csr`].
    ///
    /// # Errors
    /// As [`DeviceTriplets::upload`].
    pub fn from_triplets<I: SpIndex>(
        shape: (usize, usize),
        rows: &[I],
        cols: &[I],
        values: &[T],
    ) -> Result<Self> {
        DeviceTriplets::upload(shape, rows, cols, values)?.to_csr()
    }

    /// The rows, the columns and the values, in CSR order.
    pub(super) fn download_triplets(&self) -> Result<(Vec<usize>, Vec<usize>, Vec<T>)> {
        let stream = self.begin("download")?;
        let widened = |indices: &Buffer<u32>| indices.to_vec_map(stream, |index| index as usize);
        let rows = widened(&self.pattern.entry_rows(stream)?)?;
        Ok((rows, widened(&self.pattern.indices)?, self.values.to_vec(stream)?))
    }
}

impl Assembly {
    /// Plans for zero-based triplets, on [`Device::current`].
    ///
    /// # Errors
    /// As [`DeviceTriplets::upload`].
    pub fn new<I: SpIndex>(shape: (usize, usize), rows: &[I], cols: &[I]) -> Result<Self> {
        Self::new_on(&Device::current()?, shape, rows, cols)
    }

    /// Plans for zero-based triplets, on `device`.
    ///
    /// # Errors
    /// As [`DeviceTriplets::upload_to`].
    pub fn new_on<I: SpIndex>(
        device: &Device,
        shape: (usize, usize),
        rows: &[I],
        cols: &[I],
    ) -> Result<Self> {
        let (stream, coordinates) = upload_coordinates(device, shape, rows, cols)?;
        Self::plan(stream, &coordinates)
    }
}
