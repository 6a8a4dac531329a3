pub(crate) mod matrix_market;
