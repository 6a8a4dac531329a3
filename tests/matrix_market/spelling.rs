//! The ways in which programs and people write the same file.

use crate::support::*;

#[test]
fn layout_does_not_change_the_matrix() {
    let plain = file(REAL, "2 2 2;1 1 1.5;2 1 -3");
    for text in [
        plain.replace('\n', "\r\n"),
        plain.replace('\n', "\r"),
        plain.replace('\n', " \n\n \t"),
        plain.replace('\n', " % why\n% more\n"),
        plain.replace(' ', "\t"),
        plain.replace("general", "general GENERAL from my solver % not symmetric"),
        plain.to_lowercase(),
        plain.to_uppercase(),
        plain.trim_end().to_owned(),
        plain[1..].to_owned(),
        format!("\u{feff}{plain}"),
        format!("\n{plain}\n\n"),
    ] {
        assert_eq!(entries::<f64>(&text), "1 1 1.5;2 1 -3", "{text:?}");
    }
}

#[test]
fn comments_may_have_any_encoding() {
    let text = b"%%MatrixMarket matrix array real general\n% caf\xe9\n1 1\n%\xff\0\n2";
    assert_eq!(entries::<f64>(text), "1 1 2");
}

#[test]
fn numbers_read_as_c_and_fortran_print_them() {
    for (word, expected) in [
        ("+1.0E+00", 1.0),
        ("12.", 12.0),
        ("-.5", -0.5),
        ("2.5D-01", 0.25),
        ("19223372036854775808", 19223372036854775808.0),
        ("-Infinity", f64::NEG_INFINITY),
        ("0.1234567-100", 0.1234567e-100),
        ("-.1234567+101", -0.1234567e101),
        ("1.5D-100", 1.5e-100),
        ("inf", f64::INFINITY),
        ("1e-999", 0.0),
        ("NaN", f64::NAN),
        ("-nan(ind)", -f64::NAN),
    ] {
        let matrix = read::<f64>(file(REAL, &format!("1 1 1;+1 01 {word}"))).unwrap();
        assert_eq!(matrix.data()[0].to_bits(), expected.to_bits(), "{word}");
    }
}

#[test]
fn indices_and_sizes_may_be_spelled_as_reals() {
    for lines in [
        "2.000000e+00 1.500000e+03 1.000000e+00;2.000000e+00 1.234000e+03 5.000000e-01",
        "   2.0000000e+00   1.5000000e+03   1.0000000e+00;   2.0000000e+00   1.2340000e+03   .5",
        "2.000000000000000000e+00 1500 1;2 1.234000000000000000e+03 0.5",
        "2.0 1.5e3 1.;2. 1234.0 0.5",
        "0.2D+01 0.15D+04 0.1D+01;0.2D+01 0.1234D+04 0.5D+00",
    ] {
        assert_eq!(entries::<f32>(file(REAL, lines)), "2 1234 0.5");
        assert_eq!(read::<f32>(file(REAL, lines)).unwrap().shape(), (2, 1500));
    }
    // Single precision cannot hold this index.
    assert_eq!(entries::<f32>(file(REAL, "1 1e+08 1;1 1.6777217e+07 3")), "1 16777217 3");
}

#[test]
fn a_byte_order_mark_tells_the_encoding() {
    let text = "\u{feff}".to_owned() + &file(REAL, "% caf\u{e9}\r;2 2 1\r;2 1 -3");
    for to_bytes in [u16::to_le_bytes, u16::to_be_bytes] {
        let utf16: Vec<u8> = text.encode_utf16().flat_map(to_bytes).collect();
        assert_eq!(entries::<f64>(gzip(&utf16)), "2 1 -3");
        assert_eq!(entries::<f64>(utf16), "2 1 -3");
    }
}
