//! Writing a matrix, so that the file is either whole or as it was.

use std::fs::{self, File, Permissions};
use std::io::{self, ErrorKind, Write};
use std::ops::{Deref, Range};
use std::path::Path;

use flate2::Compression;
use flate2::write::GzEncoder;
use rayon::prelude::*;
use sprs::{CsMatBase, CsMatViewI, SpIndex};

use super::header::{MAX_SIDE, bad_side};
use super::number::push_real;
use super::problem::Problem;
use crate::error::Result;
use crate::scalar::Scalar;

const SIZE_LINE: u64 = 2;

/// What one thread turns into text at a time. Enough that the cost of a system call vanishes.
const PIECE_ENTRIES: usize = 1 << 12;
const ROUND_ENTRIES: usize = 32 * PIECE_ENTRIES;

/// Writes an sprs matrix, CSR or CSC, as a `coordinate general` Matrix Market file.
///
/// A path that ends in `.gz` is compressed with gzip. Every stored entry is written, zeros too,
/// and [`read_matrix_market`](super::read_matrix_market) gives each value back bit for bit.
///
/// The text goes to a new file in the same folder, which takes the place of `path` once it is
/// complete. An existing file keeps its permissions, and is untouched if the call fails.
///
/// # Errors
///
/// - [`Error::Io`](crate::Error::Io) if the file or its folder cannot be written.
/// - [`Error::MatrixMarket`](crate::Error::MatrixMarket) if the matrix has 2^31 or more rows or
///   columns, and so would not read back.
///
/// # Examples
///
/// ```
/// use gpusparse::io::{read_matrix_market, write_matrix_market};
///
/// # let folder = tempfile::tempdir()?;
/// # let path = folder.path().join("identity.mtx.gz");
/// let identity = sprs::CsMat::<f32>::eye(3);
/// write_matrix_market(&path, &identity)?;
/// assert_eq!(read_matrix_market::<f32>(&path)?, identity);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
pub fn write_matrix_market<T: Scalar, I: SpIndex, P: SpIndex>(
    path: impl AsRef<Path>,
    matrix: &CsMatBase<
        T,
        I,
        impl Deref<Target = [P]>,
        impl Deref<Target = [I]>,
        impl Deref<Target = [T]>,
        P,
    >,
) -> Result<()> {
    let path = path.as_ref();
    write(path, matrix.view()).map_err(|problem| problem.at(path, SIZE_LINE))
}

fn write<T: Scalar, I: SpIndex, P: SpIndex>(
    path: &Path,
    matrix: CsMatViewI<T, I, P>,
) -> Result<(), Problem> {
    for (name, side) in [("rows", matrix.rows()), ("columns", matrix.cols())] {
        if side as u64 > MAX_SIDE {
            return Err(bad_side(name, side.to_string().as_bytes()));
        }
    }
    let extension = path.extension().unwrap_or_default();
    Ok(write_whole(path, |file| {
        if extension.eq_ignore_ascii_case("gz") {
            let mut encoder = GzEncoder::new(file, Compression::default());
            write_text(&mut encoder, matrix)?;
            encoder.try_finish()
        } else {
            write_text(file, matrix)
        }
    })?)
}

/// Writes the text of each round of entries while other threads make that of the next.
fn write_text<T: Scalar, I: SpIndex, P: SpIndex>(
    mut out: impl Write + Send,
    matrix: CsMatViewI<T, I, P>,
) -> io::Result<()> {
    let field = if T::IS_COMPLEX { "complex" } else { "real" };
    let ((rows, cols), nnz) = (matrix.shape(), matrix.nnz());
    let header = format!("%%MatrixMarket matrix coordinate {field} general\n{rows} {cols} {nnz}\n");
    let offsets = matrix.proper_indptr();
    let piece = |first: usize| lines(&matrix, &offsets, first..nnz.min(first + PIECE_ENTRIES));
    let mut put = |texts: &[String]| texts.iter().try_for_each(|it| out.write_all(it.as_bytes()));

    let mut ready = vec![header];
    for first in (0..nnz).step_by(ROUND_ENTRIES) {
        let firsts = (first..nnz.min(first + ROUND_ENTRIES)).into_par_iter().step_by(PIECE_ENTRIES);
        let (written, next) = rayon::join(|| put(&ready), || firsts.map(piece).collect());
        written?;
        ready = next;
    }
    put(&ready)
}

/// A line for each of `entries`. The offsets are the matrix's, counted from zero.
fn lines<T: Scalar, I: SpIndex, P: SpIndex>(
    matrix: &CsMatViewI<T, I, P>,
    offsets: &[P],
    entries: Range<usize>,
) -> String {
    let mut text = String::new();
    let mut outer = offsets.partition_point(|offset| offset.index() <= entries.start) - 1;
    for entry in entries {
        while offsets[outer + 1].index() <= entry {
            outer += 1;
        }
        let inner = matrix.indices()[entry].index();
        for index in if matrix.is_csr() { [outer, inner] } else { [inner, outer] } {
            text.extend([itoa::Buffer::new().format(index + 1), " "]);
        }
        let (re, im) = matrix.data()[entry].re_im();
        push_real(&mut text, re);
        if T::IS_COMPLEX {
            text.push(' ');
            push_real(&mut text, im);
        }
        text.push('\n');
    }
    text
}

/// Lets `fill` write the file at `path`, which changes only if `fill` succeeds.
fn write_whole(path: &Path, fill: impl FnOnce(&File) -> io::Result<()>) -> io::Result<()> {
    // Opening changes nothing, and refuses a read-only file, which a rename would not.
    let existing = match File::options().write(true).open(path) {
        Err(error) if error.kind() == ErrorKind::NotFound => return replace(path, None, fill),
        opened => opened?,
    };
    let metadata = existing.metadata()?;
    if !metadata.is_file() {
        // A pipe or a device has no contents to lose, and must stay what it is.
        return fill(&existing);
    }
    drop(existing);
    replace(&fs::canonicalize(path)?, Some(metadata.permissions()), fill)
}

fn replace(
    path: &Path,
    permissions: Option<Permissions>,
    fill: impl FnOnce(&File) -> io::Result<()>,
) -> io::Result<()> {
    let folder = path.parent().unwrap_or(path);
    // `create_new` gives the permissions of any new file, where a temporary one is private.
    let draft = tempfile::Builder::new().make_in(folder, |name| File::create_new(name))?;
    if let Some(permissions) = permissions {
        draft.as_file().set_permissions(permissions)?;
    }
    fill(draft.as_file())?;
    draft.as_file().sync_all()?;
    draft.persist(path)?;
    Ok(())
}
