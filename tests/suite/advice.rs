//! The choice of a block shape, and the analysis behind it.

use gpusparse::{HybWidth, Result, Scalar};

use crate::support::catalogue::*;
use crate::support::checks::*;
use crate::support::for_each_type;
use crate::support::reference::Matrix;

/// `matrix` with up to `count` more entries in random places.
pub fn with_strays(matrix: &Matrix<f64>, count: usize) -> Matrix<f64> {
    let places = matrix.rows().zip(matrix.cols());
    with_pattern(matrix.shape, places.chain(random_places(matrix.shape, count)))
}

#[test]
fn the_chosen_shape_is_near_the_fewest_bytes_for_every_named_matrix() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| check_shape_choice(matrix).map(drop))
}

#[test]
fn the_chosen_shape_is_near_the_fewest_bytes_for_every_type() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        for_random_matrices::<T>(6, &|matrix, _| check_shape_choice(matrix).map(drop))
    }
    for_each_type!(check)
}

#[test]
fn a_matrix_of_exact_blocks_gets_their_shape() -> Result<()> {
    for sides in [(1, 1), (2, 2), (3, 3), (1, 5), (7, 1), (8, 3), (16, 16)] {
        let matrix = blocked::<f64>((40, 3000), sides, 2000 / (sides.0 * sides.1));
        assert_eq!(check_shape_choice(&matrix)?, sides);
    }
    Ok(())
}

#[test]
fn a_sample_finds_the_blocks_of_a_larger_matrix_on_every_run() -> Result<()> {
    let matrix = blocked::<f64>((500, 500), (3, 2), 2500);
    assert_eq!(check_shape_choice(&matrix)?, (3, 2));
    assert_eq!(upload(&matrix)?.to_gebsr()?.block(), (3, 2).into());
    Ok(())
}

#[test]
fn a_few_stray_entries_count_against_large_blocks() -> Result<()> {
    let blocks = blocked((30, 30), (32, 32), 12);
    [0, 2, 20].into_iter().try_for_each(|strays| {
        println!("{strays} strays");
        check_shape_choice(&with_strays(&blocks, strays)).map(drop)
    })
}

#[test]
fn the_analysis_of_every_named_matrix_has_its_row_lengths_and_hyb_sizes() -> Result<()> {
    for_each_matrix::<f64>(&|matrix| {
        let csr = upload(matrix)?;
        let analysis = csr.analyze()?;
        assert_eq!((analysis.shape, analysis.nnz), (matrix.shape, matrix.nnz()));
        assert_eq!(analysis.csr_bytes, csr.bytes());

        let mut lengths = matrix.row_lengths();
        lengths.sort();
        let last = lengths.len().saturating_sub(1);
        let ranked = [0, last / 2, last].map(|rank| lengths.get(rank).copied().unwrap_or(0));
        let found = analysis.row_lengths;
        assert_eq!([found.min, found.median, found.max], ranked);
        assert_eq!(found.mean, matrix.nnz() as f64 / lengths.len().max(1) as f64);
        assert_eq!(found.empty_rows, lengths.partition_point(|&length| length == 0));

        let rules: Vec<_> = analysis.hyb.iter().map(|advice| advice.rule).collect();
        assert_eq!(rules, [HybWidth::Auto, HybWidth::Mean, HybWidth::Max]);
        for advice in analysis.hyb {
            let coo: usize = lengths.iter().map(|length| length.saturating_sub(advice.width)).sum();
            assert!(matrix.allows_width(advice.rule, advice.width), "{advice:?}");
            assert_eq!(advice.coo_nnz, coo);
            assert_eq!(advice.bytes, csr.to_hyb(advice.rule)?.bytes() as u128);
        }
        Ok(())
    })
}

#[test]
fn the_analysis_puts_the_chosen_shape_first_and_is_exact_where_it_says_so() -> Result<()> {
    for (draws, is_sampled) in [(300, false), (2500, true)] {
        let matrix = blocked::<f64>((200, 200), (2, 3), draws);
        let csr = upload(&matrix)?;
        let (blocks, gebsr) = (csr.analyze()?.blocks, csr.to_gebsr()?);
        assert_eq!((blocks[0].block, blocks[0].bytes), (gebsr.block(), gebsr.bytes() as u128));
        assert_eq!(blocks.len(), 8 * 8 + 3);
        assert!(blocks[1..].is_sorted_by_key(|advice| advice.bytes));
        assert_eq!(blocks.iter().any(|advice| !advice.is_exact), is_sampled);
        for advice in blocks {
            let nnzb = matrix.blocks(advice.block).len();
            let fill =
                matrix.nnz() as f64 / (nnzb * advice.block.rows() * advice.block.cols()) as f64;
            let tolerance = if advice.is_exact { 0.0 } else { 0.1 };
            assert!((advice.nnzb as f64 / nnzb as f64 - 1.0).abs() <= tolerance, "{advice:?}");
            assert!((advice.fill / fill - 1.0).abs() <= tolerance, "{advice:?}");
        }
    }
    Ok(())
}

#[test]
fn the_analysis_reads_as_a_table() -> Result<()> {
    let text = upload(&blocked::<f64>((20, 30), (3, 2), 40))?.analyze()?.to_string();
    assert!(text.starts_with("60 x 60 with"), "{text}");
    let chosen = text.lines().find(|line| line.contains("chosen")).unwrap();
    assert!(chosen.contains("3x2") && chosen.contains("1.00"), "{text}");
    Ok(())
}
