//! Files of several blocks.

use std::collections::BTreeMap;
use std::fmt::Write;

use crate::support::*;

const SIDE: usize = 900;
const ENTRIES: usize = 200_000;

/// The shuffled entries of a symmetric matrix, with many duplicates, and that matrix.
fn sample() -> (String, CsMat<f64>) {
    let mut random = fastrand::Rng::with_seed(7);
    let (mut lines, mut sums) = (String::new(), BTreeMap::new());
    for _ in 0..ENTRIES {
        let (row, col, value) = (random.usize(..SIDE), random.usize(..SIDE), random.f64());
        // Both triangles are in use, and each pair keeps to one.
        let (low, high) = (row.min(col), row.max(col));
        let (row, col) = if (row + col) % 2 == 0 { (low, high) } else { (high, low) };
        write!(lines, ";{} {} {value}", row + 1, col + 1).unwrap();
        *sums.entry((row, col)).or_insert(0.0) += value;
        if row != col {
            *sums.entry((col, row)).or_insert(0.0) += value;
        }
    }
    assert!(lines.len() > BLOCK_BYTES);
    let mut triplets = sprs::TriMat::new((SIDE, SIDE));
    for ((row, col), sum) in sums {
        triplets.add_triplet(row, col, sum);
    }
    (lines, triplets.to_csr())
}

fn declaring(entries: usize, lines: &str) -> String {
    file("coordinate real symmetric", &format!("{SIDE} {SIDE} {entries}{lines}"))
}

#[test]
fn every_thread_count_gives_the_bits_of_a_serial_sum() {
    let (lines, expected) = sample();
    let text = declaring(ENTRIES, &lines);
    for threads in [1, 2, 3, 11] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build();
        assert_identical(&pool.unwrap().install(|| read(&text)).unwrap(), &expected);
    }
    assert_identical(&read(gzip(text.as_bytes())).unwrap(), &expected);
}

#[test]
fn the_first_bad_line_is_reported_in_any_block() {
    let lines = sample().0 + ";bad";
    for declared in [10, ENTRIES / 2, ENTRIES - 1] {
        assert_refused::<f64>(declaring(declared, &lines), declared as u64 + 3, "more entries");
    }
    assert_refused::<f64>(declaring(ENTRIES + 1, &lines), ENTRIES as u64 + 3, "`bad`");
}

#[test]
fn a_mirror_image_is_found_in_another_block() {
    let size = SIDE + 1;
    let lines = format!("{size} {size} {};{size} 1 1{};;1 {size} 1", ENTRIES + 2, sample().0);
    let cause = format!("(1, {size}) mirrors ({size}, 1) of line 3");
    assert_refused::<f64>(file("coordinate real symmetric", &lines), ENTRIES as u64 + 5, &cause);
}

#[test]
fn a_crlf_across_two_blocks_is_one_line_break() {
    let banner = "%%MatrixMarket matrix array real general\r\n";
    for carriage_return in BLOCK_BYTES - 3..=BLOCK_BYTES {
        let comment = "%".repeat(carriage_return - banner.len());
        assert_refused::<f64>(format!("{banner}{comment}\r\n1 1\r\nbad"), 4, "`bad`");
    }
}

#[test]
fn array_positions_carry_on_across_blocks() {
    let values: String = (1..=SIDE * SIDE).map(|value| format!(";{value}")).collect();
    assert!(values.len() > BLOCK_BYTES);
    let text = file("array integer general", &format!("{SIDE} {SIDE}{values}"));
    let matrix = read::<f64>(text).unwrap();
    assert_eq!(matrix.nnz(), SIDE * SIDE);
    for (&value, (row, col)) in &matrix {
        assert_eq!(value, (col * SIDE + row + 1) as f64);
    }
}
