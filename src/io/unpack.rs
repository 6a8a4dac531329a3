//! From the bytes of a file to its text: compression, then an archive, then the encoding.
//!
//! Each layer is recognised by its first bytes, so names do not matter and nothing needs to seek.

use std::io::{self, Cursor, Read};
use std::path::Path;

use bzip2::read::MultiBzDecoder;
use encoding_rs_io::DecodeReaderBytesBuilder;
use flate2::read::MultiGzDecoder;
use infer::archive;

use super::problem::Problem;

/// A tar header, which is the longest of the signatures.
const HEAD_BYTES: usize = size_of::<tar::Header>();

type Signature = fn(&[u8]) -> bool;

/// Known only so that the error can say what to do.
const NOT_UNPACKED: &[(&str, Signature)] = &[
    ("zip", archive::is_zip),
    ("xz", archive::is_xz),
    ("zstd", archive::is_zst),
    ("7z", archive::is_7z),
    ("rar", archive::is_rar),
    ("lz4", archive::is_lz4),
    ("lzip", archive::is_lz),
    ("compress (.Z)", archive::is_z),
    ("a second layer of gzip", archive::is_gz),
    ("a second layer of bzip2", archive::is_bz2),
];

/// Gives `read` the text inside `bytes`.
pub(super) fn with_text<R>(
    bytes: &mut dyn Read,
    read: impl FnOnce(&mut dyn Read) -> Result<R, Problem>,
) -> Result<R, Problem> {
    let (head, mut contents) = peek(decompress(bytes)?)?;
    if let Some((name, _)) = NOT_UNPACKED.iter().find(|(_, matches)| matches(&head)) {
        return Err(Problem::Malformed(format!("the file is packed with {name}: unpack it first")));
    }
    let decode = |file: &mut dyn Read| {
        read(&mut DecodeReaderBytesBuilder::new().utf8_passthru(true).strip_bom(true).build(file))
    };
    if is_tar(&head) { with_main_file(contents, decode) } else { decode(&mut contents) }
}

fn decompress(bytes: &mut dyn Read) -> io::Result<Box<dyn Read + '_>> {
    let (head, bytes) = peek(bytes)?;
    Ok(if archive::is_gz(&head) {
        Box::new(MultiGzDecoder::new(bytes))
    } else if archive::is_bz2(&head) {
        Box::new(MultiBzDecoder::new(bytes))
    } else {
        Box::new(bytes)
    })
}

/// The first bytes, however few a pipe gives at once, and the stream with them put back.
fn peek(mut stream: impl Read) -> io::Result<(Vec<u8>, impl Read)> {
    let mut head = Vec::new();
    stream.by_ref().take(HEAD_BYTES as u64).read_to_end(&mut head)?;
    Ok((head.clone(), Cursor::new(head).chain(stream)))
}

/// Stricter than `infer`'s test, which the letters `ustar` in a comment can pass.
fn is_tar(head: &[u8]) -> bool {
    let header = (head.len() == HEAD_BYTES).then(|| tar::Header::from_byte_slice(head));
    header.is_some_and(|header| header.as_ustar().is_some() || header.as_gnu().is_some())
}

/// Gives `read` the file `NAME/NAME.mtx` of a tar archive, where the SuiteSparse collection puts
/// the matrix.
fn with_main_file<R>(
    archive: impl Read,
    read: impl FnOnce(&mut dyn Read) -> Result<R, Problem>,
) -> Result<R, Problem> {
    let refuse = |how_many| {
        let problem = format!("the archive holds {how_many} NAME/NAME.mtx: unpack it first");
        Err(Problem::MalformedAt { line: 1, problem })
    };
    let mut archive = tar::Archive::new(archive);
    let mut main_files = archive.entries()?.filter(|file| match file {
        Ok(file) => file.path().is_ok_and(|path| is_named_after_folder(&path)),
        Err(_) => true,
    });
    let Some(mut file) = main_files.next().transpose()? else { return refuse("no") };
    let result = read(&mut file)?;
    if main_files.next().transpose()?.is_some() {
        return refuse("more than one");
    }
    // The checksum of the compression comes after the end of the archive.
    io::copy(&mut archive.into_inner(), &mut io::sink())?;
    Ok(result)
}

fn is_named_after_folder(path: &Path) -> bool {
    path.extension().is_some_and(|extension| extension == "mtx")
        && path.file_stem() == path.parent().and_then(Path::file_name)
}
