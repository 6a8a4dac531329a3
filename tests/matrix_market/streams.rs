//! Any `Read` and any `Write`.

use std::io::{self, BufWriter, ErrorKind, Read, Write};
use std::marker::PhantomData;

use crate::support::*;

/// Moves one byte a call, as a slow pipe may, and is not `Send`.
struct Trickle<S>(S, PhantomData<*const ()>);

impl<S: Read> Read for Trickle<S> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.0.by_ref().take(1).read(buffer)
    }
}

impl<S: Write> Write for Trickle<S> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.write(&bytes[..bytes.len().min(1)])
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[test]
fn every_packing_is_read_from_a_stream_that_gives_one_byte_at_a_time() {
    let text = file(REAL, "2 2 2;1 1 1;2 2 1");
    let utf16 = format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    let archive = gzip(&tar(&[("a/a_b.mtx", ""), ("a/a.mtx", &text)]));
    for contents in [gzip(text.as_bytes()), bzip2(text.as_bytes()), archive, utf16, text.into()] {
        let matrix = read_matrix_market_from::<f64>(Trickle(&contents[..], PhantomData));
        assert_identical(&matrix.unwrap(), &CsMat::eye(2));
    }
}

#[test]
fn a_stream_gets_the_whole_text_and_is_flushed() {
    let mut stream = Trickle(BufWriter::new(Vec::new()), PhantomData);
    write_matrix_market_to(&mut stream, &CsMat::<f64>::eye(2)).unwrap();
    assert_eq!(stream.0.get_ref(), file(REAL, "2 2 2;1 1 1.0;2 2 1.0").as_bytes());
}

#[test]
fn errors_name_the_stream_and_keep_its_cause() {
    let error = read_matrix_market_from::<f64>(file(REAL, "1 1 1;2 1 1").as_bytes()).unwrap_err();
    assert_eq!(error.to_string(), "<stream>, line 3: expected a row index from 1 to 1, found `2`");

    let error = write_matrix_market_to(&mut [0; 60][..], &CsMat::<f64>::eye(9)).unwrap_err();
    assert!(error.to_string().starts_with("<stream>: "), "{error}");
    assert!(matches!(error, Error::Io { source, .. } if source.kind() == ErrorKind::WriteZero));
}
