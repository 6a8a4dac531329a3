//! The serial reference: a sorted list of entries, and each operation as its definition reads.
//!
//! It takes only plain data types from the library.

use gpusparse::{
    BlockLayout, BlockShape, CsrParts, GebsrParts, HybParts, HybWidth, IndexBase, Scalar,
};
use sprs::CsMat;

/// A row, a column and a value.
pub type Entry<T> = (usize, usize, T);

#[derive(Clone, Debug)]
pub struct Matrix<T> {
    pub shape: (usize, usize),
    /// In CSR order, without duplicates.
    pub entries: Vec<Entry<T>>,
}

/// The index of the first row or column.
pub fn first_index(base: IndexBase) -> usize {
    usize::from(base == IndexBase::One)
}

/// The row offsets of entries that lie in the given rows.
fn offsets(row_count: usize, rows: impl Iterator<Item = usize>, first: usize) -> Vec<i64> {
    let mut offsets = vec![0; row_count + 1];
    offsets[0] = first as i64;
    for row in rows {
        offsets[row + 1] += 1;
    }
    for row in 0..row_count {
        offsets[row + 1] += offsets[row];
    }
    offsets
}

fn block_of(block: BlockShape, row: usize, col: usize) -> (usize, usize) {
    (row / block.rows(), col / block.cols())
}

/// Whether `compress(tol)` keeps `value`. Exact unless a complex modulus is within rounding of
/// `tol`.
pub fn is_kept<T: Scalar>(value: T, tol: f64) -> bool {
    let (re, im) = to_f64(value);
    re.is_nan() || im.is_nan() || re.hypot(im) > T::real(tol).into()
}

pub fn to_f64<T: Scalar>(value: T) -> (f64, f64) {
    let (re, im) = value.re_im();
    (re.into(), im.into())
}

pub fn modulus<T: Scalar>(value: T) -> f64 {
    let (re, im) = to_f64(value);
    re.hypot(im)
}

/// The number `re + im i`, or `re` alone for a real type.
pub fn number<T: Scalar>(re: f64, im: f64) -> T {
    T::from_re_im(T::real(re), T::real(im))
}

impl<T: Scalar> Matrix<T> {
    /// Sorts the triplets and sums duplicates in input order.
    pub fn new(shape: (usize, usize), mut entries: Vec<Entry<T>>) -> Self {
        entries.sort_by_key(|&(row, col, _)| (row, col));
        entries.dedup_by(|later, earlier| {
            let duplicate = (later.0, later.1) == (earlier.0, earlier.1);
            if duplicate {
                earlier.2 += later.2;
            }
            duplicate
        });
        Self { shape, entries }
    }

    pub fn to_sprs(&self) -> CsMat<T> {
        let offsets = offsets(self.shape.0, self.rows(), 0);
        let offsets = offsets.iter().map(|&offset| offset as usize).collect();
        CsMat::new(self.shape, offsets, self.cols().collect(), self.values())
    }

    pub fn nnz(&self) -> usize {
        self.entries.len()
    }

    pub fn rows(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.0)
    }

    pub fn cols(&self) -> impl Iterator<Item = usize> {
        self.entries.iter().map(|entry| entry.1)
    }

    pub fn values(&self) -> Vec<T> {
        self.entries.iter().map(|entry| entry.2).collect()
    }

    pub fn row_lengths(&self) -> Vec<usize> {
        let mut lengths = vec![0; self.shape.0];
        self.rows().for_each(|row| lengths[row] += 1);
        lengths
    }

    /// The same pattern with other values.
    pub fn map(&self, mut change: impl FnMut(T) -> T) -> Self {
        let mut changed = self.clone();
        for entry in &mut changed.entries {
            entry.2 = change(entry.2);
        }
        changed
    }

    pub fn filter(&self, keep: impl FnMut(&Entry<T>) -> bool) -> Self {
        let mut kept = self.clone();
        kept.entries.retain(keep);
        kept
    }

    pub fn transpose(&self) -> Self {
        let entries = self.entries.iter().map(|&(i, j, value)| (j, i, value));
        Self::new((self.shape.1, self.shape.0), entries.collect())
    }

    pub fn compress(&self, tol: f64) -> Self {
        self.filter(|entry| is_kept(entry.2, tol))
    }

    /// The entries of the blocks in which `compress` keeps something.
    pub fn compress_blocks(&self, block: BlockShape, tol: f64) -> Self {
        let kept = self.compress(tol).blocks(block);
        self.filter(|&(row, col, _)| kept.binary_search(&block_of(block, row, col)).is_ok())
    }

    pub fn csr_parts(&self, base: IndexBase) -> CsrParts<T, i64, i32> {
        let first = first_index(base);
        CsrParts {
            shape: self.shape,
            base,
            row_offsets: offsets(self.shape.0, self.rows(), first),
            col_indices: self.cols().map(|col| (col + first) as i32).collect(),
            values: self.values(),
        }
    }

    /// The block row and block column of each block, in order.
    pub fn blocks(&self, block: BlockShape) -> Vec<(usize, usize)> {
        let blocks = self.entries.iter().map(|&(i, j, _)| block_of(block, i, j));
        let mut blocks: Vec<_> = blocks.collect();
        blocks.dedup();
        blocks.sort();
        blocks.dedup();
        blocks
    }

    pub fn gebsr_parts(&self, block: BlockShape, base: IndexBase) -> GebsrParts<T, i64, i32> {
        let (r, c, first) = (block.rows(), block.cols(), first_index(base));
        let blocks = self.blocks(block);
        let mut values = vec![T::zero(); blocks.len() * r * c];
        for &(row, col, value) in &self.entries {
            let place = blocks.binary_search(&block_of(block, row, col)).unwrap();
            let element = match block.layout() {
                BlockLayout::RowMajor => row % r * c + col % c,
                BlockLayout::ColMajor => col % c * r + row % r,
            };
            values[place * r * c + element] = value;
        }
        GebsrParts {
            shape: self.shape,
            base,
            block,
            row_offsets: offsets(self.shape.0.div_ceil(r), blocks.iter().map(|b| b.0), first),
            col_indices: blocks.iter().map(|b| (b.1 + first) as i32).collect(),
            values,
        }
    }

    /// Every element of every block, with the shape rounded up to whole blocks.
    pub fn padded(&self, block: BlockShape) -> Self {
        let (r, c) = (block.rows(), block.cols());
        let mut entries = self.entries.clone();
        for (i, j) in self.blocks(block) {
            entries.extend((0..r * c).map(|k| (i * r + k / c, j * c + k % c, T::zero())));
        }
        // The sort is stable, so a stored entry comes before the fill zero in its place.
        entries.sort_by_key(|&(row, col, _)| (row, col));
        entries.dedup_by_key(|&mut (row, col, _)| (row, col));
        let (rows, cols) = self.shape;
        let shape = (rows.next_multiple_of(r), cols.next_multiple_of(c));
        Self { shape, entries }
    }

    /// Every element of every block that lies inside the true shape.
    pub fn filled(&self, block: BlockShape) -> Self {
        let shape = self.shape;
        let inside = |&(row, col, _): &Entry<T>| row < shape.0 && col < shape.1;
        let entries = self.padded(block).filter(inside).entries;
        Self { shape, entries }
    }

    /// The size of the blocked matrix with 32-bit offsets.
    pub fn gebsr_bytes(&self, block: BlockShape) -> usize {
        let block_bytes = 4 + block.rows() * block.cols() * size_of::<T>();
        4 * (self.shape.0.div_ceil(block.rows()) + 1) + self.blocks(block).len() * block_bytes
    }

    pub fn hyb_parts(&self, width: usize, base: IndexBase) -> HybParts<T, i64, i32> {
        let (row_count, first) = (self.shape.0, first_index(base));
        let mut parts = HybParts {
            shape: self.shape,
            base,
            width,
            ell_cols: vec![-1; row_count * width],
            ell_values: vec![T::zero(); row_count * width],
            coo_rows: Vec::new(),
            coo_cols: Vec::new(),
            coo_values: Vec::new(),
        };
        for entries in self.entries.chunk_by(|a, b| a.0 == b.0) {
            for (slot, &(row, col, value)) in entries.iter().enumerate() {
                if slot < width {
                    parts.ell_cols[slot * row_count + row] = (col + first) as i32;
                    parts.ell_values[slot * row_count + row] = value;
                } else {
                    parts.coo_rows.push((row + first) as i64);
                    parts.coo_cols.push((col + first) as i32);
                    parts.coo_values.push(value);
                }
            }
        }
        parts
    }

    /// The size of the ELL and COO arrays at each width from 0 to the longest row.
    pub fn hyb_bytes(&self) -> Vec<usize> {
        let mut lengths = self.row_lengths();
        let mut sizes = Vec::new();
        for width in 0..=self.longest_row() {
            lengths.retain(|&length| length > width);
            let coo: usize = lengths.iter().map(|length| length - width).sum();
            sizes.push(self.shape.0 * width * (4 + size_of::<T>()) + coo * (8 + size_of::<T>()));
        }
        sizes
    }

    pub fn longest_row(&self) -> usize {
        self.row_lengths().into_iter().max().unwrap_or(0)
    }

    /// Whether `width` is a right answer to `request`.
    pub fn allows_width(&self, request: HybWidth, width: usize) -> bool {
        match request {
            HybWidth::Fixed(fixed) => width == fixed,
            HybWidth::Mean => width == self.nnz().div_ceil(self.shape.0.max(1)),
            HybWidth::Max => width == self.longest_row(),
            HybWidth::Auto => {
                let sizes = self.hyb_bytes();
                sizes.get(width) == sizes.iter().min()
            }
        }
    }

    /// `alpha * self * x + beta * y`, for row-major `x` and `y` of `columns` columns.
    pub fn product(&self, alpha: T, x: &[T], beta: T, y: &[T], columns: usize) -> Vec<WideSum> {
        let mut sums = vec![WideSum::default(); y.len()];
        for &(row, col, value) in &self.entries {
            for k in 0..columns {
                sums[row * columns + k].add_product(to_f64(value), to_f64(x[col * columns + k]));
            }
        }
        for (sum, &old) in sums.iter_mut().zip(y) {
            sum.scale(to_f64(alpha));
            if !beta.is_zero() {
                sum.add_product(to_f64(beta), to_f64(old));
            }
        }
        sums
    }
}

/// A complex sum of products in twice the precision of `f64`, with what bounds its rounding error
/// in working precision.
#[derive(Clone, Copy, Debug, Default)]
pub struct WideSum {
    re: DoubleDouble,
    im: DoubleDouble,
    terms: usize,
    sum_of_moduli: f64,
}

impl WideSum {
    pub fn add_product(&mut self, a: (f64, f64), b: (f64, f64)) {
        self.re.add_product(a.0, b.0);
        self.re.add_product(-a.1, b.1);
        self.im.add_product(a.0, b.1);
        self.im.add_product(a.1, b.0);
        self.terms += 1;
        self.sum_of_moduli += a.0.hypot(a.1) * b.0.hypot(b.1);
    }

    fn scale(&mut self, factor: (f64, f64)) {
        let old = std::mem::take(self);
        self.add_product(factor, (old.re.high, old.im.high));
        self.add_product(factor, (old.re.low, old.im.low));
        self.terms = old.terms + 1;
        self.sum_of_moduli = old.sum_of_moduli * factor.0.hypot(factor.1);
    }

    /// Whether summing the terms in some order in the precision of `T` can give `value`.
    pub fn admits<T: Scalar>(&self, value: T) -> bool {
        let (re, im) = to_f64(value);
        let error = (re - self.re.high - self.re.low).hypot(im - self.im.high - self.im.low);
        // One rounding for each addition, and a few for a complex multiplication.
        let epsilon: f64 = <T::Real as num_traits::Float>::epsilon().into();
        error <= (self.terms + 3) as f64 * epsilon * self.sum_of_moduli
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct DoubleDouble {
    high: f64,
    low: f64,
}

impl DoubleDouble {
    /// Adds `a * b` to `high`, and the rounding errors of the product and of the sum to `low`.
    fn add_product(&mut self, a: f64, b: f64) {
        let product = a * b;
        let sum = self.high + product;
        let added = sum - self.high;
        self.low += a.mul_add(b, -product) + (self.high - (sum - added)) + (product - added);
        self.high = sum;
    }
}
