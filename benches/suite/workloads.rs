//! Which cases run on which matrix, in the sets `targets`, `wide` and `offsets64`.

use std::fs;

use gpusparse::{BlockShape, Complex64, HybWidth};

use crate::case::{Case, Id, Library};
use crate::cusparse::Outcome;
use crate::form::Form;
use crate::generate::{HostCsr, Structure};
use crate::input::SPMM_COLUMNS;
use crate::settings::Settings;

/// The matrix on which launches and waits cost more than the work. It is left out of all means.
pub const SMALL: &str = "small";

type Sides = (usize, usize);

/// A large matrix of the `targets` set.
pub struct Tuned {
    pub name: &'static str,
    pub structure: Structure,
    /// The first is square, and is the one for cases that take a single shape.
    blocks: &'static [Sides],
}

pub const POISSON: Tuned = Tuned {
    name: "poisson",
    structure: Structure::Poisson,
    blocks: &[(2, 2), (4, 4), (1, 8), (3, 5)],
};
pub const ELASTICITY: Tuned = Tuned {
    name: "elasticity",
    structure: Structure::Elasticity,
    blocks: &[(3, 3), (6, 3), (4, 4), (8, 8), (16, 16)],
};
pub const UNIFORM: Tuned =
    Tuned { name: "uniform", structure: Structure::Uniform, blocks: &[(2, 2), (4, 2)] };
pub const RMAT: Tuned =
    Tuned { name: "rmat", structure: Structure::Rmat, blocks: &[(2, 2), (4, 4)] };
pub const WEIGHTS: Tuned = Tuned {
    name: "weights",
    structure: Structure::Weights,
    blocks: &[(4, 4), (16, 16), (32, 32), (64, 64)],
};
pub const CIRCUIT: Tuned =
    Tuned { name: "circuit", structure: Structure::Circuit, blocks: &[(2, 2), (4, 4)] };
pub const TUNED: [Tuned; 6] = [POISSON, ELASTICITY, UNIFORM, RMAT, WEIGHTS, CIRCUIT];

#[derive(Clone, Copy)]
pub enum ValueType {
    F32,
    F64,
    C32,
    C64,
}

pub struct Workload {
    pub name: String,
    pub structure: Structure,
    pub scale: f64,
    pub value_type: ValueType,
    pub cases: Vec<Case>,
    /// The tuned matrix that an untuned one is compared with.
    like: Option<Tuned>,
}

impl Workload {
    pub fn tuned(name: &str, structure: Structure, scale: f64, cases: Vec<Case>) -> Self {
        Self {
            name: name.to_owned(),
            structure,
            scale,
            value_type: ValueType::F64,
            cases,
            like: None,
        }
    }

    /// The case of the `targets` set whose share this one should come close to.
    pub fn nearest(&self, case: Case) -> Option<Id> {
        let like = self.like.as_ref()?;
        let closest = |block: BlockShape, square_only: bool| {
            let ratio = |a: usize, b: usize| a.max(b) * 1000 / a.min(b);
            (like.blocks.iter())
                .filter(|(rows, cols)| rows == cols || !square_only)
                .min_by_key(|&&(rows, cols)| ratio(rows, block.rows()) * ratio(cols, block.cols()))
        };
        let sides = match case {
            Case::ToGebsr(block) | Case::ToCsr(Form::Gebsr(block)) => closest(block, false),
            Case::Spmv(Form::Gebsr(block)) => closest(block, true),
            _ => like.blocks.first(),
        };
        Some(case.with_block((*sides?).into()).id(like.name))
    }

    fn holding(self, value_type: ValueType) -> Self {
        Self { value_type, ..self }
    }
}

pub fn offsets64(scale: f64) -> Vec<Workload> {
    TUNED.map(|tuned| variant(tuned, "i64", scale)).into()
}

pub fn targets(scale: f64) -> Vec<Workload> {
    let workload = |name, structure, cases| Workload::tuned(name, structure, scale, cases);
    let large = TUNED.map(|tuned| {
        let first = tuned.blocks[0].into();
        let mut cases = Vec::new();
        for &(rows, cols) in tuned.blocks {
            let block = BlockShape::new(rows, cols);
            cases.extend([Case::ToGebsr(block), Case::ToCsr(Form::Gebsr(block))]);
            cases.extend((rows == cols).then_some(Case::Spmv(Form::Gebsr(block))));
        }
        cases.extend([0.1, 0.5, 0.9].map(Case::Compress));
        cases.extend([Case::ChooseShape, Case::Refresh(Form::Gebsr(first))]);
        cases.extend(CASES_WITHOUT_BLOCKS);
        // Transfers are slow and see little of the structure: short rows and long rows suffice.
        if [POISSON.name, ELASTICITY.name].contains(&tuned.name) {
            for library in [Library::Sprs, Library::Nalgebra] {
                cases.extend([Case::Upload(library), Case::Download(library)]);
            }
            cases.push(Case::Trip(first));
        }
        workload(tuned.name, tuned.structure, cases)
    });
    let small_cases = vec![Case::ToGebsr((3, 3).into()), Case::Compress(0.5)];
    let small = workload(SMALL, Structure::Small, small_cases);
    let upwind = workload("upwind", Structure::Upwind, vec![Case::Transpose]);
    let words = workload("words", Structure::Words, vec![Case::Transpose, Case::Spmv(Form::Csr)]);
    large.into_iter().chain([upwind, words, small]).collect()
}

const CASES_WITHOUT_BLOCKS: [Case; 9] = [
    Case::ToHyb(HybWidth::Mean),
    Case::ToCsr(Form::Hyb(HybWidth::Mean)),
    Case::Refresh(Form::Hyb(HybWidth::Mean)),
    Case::Transpose,
    Case::Triplets,
    Case::Spmv(Form::Csr),
    Case::Spmv(Form::Hyb(HybWidth::Auto)),
    Case::Spmv(Form::Optimized),
    Case::Spmm(Form::Csr, SPMM_COLUMNS),
];

fn block_cases(block: BlockShape) -> [Case; 3] {
    [Case::ToGebsr(block), Case::ToCsr(Form::Gebsr(block)), Case::Spmv(Form::Gebsr(block))]
}

/// One case of each operation that runs on the device alone.
fn untuned(name: String, structure: Structure, like: Tuned, scale: f64) -> Workload {
    let block = like.blocks[0].into();
    let mut cases = block_cases(block).to_vec();
    cases.extend([Case::Compress(0.5), Case::Refresh(Form::Gebsr(block))]);
    cases.extend(CASES_WITHOUT_BLOCKS);
    Workload { name, structure, scale, value_type: ValueType::F64, cases, like: Some(like) }
}

fn variant(tuned: Tuned, suffix: &str, scale: f64) -> Workload {
    let name = format!("{}-{suffix}", tuned.name);
    untuned(name, tuned.structure.clone(), tuned, scale)
}

pub fn wide(settings: &Settings) -> Outcome<Vec<Workload>> {
    let scale = settings.scale;
    let block = BlockShape::new;
    let shapes = |tuned, blocks: &[BlockShape]| Workload {
        cases: blocks.iter().copied().flat_map(block_cases).collect(),
        ..variant(tuned, "shapes", scale)
    };
    let mut workloads = vec![
        variant(POISSON, "f32", scale).holding(ValueType::F32),
        variant(ELASTICITY, "f32", scale).holding(ValueType::F32),
        variant(ELASTICITY, "c32", scale).holding(ValueType::C32),
        variant(POISSON, "c64", scale).holding(ValueType::C64),
        variant(RMAT, "c64", scale).holding(ValueType::C64),
        shapes(POISSON, &[block(2, 1), block(4, 4).col_major()]),
        shapes(ELASTICITY, &[block(5, 5), block(7, 3), block(3, 3).col_major()]),
        shapes(UNIFORM, &[block(2, 1)]),
        shapes(WEIGHTS, &[block(128, 128), block(32, 32).col_major()]),
        untuned("empty-rows".into(), Structure::EmptyRows, UNIFORM, scale),
        untuned("one-row".into(), Structure::OneRow, CIRCUIT, scale),
        untuned("one-column".into(), Structure::OneColumn, POISSON, scale),
        variant(ELASTICITY, "x10", 10.0 * scale),
        variant(UNIFORM, "x10", 10.0 * scale),
    ];
    for (stem, tile) in patterns_in(settings)? {
        let like = most_like(&tile);
        workloads.push(untuned(format!("file-{stem}"), Structure::Tiled(tile), like, scale));
    }
    Ok(workloads)
}

/// The files of the folder of matrices, in the order of their names.
pub fn patterns_in(settings: &Settings) -> Outcome<Vec<(String, HostCsr<Complex64>)>> {
    let Some(folder) = &settings.matrices else { return Ok(Vec::new()) };
    let entries = fs::read_dir(folder).map_err(|error| format!("{}: {error}", folder.display()))?;
    let mut patterns = Vec::new();
    for entry in entries {
        let entry = entry?;
        let file_name = entry.file_name().to_string_lossy().into_owned();
        if let Some(stem) = file_name.trim_end_matches(".gz").strip_suffix(".mtx") {
            // Every field reads as complex, and only the pattern is used.
            let tile = gpusparse::io::read_matrix_market::<Complex64>(entry.path())?;
            // The name goes into Markdown, SVG and paths.
            let stem = stem.replace(|c: char| !c.is_ascii_alphanumeric() && c != '-', "_");
            patterns.push((stem, tile.into_csr().to_other_types()));
        }
    }
    patterns.sort_by(|a, b| a.0.cmp(&b.0));
    Ok(patterns)
}

/// By row lengths: skewed, or else long, or else short.
fn most_like(matrix: &HostCsr<Complex64>) -> Tuned {
    let mean = matrix.nnz().div_ceil(matrix.rows().max(1));
    if matrix.max_outer_nnz() > 20 * mean {
        RMAT
    } else if mean > 24 {
        ELASTICITY
    } else {
        POISSON
    }
}
