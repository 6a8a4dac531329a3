//! The odd shapes, their cases, and the tuned matrix that each is most like.

use gpusparse::{BlockLayout, BlockShape, HybWidth};

use crate::algebra::{Algebra, Factors, ON_ENTRIES};
use crate::case::{Case, Library};
use crate::form::Form;
use crate::generate::Structure;
use crate::input::{Input, SPMM_COLUMNS};
use crate::workloads::{CIRCUIT, POISSON, UNIFORM, WEIGHTS};

/// One shape for all matrices, since a GPU compiles its kernels anew for each.
const BLOCK: BlockShape = BlockShape::new(2, 2);
const TALL_BLOCK: BlockShape = BlockShape::new(128, 2);
const WIDE_PRODUCT: Case = Case::Spmv(Form::Gebsr(BlockShape::new(1, 1 << 16)));

/// A case is left out where fill or padding would take this many times the room of the entries.
const MOST_GROWTH: usize = 20;

pub struct Shape {
    pub name: &'static str,
    pub structure: Structure,
    pub cases: Vec<Case>,
    like: &'static str,
}

impl Shape {
    /// The tuned matrix and the case on it that `case` should come close to.
    pub fn nearest(&self, case: Case) -> (&'static str, Case) {
        match case {
            // Here the block is what is odd, and it would be just as slow on a tuned matrix.
            WIDE_PRODUCT => (WEIGHTS.name, case.with_block(BlockShape::new(32, 32))),
            // The others give thin matrices too.
            Case::DenseTranspose(_) => (WEIGHTS.name, case),
            _ => (self.like, case),
        }
    }
}

pub fn all() -> Vec<Shape> {
    let shape = |name, structure, like| Shape { name, structure, like, cases: every_operation() };
    // Once the duplicates are summed, these matrices are tiny.
    let duplicates = |name, run| Shape {
        cases: FROM_TRIPLETS.into(),
        ..shape(name, Structure::Runs(run), UNIFORM.name)
    };
    vec![
        shape("one-row", Structure::OneRow, CIRCUIT.name),
        shape("one-column", Structure::OneColumn, POISSON.name),
        shape("long-rows", Structure::LongRows, CIRCUIT.name),
        shape("arrow", Structure::Arrow, CIRCUIT.name),
        shape("staircase", Structure::Staircase, WEIGHTS.name),
        shape("gaps", Structure::Gaps, POISSON.name),
        shape("gaps-transposed", Structure::GapsTransposed, POISSON.name),
        shape("dense", Structure::Dense, WEIGHTS.name),
        duplicates("one-cell", usize::MAX),
        duplicates("runs-100", 100),
        duplicates("runs-5000", 5000),
    ]
}

const FROM_TRIPLETS: [Case; 3] = [Case::Triplets, Case::PlanAssembly, Case::Assemble];

/// `adjoint` is left out: it adds to the transpose only a pass that sees nothing of the shape.
/// So is nalgebra, whose arrays move as those of sprs do.
fn every_operation() -> Vec<Case> {
    let mut cases = vec![
        Case::ToGebsr(BLOCK),
        Case::ChooseShape,
        Case::Optimize,
        Case::Compress(0.5),
        Case::CompressGebsr(BLOCK),
        Case::Prune,
        Case::CountAbove,
        Case::RowCountsAbove,
        Case::CountBlocks(BLOCK),
        Case::CountBlocks(TALL_BLOCK),
        Case::Analyze,
        Case::Transpose,
        Case::DenseTranspose(BlockLayout::RowMajor),
        Case::DenseTranspose(BlockLayout::ColMajor),
        WIDE_PRODUCT,
        Case::Upload(Library::Sprs),
        Case::Download(Library::Sprs),
    ];
    cases.extend(FROM_TRIPLETS);
    let products = [Factors::BandOnLeft, Factors::BandOnRight].map(Algebra::Product);
    cases.extend(ON_ENTRIES.into_iter().chain(products).map(Case::Algebra));
    let widths = [HybWidth::Mean, HybWidth::Auto, HybWidth::Max];
    cases.extend(widths.into_iter().flat_map(|it| [Case::ToHyb(it), Case::CompressHyb(it)]));
    let forms = [Form::Csr, Form::Gebsr(BLOCK), Form::Optimized];
    for form in forms.into_iter().chain(widths.map(Form::Hyb)) {
        // For CSR, these two only share arrays.
        if form != Form::Csr {
            cases.extend([Case::ToCsr(form), Case::Refresh(form)]);
        }
        cases.extend([Case::RefreshPart(form), Case::Diagonal(form), Case::Spmv(form)]);
        cases.extend([2, SPMM_COLUMNS].map(|columns| Case::Spmm(form, columns)));
    }
    cases
}

/// Whether the format of `case` is one that anybody would use for this matrix.
pub fn fits(case: Case, input: &Input<f64>) -> bool {
    let form = match case {
        Case::ToHyb(width) | Case::CompressHyb(width) => Form::Hyb(width),
        Case::ToCsr(form)
        | Case::Refresh(form)
        | Case::RefreshPart(form)
        | Case::Diagonal(form)
        | Case::Spmv(form)
        | Case::Spmm(form, _) => form,
        _ => Form::Csr,
    };
    let values = match form {
        Form::Hyb(HybWidth::Max) => input.host.rows() * input.longest_row(),
        // If counting fails, so will the case, which then reports it.
        Form::Gebsr(block) if block != BLOCK => {
            input.csr.count_blocks(block).unwrap_or(0) * block.rows() * block.cols()
        }
        _ => 0,
    };
    values <= MOST_GROWTH * input.host.nnz()
}
