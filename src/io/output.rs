//! Text to a stream, or to a file with the compression that its name promises.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use bzip2::write::BzEncoder;
use flate2::write::GzEncoder;

use super::destination;
use super::header::{MAX_SIDE, bad_side};
use super::problem::{Problem, STREAM_NAME};
use super::text::Text;
use crate::error::Result;

const SIZE_LINE: u64 = 2;

/// The extensions of archives and compressions that are not written, in lower case.
const NOT_WRITTEN: &[&str] = &[
    "7z", "br", "bz", "bz3", "lz", "lz4", "lzma", "lzo", "rar", "tar", "taz", "tb2", "tbz", "tbz2",
    "tgz", "tlz", "txz", "tzst", "xz", "z", "zip", "zst", "zstd",
];

pub(super) fn to_file(path: &Path, text: &impl Text) -> Result<()> {
    let written = check_shape(text.shape()).and_then(|()| {
        let compression = Compression::promised_by(path)?;
        Ok(destination::write(path, |mut file| compression.write(&mut file, text))?)
    });
    written.map_err(|problem| problem.at(path, SIZE_LINE))
}

pub(super) fn to_stream(stream: &mut dyn Write, text: &impl Text) -> Result<()> {
    let written = check_shape(text.shape()).and_then(|()| {
        text.write(stream)?;
        Ok(stream.flush()?)
    });
    written.map_err(|problem| problem.at(STREAM_NAME.as_ref(), SIZE_LINE))
}

/// Refuses a matrix that would not read back.
fn check_shape((rows, cols): (usize, usize)) -> Result<(), Problem> {
    for (name, side) in [("rows", rows), ("columns", cols)] {
        if side as u64 > MAX_SIDE {
            return Err(bad_side(name, side.to_string().as_bytes()));
        }
    }
    Ok(())
}

enum Compression {
    None,
    Gzip,
    Bzip2,
}

impl Compression {
    fn promised_by(path: &Path) -> io::Result<Self> {
        let extension = |path: &Path| path.extension().unwrap_or_default().to_ascii_lowercase();
        let stem = path.with_extension("");
        let (compression, contents) = match extension(path).to_str() {
            Some("gz" | "gzip") => (Self::Gzip, extension(&stem)),
            Some("bz2" | "bzip2") => (Self::Bzip2, extension(&stem)),
            _ => (Self::None, extension(path)),
        };
        match NOT_WRITTEN.iter().find(|&&name| contents == name) {
            None => Ok(compression),
            Some(name) => Err(io::Error::new(
                ErrorKind::Unsupported,
                format!("cannot write `.{name}` files: end the name in .mtx, .mtx.gz or .mtx.bz2"),
            )),
        }
    }

    fn write(self, out: &mut dyn Write, text: &impl Text) -> io::Result<()> {
        match self {
            Self::None => text.write(out),
            Self::Gzip => {
                let mut encoder = GzEncoder::new(out, flate2::Compression::default());
                text.write(&mut encoder)?;
                encoder.try_finish()
            }
            Self::Bzip2 => {
                let mut encoder = BzEncoder::new(out, bzip2::Compression::default());
                text.write(&mut encoder)?;
                encoder.try_finish()
            }
        }
    }
}
