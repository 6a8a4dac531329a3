//! The things that can be measured on a matrix, and their ids.

use std::fmt;

use gpusparse::{BlockLayout, BlockShape, HybWidth};

use crate::algebra::Algebra;
use crate::form::Form;
use crate::input::SPMM_COLUMNS;
use crate::solvers::{Factoring, Iterating, Multilevel};

/// The library whose matrix type is on the host side of a transfer.
#[derive(Clone, Copy, PartialEq)]
pub enum Library {
    Sprs,
    Nalgebra,
}

/// A new case needs a variant, its id below, and its measuring function in `measure::case`.
#[derive(Clone, Copy, PartialEq)]
pub enum Case {
    ToGebsr(BlockShape),
    ToHyb(HybWidth),
    ChooseShape,
    Optimize,
    ToCsr(Form),
    Compress(f64),
    CompressGebsr(BlockShape),
    CompressHyb(HybWidth),
    Prune,
    CountAbove,
    RowCountsAbove,
    CountBlocks(BlockShape),
    Analyze,
    Diagonal(Form),
    Refresh(Form),
    /// From a matrix that has only half of the entries.
    RefreshPart(Form),
    Transpose,
    /// Of the values alone, laid out in as many rows, or columns, as the matrix has rows.
    DenseTranspose(BlockLayout),
    Triplets,
    PlanAssembly,
    Assemble,
    Spmv(Form),
    /// With so many columns.
    Spmm(Form, usize),
    Upload(Library),
    Download(Library),
    /// From `CsMat` to blocks on the device and back to `CsMat`.
    Trip(BlockShape),
    Algebra(Algebra),
    Factoring(Factoring),
    Iterating(Iterating),
    Multilevel(Multilevel),
}

impl Case {
    pub fn id(self, matrix: &str) -> Id {
        let library_name = |library| match library {
            Library::Sprs => "sprs".to_owned(),
            Library::Nalgebra => "nalgebra".to_owned(),
        };
        // An operation's usual width goes without saying.
        let unless = |usual, width| (width != usual).then(|| width_name(width));
        let (operation, variant) = match self {
            Self::ToGebsr(block) => ("to_gebsr", Some(block_name(block))),
            Self::ToHyb(width) => ("to_hyb", unless(HybWidth::Mean, width)),
            Self::ChooseShape => ("choose_shape", None),
            Self::Optimize => ("optimize", None),
            Self::ToCsr(Form::Hyb(width)) => ("from_hyb", unless(HybWidth::Mean, width)),
            Self::ToCsr(form) => ("to_csr", Some(form_name(form))),
            Self::Compress(tol) => ("compress", Some(tol.to_string())),
            Self::CompressGebsr(block) => ("compress", Some(block_name(block))),
            Self::CompressHyb(width) => ("compress", Some(form_name(Form::Hyb(width)))),
            Self::Prune => ("prune", None),
            Self::CountAbove => ("count_above", None),
            Self::RowCountsAbove => ("row_counts_above", None),
            Self::CountBlocks(block) => ("count_blocks", Some(block_name(block))),
            Self::Analyze => ("analyze", None),
            Self::Diagonal(form) => ("diagonal", Some(form_name(form))),
            Self::Refresh(form) => ("refresh", Some(form_name(form))),
            Self::RefreshPart(form) => ("refresh_part", Some(form_name(form))),
            Self::Transpose => ("transpose", None),
            Self::DenseTranspose(BlockLayout::RowMajor) => ("dense_transpose", None),
            Self::DenseTranspose(BlockLayout::ColMajor) => ("dense_transpose", Some("back".into())),
            Self::Triplets => ("triplets", None),
            Self::PlanAssembly => ("plan_assembly", None),
            Self::Assemble => ("assemble", None),
            Self::Spmv(Form::Csr) => ("spmv_csr", None),
            Self::Spmv(Form::Gebsr(block)) => ("spmv_gebsr", Some(block_name(block))),
            Self::Spmv(Form::Hyb(width)) => ("spmv_hyb", unless(HybWidth::Auto, width)),
            Self::Spmv(Form::Optimized) => ("spmv_optimized", None),
            Self::Spmm(Form::Csr, SPMM_COLUMNS) => ("spmm", None),
            Self::Spmm(form, columns) => ("spmm", Some(format!("{}/{columns}", form_name(form)))),
            Self::Upload(library) => ("upload", Some(library_name(library))),
            Self::Download(library) => ("download", Some(library_name(library))),
            Self::Trip(block) => ("trip", Some(block_name(block))),
            Self::Algebra(case) => (case.id().0, case.id().1.map(str::to_owned)),
            Self::Multilevel(case) => (case.operation(), None),
            Self::Iterating(case) => (case.id().0, case.id().1.map(str::to_owned)),
            Self::Factoring(case) => (case.operation(), None),
        };
        Id { operation, matrix: matrix.to_owned(), variant }
    }

    /// The same case on blocks of another shape, if it is a tuned case that has blocks.
    pub fn with_block(self, block: BlockShape) -> Self {
        match self {
            Self::ToGebsr(_) => Self::ToGebsr(block),
            Self::ToCsr(Form::Gebsr(_)) => Self::ToCsr(Form::Gebsr(block)),
            Self::Refresh(Form::Gebsr(_)) => Self::Refresh(Form::Gebsr(block)),
            Self::Spmv(Form::Gebsr(_)) => Self::Spmv(Form::Gebsr(block)),
            Self::Trip(_) => Self::Trip(block),
            other => other,
        }
    }
}

fn form_name(form: Form) -> String {
    match form {
        Form::Csr => "csr".to_owned(),
        Form::Gebsr(block) => block_name(block),
        Form::Hyb(HybWidth::Mean) => "hyb".to_owned(),
        Form::Hyb(width) => format!("hyb-{}", width_name(width)),
        Form::Optimized => "optimized".to_owned(),
    }
}

fn width_name(width: HybWidth) -> String {
    format!("{width:?}").to_lowercase()
}

pub fn block_name(block: BlockShape) -> String {
    let layout = match block.layout() {
        BlockLayout::RowMajor => "",
        BlockLayout::ColMajor => "-col",
    };
    format!("{}x{}{layout}", block.rows(), block.cols())
}

/// Written `operation/matrix/variant`, as in `to_gebsr/poisson/2x2`.
#[derive(Clone)]
pub struct Id {
    pub operation: &'static str,
    pub matrix: String,
    pub variant: Option<String>,
}

impl Id {
    /// The part after the operation.
    pub fn label(&self) -> String {
        match &self.variant {
            Some(variant) => format!("{}/{variant}", self.matrix),
            None => self.matrix.clone(),
        }
    }
}

impl fmt::Display for Id {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}/{}", self.operation, self.label())
    }
}
