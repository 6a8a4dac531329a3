//! The crate's one error type.

use std::fmt;
use std::path::PathBuf;

/// The result of every call that can fail.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why a call failed. Unless its own page says otherwise, a failed call leaves its inputs as they
/// were.
///
/// `Debug` shows the message too, since that is what an error returned from `main` prints.
#[derive(thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The device, or the host, cannot hold an array.
    #[error("out of memory on {device}: cannot allocate {bytes} bytes")]
    OutOfMemory {
        /// The name of the device, or `host`.
        device: String,
        /// The size of the request that failed.
        bytes: u128,
    },

    /// The arrays of a matrix break a rule of its format.
    #[error("invalid matrix: {0}")]
    InvalidMatrix(#[from] Defect),

    /// A block has no rows or no columns.
    #[error("a block of {rows}x{cols} has a side of 0: both must be at least 1")]
    ZeroBlockSide {
        /// The block's rows.
        rows: usize,
        /// The block's columns.
        cols: usize,
    },

    /// A block is too large to invert.
    #[error("cannot invert blocks of {size} rows: the most is {largest}")]
    BlockTooLarge {
        /// The size that was asked for.
        size: usize,
        /// The largest that works.
        largest: usize,
    },

    /// A tolerance is negative or NaN.
    #[error("the tolerance must be 0 or more, but is {tol}")]
    InvalidTolerance {
        /// The tolerance.
        tol: f64,
    },

    /// A fraction is outside 0 to 1.
    #[error("the fraction must be from 0 to 1, but is {fraction}")]
    InvalidFraction {
        /// The fraction.
        fraction: f64,
    },

    /// A matrix or a block has 2^31 rows or columns, or more.
    #[error("a {what} of {rows}x{cols} is too large: rows and columns must be below 2^31")]
    ShapeTooLarge {
        /// A matrix, a padded matrix or a block.
        what: &'static str,
        /// Its rows.
        rows: usize,
        /// Its columns.
        cols: usize,
    },

    /// The integer type chosen for a download cannot hold the matrix's offsets or indices.
    #[error("{value} does not fit in {index_type}: ask for a wider index type")]
    IndexOverflow {
        /// The largest offset or index.
        value: usize,
        /// The type that was asked for.
        index_type: &'static str,
    },

    /// The operands of a call do not fit together.
    #[error("{what} must be {expected}, but is {found}")]
    SizeMismatch {
        /// Which size.
        what: &'static str,
        /// The size that the call needs.
        expected: usize,
        /// The size that it got.
        found: usize,
    },

    /// Two matrices do not fit together.
    #[error("cannot {operation} a matrix of {}x{} and one of {}x{}", left.0, left.1, right.0, right.1)]
    ShapeMismatch {
        /// What was asked for.
        operation: &'static str,
        /// The shape of the first.
        left: (usize, usize),
        /// The shape of the other.
        right: (usize, usize),
    },

    /// A call needs a square matrix.
    #[error("{operation} needs a square matrix, but this one is {}x{}", shape.0, shape.1)]
    NotSquare {
        /// The call.
        operation: &'static str,
        /// The matrix's shape.
        shape: (usize, usize),
    },

    /// An index is outside its matrix or vector.
    #[error("{what} {index} is out of range: there are {count}, counted from 0")]
    IndexOutOfRange {
        /// A row, a column or an element.
        what: &'static str,
        /// The index as it was given.
        index: i128,
        /// How many there are.
        count: usize,
    },

    /// A range runs backwards, or past the end.
    #[error("the range {start}..{end} does not lie within the {count} {what}")]
    InvalidRange {
        /// Rows, columns or elements.
        what: &'static str,
        /// Where it starts.
        start: usize,
        /// Where it ends.
        end: usize,
        /// How many there are.
        count: usize,
    },

    /// An order names an index more than once.
    #[error("the order is no permutation: {index} occurs more than once")]
    NotAPermutation {
        /// The smallest such index.
        index: usize,
    },

    /// A call needs a diagonal entry that is not stored.
    #[error("row {row} stores no diagonal entry: `shift_diagonal(0)` adds the missing ones")]
    MissingDiagonal {
        /// The first such row.
        row: usize,
    },

    /// A factor, a triangular solve or a preconditioner would divide by zero, infinity or NaN.
    #[error("{operation} meets a pivot of {pivot} in row {row}")]
    BadPivot {
        /// What was being set up.
        operation: &'static str,
        /// The first such row.
        row: usize,
        /// The pivot, as text.
        pivot: String,
    },

    /// Near-null modes cannot be made, or do not suit the matrix.
    #[error("invalid near-null modes: {cause}")]
    InvalidModes {
        /// What is wrong with them.
        cause: String,
    },

    /// A solver did not reach its tolerance. `x` is the last finite iterate, or after a `Solver`
    /// the best.
    #[error(
        "not solved: {reason}. The relative residual is {residual:.1e} after {iterations} iterations{attempts}"
    )]
    NotConverged {
        /// How many were made.
        iterations: usize,
        /// `|b - Ax| / |b|`, recomputed from `x`.
        residual: f64,
        /// Why the solver stopped.
        reason: Reason,
        /// What a [`Solver`](crate::solve::Solver) tried, as further sentences. Else it is empty.
        attempts: String,
    },

    /// Least squares was given a map that does not know its adjoint.
    #[error(
        "least squares needs the map's adjoint: give it one with `with_adjoint` or `adjoint_map`"
    )]
    NoAdjoint,

    /// A list of operands has none where one is needed.
    #[error("{what} is empty, so its size is unknown")]
    NoOperand {
        /// The list, or the part of it.
        what: String,
    },

    /// A cast would lose more than precision.
    #[error("value {position} does not fit in {to}: it is too large, or has an imaginary part")]
    LossyCast {
        /// The first such value, in the order of storage.
        position: usize,
        /// The type that was asked for.
        to: &'static str,
    },

    /// The operands of a call are on different devices.
    #[error("one operand is on {expected} and another on {found}: upload both to one device")]
    DeviceMismatch {
        /// The device of the first operand.
        expected: String,
        /// The device of the other.
        found: String,
    },

    /// New values do not fit the pattern that the matrix stores.
    #[error(
        "the new values do not fit the stored pattern: {cause}. Upload or convert the matrix anew"
    )]
    PatternMismatch {
        /// What does not fit.
        cause: Mismatch,
    },

    /// One of the ranks that share a matrix has failed. All of them get this same error.
    #[error("on rank {rank}: {message}")]
    OnRank {
        /// The lowest such rank.
        rank: usize,
        /// That of its own error.
        message: String,
    },

    /// Distributed operands do not go together, or their communicator cannot be used.
    #[error("cannot work across ranks: {reason}")]
    Communicator {
        /// Why not.
        reason: &'static str,
    },

    /// A text is not the name of a device.
    #[error("`{name}` is not a device name: use cpu, gpu, cuda:N or hip:N")]
    UnknownDevice {
        /// The text.
        name: String,
    },

    /// A device cannot be used.
    #[error(transparent)]
    Setup(#[from] SetupError),

    /// The vendor's compiler rejected a kernel file.
    #[error("cannot compile the kernels of `{program}` for {target}: {log}")]
    Compile {
        /// The kernel file.
        program: &'static str,
        /// The GPU architecture.
        target: String,
        /// The compiler's output.
        log: String,
    },

    /// A call to the device failed, or the device was lost.
    #[error("{call} failed on {device}: {reason}")]
    Driver {
        /// The name of the device.
        device: String,
        /// The driver's function, or the kernel.
        call: &'static str,
        /// The driver's reason.
        reason: String,
    },

    /// A file cannot be opened, read or written.
    #[error("{}: {source}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// The operating system's reason.
        source: std::io::Error,
    },

    /// A Matrix Market file is malformed, or does not fit the value type.
    #[error("{}, line {line}: {problem}", path.display())]
    MatrixMarket {
        /// The file.
        path: PathBuf,
        /// The line, counted from 1.
        line: u64,
        /// What is wrong there.
        problem: String,
    },
}

impl fmt::Debug for Error {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

/// Why a solver stopped short of its tolerance.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Reason {
    /// It made its `max_iterations`.
    #[error("the limit of iterations was reached")]
    Limit,

    /// The residual no longer falls.
    #[error("the residual has stalled")]
    Stalled,

    /// The method would divide by zero, or diverges. Another may work.
    #[error("the method broke down")]
    Breakdown,

    /// Conjugate gradients found a direction in which the matrix is not positive, or diverges as
    /// it does on one that is not symmetric.
    #[error("the matrix is not positive definite")]
    NotPositiveDefinite,

    /// CG and MINRES need a positive definite preconditioner.
    #[error("the preconditioner is not positive definite")]
    PreconditionerNotPositiveDefinite,

    /// It is, as far as its precision tells. Least squares may be what is wanted.
    #[error("the matrix is singular")]
    Singular,

    /// The method's own residual meets the tolerance, but that of `x` does not.
    #[error("rounding keeps the residual above the tolerance")]
    Rounding,

    /// The matrix, the preconditioner, `b` or the first guess holds one, or a product overflows.
    #[error("there is a NaN or an infinity in the system")]
    NotFinite,

    /// The caller's callback asked for it.
    #[error("the callback stopped it")]
    Stopped,
}

/// Why new values do not fit a pattern. Rows and columns count from 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names the fields")]
pub enum Mismatch {
    /// The new matrix has another shape.
    #[error("they are {}x{}, but it is {}x{}", found.0, found.1, expected.0, expected.1)]
    Shape { expected: (usize, usize), found: (usize, usize) },

    /// The first of the new entries that has no place.
    #[error("it has no entry at row {row}, column {col}")]
    Entry { row: usize, col: usize },
}

impl From<Mismatch> for Error {
    fn from(cause: Mismatch) -> Self {
        Self::PatternMismatch { cause }
    }
}

/// Why a device cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SetupError {
    /// A vendor's library did not load.
    #[error("cannot load {library}: install {install} (looked for {})", searched.join("; "))]
    MissingLibrary {
        /// The library.
        library: &'static str,
        /// What provides it.
        install: &'static str,
        /// Each place that was tried, with the loader's reason.
        searched: Vec<String>,
    },

    /// The libraries loaded, but the device is absent or does not work with them.
    #[error("{device} cannot be used: {reason}")]
    Unavailable {
        /// The name of the device.
        device: String,
        /// What is wrong.
        reason: String,
    },
}

/// The rule of its format that a matrix breaks.
///
/// Rows and positions count from 0. Offsets and indices are shown as they were given. In a
/// matrix stored by columns, "row" and "column" trade places; in GEBSR they are those of blocks.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs, reason = "each message names the fields")]
pub enum Defect {
    /// An array's length does not fit the shape or another array.
    #[error("`{array}` has length {found}, but {because} calls for {expected}")]
    Length { array: &'static str, found: usize, expected: u128, because: &'static str },

    /// A row's offsets decrease, or do not tile the entries from the first to the last.
    #[error("row {row} has offsets {start}..{end}, but offsets must ascend from {first} to {last}")]
    Offsets { row: usize, start: i128, end: i128, first: i128, last: i128 },

    /// A column index is outside the matrix.
    #[error("row {row} has column index {index}, but the matrix has {cols} columns")]
    Column { row: usize, index: i128, cols: usize },

    /// A triplet is outside the matrix.
    #[error("triplet {position} is at ({row}, {col}), outside the {}x{} matrix", shape.0, shape.1)]
    Triplet { position: usize, row: i128, col: i128, shape: (usize, usize) },

    /// A block that overhangs the matrix holds something there.
    #[error("a block has a non-zero at row {row}, column {col}, outside the matrix")]
    OutsideShape { row: usize, col: usize },

    /// The entries of a row are not split between ELL and COO as HYB demands.
    #[error("row {row} breaks the HYB layout: {rule}")]
    HybLayout { row: usize, rule: &'static str },

    /// A device array of the caller's is null, or too weakly aligned.
    #[error(
        "`{array}` is at address {address:#x}, but must be non-null and aligned to {align} bytes"
    )]
    Pointer { array: &'static str, address: usize, align: usize },
}

impl Error {
    /// Fails unless a size is what the call needs.
    pub(crate) fn check_size(what: &'static str, expected: usize, found: usize) -> Result<()> {
        if expected == found {
            return Ok(());
        }
        Err(Self::SizeMismatch { what, expected, found })
    }

    /// Fails unless two shapes `fit` for an `operation`.
    pub(crate) fn check_shapes(
        operation: &'static str,
        left: (usize, usize),
        right: (usize, usize),
        fit: bool,
    ) -> Result<()> {
        if fit { Ok(()) } else { Err(Self::ShapeMismatch { operation, left, right }) }
    }

    /// Fails unless `index` is one of `count`.
    pub(crate) fn check_index(what: &'static str, index: usize, count: usize) -> Result<()> {
        if index < count {
            Ok(())
        } else {
            Err(Self::IndexOutOfRange { what, index: index as i128, count })
        }
    }

    /// The side of a square.
    pub(crate) fn check_square(operation: &'static str, shape: (usize, usize)) -> Result<usize> {
        if shape.0 == shape.1 { Ok(shape.0) } else { Err(Self::NotSquare { operation, shape }) }
    }
}

impl Defect {
    /// Fails unless `array` is as long as `because` implies.
    pub(crate) fn check_length(
        array: &'static str,
        found: usize,
        expected: u128,
        because: &'static str,
    ) -> Result<()> {
        if found as u128 == expected {
            return Ok(());
        }
        Err(Self::Length { array, found, expected, because }.into())
    }
}

/// For `From` and the operators, which cannot return an error.
#[track_caller]
pub(crate) fn or_panic<T>(result: Result<T>) -> T {
    match result {
        Ok(value) => value,
        Err(error) => panic!("{error}"),
    }
}
