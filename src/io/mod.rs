//! Matrix Market files, read and written on the host.
//!
//! | matrix | read | write |
//! |---|---|---|
//! | sparse | [`read_matrix_market`] | [`write_matrix_market`] |
//! | dense | [`read_matrix_market_dense`] | [`write_matrix_market_dense`] |
//! | vector | [`read_matrix_market_vector`] | [`write_matrix_market_vector`] |
//!
//! These take a path. With `_from` or `_to` after its name, each takes any
//! [`Read`](std::io::Read) or [`Write`](std::io::Write), and its errors have the path `<stream>`.

// Reading: `unpack` finds the text, `input` cuts it into blocks, `header` and `body` parse them,
// and `assembly` puts the entries in CSR order.
// Writing: `text` makes the lines, `output` compresses them, and `destination` stores them.
mod assembly;
mod body;
mod dense;
mod destination;
mod header;
mod input;
mod memory;
mod number;
mod output;
mod overlap;
mod piece;
mod problem;
mod scanner;
mod sparse;
mod symmetry;
mod text;
mod unpack;
mod vector;

pub use dense::{
    read_matrix_market_dense, read_matrix_market_dense_from, write_matrix_market_dense,
    write_matrix_market_dense_to,
};
pub use sparse::{
    read_matrix_market, read_matrix_market_from, write_matrix_market, write_matrix_market_to,
};
pub use vector::{
    read_matrix_market_vector, read_matrix_market_vector_from, write_matrix_market_vector,
    write_matrix_market_vector_to,
};
