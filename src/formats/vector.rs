//! Dense vectors.

use std::fmt;
use std::sync::Arc;

use super::begin;
use crate::error::{Error, Result};
use crate::runtime::{Buffer, Device, Stream};
use crate::scalar::Scalar;

/// A dense vector on a device.
///
/// A clone shares the storage until one of the two is changed. `Debug` waits for the first few
/// elements, and shows them.
///
/// ```
/// use gpusparse::DeviceVector;
///
/// let x = DeviceVector::upload(&[3.0_f64, 4.0])?;
/// let mut y = x.clone();
/// y.axpby(2.0, &x, 1.0)?;
/// assert_eq!(y.to_vec()?, [9.0, 12.0]);
/// assert_eq!(x.norm()?, 5.0);
/// # Ok::<(), gpusparse::Error>(())
/// ```
#[derive(Clone)]
pub struct DeviceVector<T> {
    pub(crate) values: Arc<Buffer<T>>,
}

impl<T: Scalar> DeviceVector<T> {
    pub(crate) fn new(values: impl Into<Arc<Buffer<T>>>) -> Self {
        Self { values: values.into() }
    }

    /// Copies a slice to [`Device::current`].
    ///
    /// # Errors
    /// If there is no such device, or it is out of memory.
    pub fn upload(host: &[T]) -> Result<Self> {
        Self::upload_to(&Device::current()?, host)
    }

    /// Copies a slice to `device`.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn upload_to(device: &Device, host: &[T]) -> Result<Self> {
        let stream = begin("upload", &format_args!("{} values", host.len()), *device)?;
        Buffer::upload(stream, host).map(Self::new)
    }

    /// A vector of `len` zeros on [`Device::current`].
    ///
    /// # Errors
    /// If there is no such device, or it is out of memory.
    pub fn zeros(len: usize) -> Result<Self> {
        Self::zeros_on(&Device::current()?, len)
    }

    /// A vector of `len` zeros on `device`.
    ///
    /// # Errors
    /// [`Error::OutOfMemory`].
    pub fn zeros_on(device: &Device, len: usize) -> Result<Self> {
        let stream = device.stream()?;
        Buffer::zeros(stream, len).map(Self::new)
    }

    /// One whose elements must be written before they are read.
    pub(crate) fn unset(device: Device, len: usize) -> Result<Self> {
        Buffer::new(device.stream()?, len).map(Self::new)
    }

    /// The number of elements.
    pub fn len(&self) -> usize {
        self.values.len()
    }

    /// Whether there are no elements.
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    /// Where the vector lives.
    pub fn device(&self) -> Device {
        self.values.device()
    }

    /// Copies the elements to a new `Vec`.
    ///
    /// # Errors
    /// If the host is out of memory, or earlier work on the device failed.
    pub fn to_vec(&self) -> Result<Vec<T>> {
        self.values.to_vec(self.begin("to_vec")?)
    }

    /// Copies the elements into `host`.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] if the lengths differ.
    pub fn download(&self, host: &mut [T]) -> Result<()> {
        Error::check_size("the length of the slice", self.len(), host.len())?;
        self.values.download(self.begin("download")?, host)
    }

    /// Copies `host` into this vector.
    ///
    /// # Errors
    /// [`Error::SizeMismatch`] if the lengths differ, and [`Error::OutOfMemory`].
    pub fn copy_from_slice(&mut self, host: &[T]) -> Result<()> {
        Error::check_size("the length of the slice", self.len(), host.len())?;
        let stream = self.begin("copy_from_slice")?;
        // Through a new buffer, since a transfer can run out of memory halfway.
        let new = Buffer::upload(stream, host)?;
        Buffer::change(&mut self.values, stream, false, |own| {
            own.view_mut().copy_from(stream, new.view())
        })
    }

    pub(crate) fn begin(&self, operation: &str) -> Result<Stream> {
        begin(operation, &format_args!("{} elements", self.len()), self.device())
    }

    /// The first few elements, for `Debug`. This waits for them.
    pub(super) fn first_values(&self) -> String {
        const SHOWN: usize = 6;
        let fetch = |stream| {
            self.values.range_to_vec(stream, 0..self.len().min(SHOWN), |it| format!("{it:?}"))
        };
        let rest = if self.len() > SHOWN { ", .." } else { "" };
        match self.device().stream().and_then(fetch) {
            Ok(shown) => format!("[{}{rest}]", shown.join(", ")),
            Err(error) => format!("<{error}>"),
        }
    }
}

/// Uploads, and panics where [`DeviceVector::upload`] fails.
impl<T: Scalar> From<&[T]> for DeviceVector<T> {
    #[track_caller]
    fn from(host: &[T]) -> Self {
        crate::error::or_panic(Self::upload(host))
    }
}

/// Uploads, and panics where [`DeviceVector::upload`] fails.
impl<T: Scalar> From<Vec<T>> for DeviceVector<T> {
    #[track_caller]
    fn from(host: Vec<T>) -> Self {
        Self::from(host.as_slice())
    }
}

impl<T: Scalar> fmt::Debug for DeviceVector<T> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("DeviceVector")
            .field("len", &self.len())
            .field("device", &self.device())
            .field("values", &format_args!("{}", self.first_values()))
            .finish()
    }
}
