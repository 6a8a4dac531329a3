//! The things that can be measured on a matrix, and their ids.

use std::fmt;

use gpusparse::{BlockLayout, BlockShape};

/// The library whose matrix type is on the host side of a transfer.
#[derive(Clone, Copy)]
pub enum Library {
    Sprs,
    Nalgebra,
}

#[derive(Clone, Copy)]
pub enum Case {
    ToGebsr(BlockShape),
    GebsrToCsr(BlockShape),
    Compress(f64),
    ToHyb,
    HybToCsr,
    ChooseShape,
    RefreshGebsr(BlockShape),
    RefreshHyb,
    Transpose,
    Triplets,
    SpmvCsr,
    SpmvGebsr(BlockShape),
    SpmvHyb,
    SpmvOptimized,
    Spmm,
    Upload(Library),
    Download(Library),
    /// From `CsMat` to blocks on the device and back to `CsMat`.
    Trip(BlockShape),
}

impl Case {
    pub fn id(self, matrix: &str) -> Id {
        let library_name = |library| match library {
            Library::Sprs => "sprs".to_owned(),
            Library::Nalgebra => "nalgebra".to_owned(),
        };
        let (operation, variant) = match self {
            Self::ToGebsr(block) => ("to_gebsr", Some(block_name(block))),
            Self::GebsrToCsr(block) => ("to_csr", Some(block_name(block))),
            Self::Compress(tol) => ("compress", Some(tol.to_string())),
            Self::ToHyb => ("to_hyb", None),
            Self::HybToCsr => ("from_hyb", None),
            Self::ChooseShape => ("choose_shape", None),
            Self::RefreshGebsr(block) => ("refresh", Some(block_name(block))),
            Self::RefreshHyb => ("refresh", Some("hyb".to_owned())),
            Self::Transpose => ("transpose", None),
            Self::Triplets => ("triplets", None),
            Self::SpmvCsr => ("spmv_csr", None),
            Self::SpmvGebsr(block) => ("spmv_gebsr", Some(block_name(block))),
            Self::SpmvHyb => ("spmv_hyb", None),
            Self::SpmvOptimized => ("spmv_optimized", None),
            Self::Spmm => ("spmm", None),
            Self::Upload(library) => ("upload", Some(library_name(library))),
            Self::Download(library) => ("download", Some(library_name(library))),
            Self::Trip(block) => ("trip", Some(block_name(block))),
        };
        Id { operation, matrix: matrix.to_owned(), variant }
    }

    /// The same case on blocks of another shape, if it has blocks.
    pub fn with_block(self, block: BlockShape) -> Self {
        match self {
            Self::ToGebsr(_) => Self::ToGebsr(block),
            Self::GebsrToCsr(_) => Self::GebsrToCsr(block),
            Self::RefreshGebsr(_) => Self::RefreshGebsr(block),
            Self::SpmvGebsr(_) => Self::SpmvGebsr(block),
            Self::Trip(_) => Self::Trip(block),
            other => other,
        }
    }
}

pub fn block_name(block: BlockShape) -> String {
    let layout = match block.layout() {
        BlockLayout::RowMajor => "",
        BlockLayout::ColMajor => "-col",
    };
    format!("{}x{}{layout}", block.rows(), block.cols())
}

/// Written `operation/matrix/variant`, as in `to_gebsr/poisson/2x2`.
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
