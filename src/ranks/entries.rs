//! Entries on the host, on their way from one rank to another.

use bytemuck::{Pod, Zeroable};

use crate::error::Result;
use crate::formats::{Coordinates, DeviceCsr, Shape, check_shape};
use crate::runtime::{Buffer, Stream};
use crate::scalar::Scalar;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(crate) struct HostEntry {
    pub(crate) row: usize,
    pub(crate) col: usize,
    /// A value of any type, at the start.
    bytes: [u8; 16],
}

impl HostEntry {
    pub(crate) fn new<T: Scalar>(row: usize, col: usize, value: T) -> Self {
        let mut bytes = [0; 16];
        bytes[..size_of::<T>()].copy_from_slice(bytemuck::bytes_of(&value));
        Self { row, col, bytes }
    }

    pub(crate) fn value<T: Scalar>(&self) -> T {
        bytemuck::pod_read_unaligned(&self.bytes[..size_of::<T>()])
    }

    pub(crate) fn at(self, row: usize, col: usize) -> Self {
        Self { row, col, ..self }
    }
}

/// In the order of CSR.
pub(super) fn download<T: Scalar>(csr: &DeviceCsr<T>) -> Result<Vec<HostEntry>> {
    let stream = csr.device().stream()?;
    let rows = csr.pattern.entry_rows(stream)?.to_vec(stream)?;
    let (cols, values) = (csr.pattern.indices.to_vec(stream)?, csr.values.to_vec(stream)?);
    let entry = |((row, col), value)| HostEntry::new(row as usize, col as usize, value);
    Ok(rows.into_iter().zip(cols).zip(values).map(entry).collect())
}

/// The sum of entries that are inside the shape.
pub(super) fn upload<T: Scalar>(
    stream: Stream,
    shape: Shape,
    entries: impl IntoIterator<Item = HostEntry>,
) -> Result<DeviceCsr<T>> {
    check_shape("rank's part", shape)?;
    let narrow = |entry: HostEntry| {
        assert!(entry.row < shape.0 && entry.col < shape.1);
        (entry.row as u32, entry.col as u32, entry.value::<T>())
    };
    let (rows, cols, values): (Vec<_>, Vec<_>, Vec<_>) = entries.into_iter().map(narrow).collect();
    let (rows, cols) = (Buffer::upload(stream, &rows)?, Buffer::upload(stream, &cols)?);
    // SAFETY: each was found to be inside the shape.
    unsafe { Coordinates::new(shape, rows, cols) }.to_csr(stream, &Buffer::upload(stream, &values)?)
}
