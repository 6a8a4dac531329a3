//! One value in device memory: a flag, a count or a scalar that kernels leave for each other.

use bytemuck::Pod;

use super::buffer::Buffer;
use super::stream::Stream;
use super::view::{View, ViewMut};
use crate::error::Result;

pub(crate) struct Variable<T>(Buffer<T>);

impl<T: Pod + Send + Sync> Variable<T> {
    pub(crate) fn zero(stream: Stream) -> Result<Self> {
        Buffer::zeros(stream, 1).map(Self)
    }

    /// Waits for the value.
    pub(crate) fn get(&self, stream: Stream) -> Result<T> {
        self.0.get(stream, 0)
    }
}

impl Stream {
    /// Waits for what the kernels of `queue` make of a variable that starts as zero.
    pub(crate) fn read_back<T: Pod + Send + Sync>(
        self,
        queue: impl FnOnce(&mut Variable<T>) -> Result<()>,
    ) -> Result<T> {
        let mut variable = Variable::zero(self)?;
        queue(&mut variable)?;
        variable.get(self)
    }
}

impl<'a, T: Pod> From<&'a Variable<T>> for View<'a, T> {
    fn from(variable: &'a Variable<T>) -> Self {
        variable.0.view()
    }
}

impl<'a, T: Pod> From<&'a mut Variable<T>> for ViewMut<'a, T> {
    fn from(variable: &'a mut Variable<T>) -> Self {
        variable.0.view_mut()
    }
}
