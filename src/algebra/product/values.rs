//! The values of a product.

use std::sync::Arc;

use super::pattern::{Found, Tasks};
use crate::error::Result;
use crate::formats::{DeviceCsr, Pattern};
use crate::kernels::algebra::product::merge::fill_merged;
use crate::kernels::algebra::product::values::add_products;
use crate::runtime::{Buffer, Stream, ViewMut};
use crate::scalar::Scalar;

/// Two patterns, that of their product, and who takes each of its rows.
pub(super) struct Route {
    pub(super) a: Arc<Pattern>,
    b: Arc<Pattern>,
    product: Arc<Pattern>,
    lists: usize,
    tasks: Option<Tasks>,
}

impl Route {
    /// Also the product of `a` and `b`, whose patterns gave `found`. Merging finds the columns of
    /// the small rows along with their values.
    pub(super) fn new<T: Scalar>(
        stream: Stream,
        Found { outline, mut indices, lists, tasks }: Found,
        a: &DeviceCsr<T>,
        b: &DeviceCsr<T>,
    ) -> Result<(Self, DeviceCsr<T>)> {
        let (mut values, launch) =
            (Buffer::new(stream, outline.entries)?, stream.threads(outline.shape.0));
        // SAFETY: the outline has room for each row, and the small ones complete its indices.
        let product = unsafe {
            fill_merged(
                launch,
                &a.pattern,
                &a.values,
                &b.pattern,
                &b.values,
                lists,
                &*outline.offsets,
                &mut indices,
                &mut values,
            )?;
            Arc::new(outline.with_indices(indices))
        };
        let route = Self {
            a: a.pattern.clone(),
            b: b.pattern.clone(),
            product: product.clone(),
            lists,
            tasks,
        };
        route.add_other_rows(stream, &a.values, &b.values, &mut values)?;
        Ok((route, DeviceCsr::new(product, values)))
    }

    pub(super) fn values<T: Scalar>(
        &self,
        stream: Stream,
        a: &Buffer<T>,
        b: &Buffer<T>,
    ) -> Result<Buffer<T>> {
        assert_eq!((a.len(), b.len()), (self.a.entries(), self.b.entries()));
        let (offsets, launch) = (&*self.product.offsets, stream.threads(self.product.rows()));
        let mut values = Buffer::new(stream, self.product.entries())?;
        // SAFETY: the values are those of the patterns, whose product has these offsets.
        unsafe {
            fill_merged(
                launch,
                &self.a,
                a,
                &self.b,
                b,
                self.lists,
                offsets,
                ViewMut::default(),
                &mut values,
            )
        }?;
        self.add_other_rows(stream, a, b, &mut values)?;
        Ok(values)
    }

    fn add_other_rows<T: Scalar>(
        &self,
        stream: Stream,
        a: &Buffer<T>,
        b: &Buffer<T>,
        values: &mut Buffer<T>,
    ) -> Result<()> {
        let Some(tasks) = &self.tasks else { return Ok(()) };
        assert_eq!(
            [a.len(), b.len(), values.len()],
            [&self.a, &self.b, &self.product].map(|it| it.entries())
        );
        // SAFETY: the values are those of the patterns, and the tasks those of the product.
        unsafe {
            add_products(tasks.launch(stream), &self.a, a, &self.b, b, &self.product, tasks, values)
        }
    }
}
