//! Block conversions in both directions equal cuSPARSE's, bit for bit.
//!
//! Run with `cargo test --test cusparse -- --ignored` on a machine with an NVIDIA card.

#[path = "../benches/suite/cusparse/mod.rs"]
mod cusparse;

use bytemuck::{Pod, bytes_of};
use fastrand::Rng;
use gpusparse::{BlockShape, Complex32, Complex64, Device, DeviceCsr, IndexBase};
use sprs::{CsMat, TriMat};

use cusparse::blocks::{Element, FromBlocks, ToBlocks};
use cusparse::{Array, Card, Cusparse, Outcome, Output};

const SQUARE_SIDES: [usize; 8] = [1, 2, 3, 4, 5, 8, 16, 33];
const RECTANGLES: [(usize, usize); 7] = [(1, 8), (2, 1), (3, 5), (4, 2), (6, 3), (7, 3), (9, 20)];

/// Entries at the columns that `columns` gives for each row. One in sixteen is a stored zero.
fn matrix<T: Element>(
    (rows, cols): (usize, usize),
    columns: impl Fn(usize, &mut Rng) -> Vec<usize>,
) -> CsMat<T> {
    let mut rng = Rng::with_seed(7);
    let mut triplets = TriMat::new((rows, cols));
    for row in 0..rows {
        for col in columns(row, &mut rng) {
            let [re, im] = [rng.f64(), rng.f64()].map(|unit| T::real(2.0 * unit - 1.0));
            let value = match rng.u8(..16) {
                0 => T::zero(),
                _ => T::from_re_im(re, im),
            };
            triplets.add_triplet(row, col, value);
        }
    }
    triplets.to_csr()
}

fn matrices<T: Element>() -> [(&'static str, CsMat<T>); 5] {
    let random = |count, cols, rng: &mut Rng| (0..count).map(|_| rng.usize(..cols)).collect();
    let band = |row: usize, _: &mut Rng| (row.saturating_sub(4)..(row + 5).min(5003)).collect();
    let arrow = |row, _: &mut Rng| match row {
        1500 => (0..3001).collect(),
        _ => vec![0, row],
    };
    let gaps = |row, rng: &mut Rng| random(if row % 97 == 50 { 40 } else { 0 }, 211, rng);
    [
        ("band", matrix((5003, 5003), band)),
        ("wide", matrix((307, 4099), |_, rng| random(30, 4099, rng))),
        ("tall with empty rows", matrix((9001, 211), gaps)),
        ("one full row and column", matrix((3001, 3001), arrow)),
        ("dense", matrix((53, 67), |_, _| (0..67).collect())),
    ]
}

fn same_bits<V: Pod + std::fmt::Debug>(what: &str, ours: &[V], theirs: &Array<V>) -> Outcome {
    let theirs = theirs.to_vec()?;
    if ours.len() != theirs.len() {
        return Err(format!("{} {what}, but cuSPARSE has {}", ours.len(), theirs.len()).into());
    }
    match (0..ours.len()).find(|&i| bytes_of(&ours[i]) != bytes_of(&theirs[i])) {
        Some(i) => Err(format!("{what}[{i}] is {:?}, not {:?}", ours[i], theirs[i]).into()),
        None => Ok(()),
    }
}

fn same_arrays<T: Element>(ours: (&[i32], &[i32], &[T]), theirs: &Output<T>) -> Outcome {
    same_bits("offsets", ours.0, &theirs.offsets)?;
    same_bits("indices", ours.1, &theirs.indices)?;
    same_bits("values", ours.2, &theirs.values)
}

fn to_blocks<T: Element>(cusparse: &Cusparse, csr: &DeviceCsr<T>, block: BlockShape) -> Outcome {
    let blocks = csr.to_gebsr_with(block)?;
    let theirs = ToBlocks::new(cusparse, csr, block, blocks.nnzb())?;
    theirs.run()?;
    let ours = blocks.to_parts(IndexBase::Zero)?;
    same_arrays((&ours.row_offsets, &ours.col_indices, &ours.values), &theirs.output)
}

fn from_blocks<T: Element>(cusparse: &Cusparse, csr: &DeviceCsr<T>, block: BlockShape) -> Outcome {
    let blocks = csr.to_gebsr_with(block)?;
    let theirs = FromBlocks::new(cusparse, &blocks)?;
    theirs.run()?;
    let ours = blocks.to_csr_padded()?.to_parts(IndexBase::Zero)?;
    same_arrays((&ours.row_offsets, &ours.col_indices, &ours.values), &theirs.output)
}

/// Goes through every case before it fails, so that one run shows all differences.
fn equals_cusparse<T: Element>() -> Outcome {
    let device = Device::current()?;
    let card = Card::under(device)?.ok_or(format!("{device} is not an NVIDIA card"))?;
    let cusparse = Cusparse::load(&card)?.ok_or("cuSPARSE is not on the loader's path")?;
    let shapes = (SQUARE_SIDES.map(|side| (side, side)).into_iter())
        .chain(RECTANGLES)
        .map(BlockShape::from)
        .flat_map(|block| [block, block.col_major()]);

    let mut differences = Vec::new();
    for (name, host) in matrices::<T>() {
        let csr = DeviceCsr::upload(&host)?;
        for block in shapes.clone() {
            let there = ("to blocks", to_blocks(&cusparse, &csr, block));
            let back = ("to CSR", from_blocks(&cusparse, &csr, block));
            for (direction, outcome) in [there, back] {
                if let Err(error) = outcome {
                    differences.push(format!("{name}, {block:?}, {direction}: {error}"));
                }
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    Ok(())
}

#[test]
#[ignore = "needs an NVIDIA card and cuSPARSE"]
fn f32_blocks_equal_those_of_cusparse() -> Outcome {
    equals_cusparse::<f32>()
}

#[test]
#[ignore = "needs an NVIDIA card and cuSPARSE"]
fn f64_blocks_equal_those_of_cusparse() -> Outcome {
    equals_cusparse::<f64>()
}

#[test]
#[ignore = "needs an NVIDIA card and cuSPARSE"]
fn complex32_blocks_equal_those_of_cusparse() -> Outcome {
    equals_cusparse::<Complex32>()
}

#[test]
#[ignore = "needs an NVIDIA card and cuSPARSE"]
fn complex64_blocks_equal_those_of_cusparse() -> Outcome {
    equals_cusparse::<Complex64>()
}
