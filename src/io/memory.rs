//! Vectors whose size a file decides. They come from [`host_memory::reserve`], so one that does
//! not fit is an error.

use rayon::prelude::*;

use crate::error::Result;
use crate::runtime::host_memory;

pub(super) fn zeros<T: Clone + Default + Send>(count: usize) -> Result<Vec<T>> {
    let mut zeros = host_memory::reserve(count)?;
    zeros.par_extend(rayon::iter::repeat_n(T::default(), count));
    Ok(zeros)
}

/// Makes room for `additional` more elements.
#[inline]
pub(super) fn make_room<T: Send>(vec: &mut Vec<T>, additional: usize) -> Result<()> {
    if vec.capacity() - vec.len() < additional {
        // Doubling keeps a run of pushes linear.
        let mut larger = host_memory::reserve(vec.len() + additional.max(vec.len()))?;
        larger.append(vec);
        *vec = larger;
    }
    Ok(())
}
