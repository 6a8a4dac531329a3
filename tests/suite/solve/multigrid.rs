//! Multigrid, judged by the iterations that it leaves and by the sizes of its levels.

use fastrand::Rng;
use gpusparse::precondition::{Modes, Multigrid};
use gpusparse::solve::{BiCgStab, Cg, LinearMap, Reason, Solver};
use gpusparse::{
    Complex32, Complex64, DeviceCsr, DeviceMatrix, DeviceVector, Error, Result, Scalar,
};

use super::problems::{diffusion, faces, lattice, network, random_graph};
use super::{assert_solved, failure, grid, laplacian, neumann, random_vector, residual};
use crate::support::checks::assert_bits;
use crate::support::reference::{Matrix, modulus, number};

fn upload<T: Scalar>(matrix: &Matrix<T>) -> Result<DeviceCsr<T>> {
    DeviceCsr::upload(&matrix.to_sprs())
}

fn image<T: Scalar>(multigrid: &Multigrid<T>, x: &DeviceVector<T>) -> Result<DeviceVector<T>> {
    let mut y = DeviceVector::zeros(x.len())?;
    multigrid.apply(x, &mut y).map(|()| y)
}

/// Those of CG, or else of BiCGSTAB, for a `b` that has a solution.
#[track_caller]
fn iterations_with<T: Scalar>(matrix: &Matrix<T>, multigrid: &Multigrid<T>) -> Result<usize> {
    let (a, mut x) = (upload(matrix)?, DeviceVector::zeros(matrix.shape.0)?);
    let b = a.mul_vec(&random_vector(x.len())?)?;
    let report = match a.is_hermitian()? {
        true => Cg::new().max_iterations(60).solve(&a, multigrid, &b, &mut x),
        false => BiCgStab::new().max_iterations(60).solve(&a, multigrid, &b, &mut x),
    }?;
    println!("{multigrid}\n{report}");
    assert_solved(matrix, &b, &x, &report).map(|()| report.iterations)
}

/// Also checks that the levels stay small.
#[track_caller]
fn assert_quick<T: Scalar>(matrix: &Matrix<T>, most_iterations: usize) -> Result<Multigrid<T>> {
    let multigrid = Multigrid::new(&upload(matrix)?)?;
    assert!(iterations_with(matrix, &multigrid)? <= most_iterations);
    assert!(multigrid.operator_complexity() < 2.2);
    assert!(multigrid.levels().windows(2).all(|pair| 2 * pair[1].0 <= pair[0].0));
    Ok(multigrid)
}

#[test]
fn hermitian_and_other_matrices_of_every_type_need_few_iterations() -> Result<()> {
    fn check<T: Scalar>() -> Result<()> {
        let hermitian = grid::<T>(17, |_| 4.0, [number(-0.99, 0.1), number(-0.99, -0.1)]);
        assert_eq!(assert_quick(&hermitian, 11)?.levels().len(), 2);
        let windy = grid::<T>(17, |_| 12.1, [number(-1.0, 0.1), number(-5.0, 0.1)]);
        assert_quick(&windy, 9).map(drop)
    }
    check::<f32>().and(check::<f64>()).and(check::<Complex32>()).and(check::<Complex64>())
}

#[test]
fn a_cycle_is_hermitian_and_positive_and_has_the_same_bits_each_time() -> Result<()> {
    let a = upload(&grid::<Complex64>(36, |_| 4.0, [number(-0.99, 0.1), number(-0.99, -0.1)]))?;
    let (multigrid, u) = (Multigrid::new(&a)?, random_vector(36 * 36)?);
    assert_eq!(multigrid.levels().len(), 3);
    let (v, of_u) = (u.mul_elementwise(&u)?, image(&multigrid, &u)?);
    let (one_way, other_way) = (v.dotc(&of_u)?, image(&multigrid, &v)?.dotc(&u)?);
    assert!(modulus(one_way - other_way) < 1e-6 * v.norm()? * of_u.norm()?);
    assert!(u.dotc(&of_u)?.re > 0.0);
    assert_bits("the image", &image(&Multigrid::new(&a)?, &u)?.to_vec()?, &of_u.to_vec()?);
    Ok(())
}

#[test]
fn the_size_and_the_sign_of_the_matrix_change_nothing() -> Result<()> {
    let (a, x) = (upload(&laplacian::<f64>(15))?, random_vector(225)?);
    let expected = image(&Multigrid::new(&a)?, &x)?;
    for factor in [-1.0, 2_f64.powi(200), -(2_f64.powi(-200))] {
        let found = image(&Multigrid::new(&(&a * factor))?, &x)? * factor;
        assert!((found - &expected).norm()? <= 1e-14 * expected.norm()?, "{factor:e}");
    }
    Ok(())
}

#[test]
fn jumps_and_anisotropy_need_no_settings() -> Result<()> {
    let patchy = |[x, y, _]: [usize; 3], _| 10_f64.powi(((x / 4 * 5 + y / 4 * 3) % 7) as i32 - 3);
    assert_quick(&diffusion::<f64>([24, 24, 1], patchy), 14)?;
    assert_quick(&diffusion::<f64>([7, 7, 12], |_, axis| if axis == 2 { 1e3 } else { 1.0 }), 14)
        .map(drop)
}

#[test]
fn a_chain_whose_weights_all_tie_shrinks_on_each_level() -> Result<()> {
    assert!(assert_quick(&diffusion::<f64>([1200, 1, 1], |_, _| 1.0), 14)?.levels().len() >= 3);
    Ok(())
}

#[test]
fn a_matrix_with_no_strong_links_is_only_smoothed() -> Result<()> {
    assert_eq!(assert_quick(&network::<f64>(300, [], |_| 1.0), 1)?.levels(), [(300, 300)]);
    assert_eq!(assert_quick(&grid(15, |_| 28.0, [-1.0; 2]), 9)?.levels().len(), 1);
    Ok(())
}

#[test]
fn a_small_matrix_is_inverted_and_an_empty_one_does_no_harm() -> Result<()> {
    assert_eq!(assert_quick(&laplacian::<f64>(6), 1)?.levels(), [(36, 156)]);
    let empty = Multigrid::new(&DeviceCsr::<f64>::zeros((0, 0))?)?;
    assert!(image(&empty, &DeviceVector::zeros(0)?)?.is_empty());
    let zeros = Multigrid::new(&DeviceCsr::<f64>::zeros((200, 200))?)?;
    assert_eq!(image(&zeros, &random_vector(200)?)?.norm()?, 0.0);
    Ok(())
}

#[test]
fn singular_systems_that_have_solutions_get_one() -> Result<()> {
    assert_quick(&neumann(18), 12)?;
    // An insulated grid, 150 pairs that each become one unknown, and 20 nodes with no links.
    let pairs = (0..150).map(|k| (196 + 2 * k, 197 + 2 * k, 0.1 + k as f64 / 7.0));
    let links = faces([14, 14, 1], |_, _| 0.3).into_iter().chain(pairs);
    assert_quick(&network::<f64>(516, links, |_| 0.0), 12).map(drop)
}

#[test]
fn a_dense_row_and_constrained_rows_make_no_dense_level() -> Result<()> {
    for weight in [1e-3, 1.0] {
        let spokes = (0..900).map(|node| (node, 900, weight));
        let links = faces([30, 30, 1], |_, _| 1.0).into_iter().chain(spokes);
        let multigrid = assert_quick(&network::<f64>(901, links, |node| f64::from(node == 0)), 14)?;
        assert!(multigrid.operator_complexity() < 1.5);
    }
    let (mut a, fixed): (_, Vec<usize>) = (upload(&neumann(20))?, (0..400).step_by(11).collect());
    let (mut b, mut x) = (random_vector(400)?, DeviceVector::zeros(400)?);
    a.constrain(&fixed, &vec![2.0; fixed.len()], &mut b)?;
    assert!(Cg::new().solve(&a, &Multigrid::new(&a)?, &b, &mut x)?.iterations <= 12);
    assert!((x.get(11)? - 2.0).abs() < 1e-6);
    Ok(())
}

/// Rounding makes the link from the second node of each four to the first strong, but not the one
/// back.
#[test]
fn one_way_links_find_their_roots() -> Result<()> {
    let below = 0.15_f64.next_down();
    let four =
        [(0, 0, 2.0), (0, 1, -below), (0, 2, -1.0), (1, 0, -0.15), (1, 1, 0.3), (2, 0, -1.0)];
    let four = [&four[..], &[(2, 2, 12.0), (2, 3, -10.0), (3, 2, -10.0), (3, 3, 11.0)]].concat();
    let entries =
        (0..50).flat_map(|k| four.iter().map(move |&(i, j, value)| (4 * k + i, 4 * k + j, value)));
    assert_quick(&Matrix::new((200, 200), entries.collect()), 8).map(drop)
}

#[test]
fn huge_diagonal_entries_do_not_hide_that_a_matrix_is_not_symmetric() -> Result<()> {
    let matrix = grid(17, |at| if at < 17 { 1e30 } else { 20.0 }, [-1.0, -9.0]);
    let (a, b, mut x) = (upload(&matrix)?, random_vector(289)?, DeviceVector::zeros(289)?);
    let report = Solver::with_modes(&a, &Modes::constants(1)?)?.solve(&b, &mut x)?;
    assert!(report.method == "BiCGSTAB with multigrid" && report.iterations <= 9, "{report}");
    assert_solved(&matrix, &b, &x, &report)
}

#[test]
fn a_graph_with_no_locality_does_not_fill_in() -> Result<()> {
    assert_quick(&random_graph(1500, 2), 20).map(drop)
}

#[test]
fn rigid_body_modes_cost_no_energy_and_save_iterations() -> Result<()> {
    for (sides, dimensions) in [([40, 4, 1], 2), ([16, 3, 2], 3)] {
        let (free, coordinates) = lattice::<f64>(sides, dimensions, 0.0);
        let coordinates: Vec<f64> = coordinates.iter().map(|at| at + 1e12).collect();
        let shape = (coordinates.len() / dimensions, dimensions);
        let modes = Modes::rigid_body(&DeviceMatrix::upload(shape, &coordinates)?)?;
        let (free_csr, vectors) = (upload(&free)?, modes.vectors().unwrap());
        assert!(free_csr.mul_mat(vectors)?.elements().norm()? < 1e-12);
        assert!(iterations_with(&free, &Multigrid::with_modes(&free_csr, &modes)?)? <= 20);

        let (beam, _) = lattice::<f64>(sides, dimensions, 5.0);
        let (a, plain) = (upload(&beam)?, Multigrid::new(&upload(&beam)?)?);
        assert_eq!(plain.levels()[1].0 % dimensions, 0);
        let with_modes = iterations_with(&beam, &Multigrid::with_modes(&a, &modes)?)?;
        assert!(3 * with_modes <= 2 * iterations_with(&beam, &plain)?);
    }
    Ok(())
}

#[test]
fn modes_that_depend_on_each_other_count_once() -> Result<()> {
    let (matrix, mode) =
        (laplacian::<Complex64>(26), [number(0.0, 2.0), number(1.0, 1.0), number(0.0, 0.0)]);
    let modes = Modes::new(1, &DeviceMatrix::upload((676, 3), &mode.repeat(676))?)?;
    let multigrid = Multigrid::with_modes(&upload(&matrix)?, &modes)?;
    assert!(multigrid.levels().len() > 2 && iterations_with(&matrix, &multigrid)? <= 13);
    Ok(())
}

#[test]
fn a_refresh_follows_the_values_and_one_that_fails_changes_nothing() -> Result<()> {
    let matrix = diffusion::<f64>([18, 18, 1], |_, axis| [1.0, 50.0][axis]);
    let (a, x) = (upload(&matrix)?, random_vector(324)?);
    let mut multigrid = Multigrid::new(&a)?;
    let (old, before) = (multigrid.clone(), image(&multigrid, &x)?);
    multigrid.refresh(&upload(&matrix.map(|value| 4.0 * value))?)?;
    assert_bits("the image", &(image(&multigrid, &x)? * 4.0).to_vec()?, &before.to_vec()?);

    let other = diffusion::<f64>([18, 18, 1], |[x, ..], axis| [1.0, 40.0][axis] * (9 + x) as f64);
    for matrix in [other, grid(18, |_| 8.0, [-1.0, -3.0])] {
        multigrid.refresh(&upload(&matrix)?)?;
        assert!(iterations_with(&matrix, &multigrid)? <= 14);
    }
    let last = image(&multigrid, &x)?.to_vec()?;
    assert!(matches!(multigrid.refresh(&(&a * &a)), Err(Error::PatternMismatch { .. })));
    assert!(matches!(multigrid.refresh(&(&a * f64::NAN)), Err(Error::BadPivot { row: 0, .. })));
    assert_bits("the image", &image(&multigrid, &x)?.to_vec()?, &last);
    assert_bits("the image", &image(&old, &x)?.to_vec()?, &before.to_vec()?);
    Ok(())
}

/// Links of any sign and of sizes far apart, which go one way or both, on nodes with any modes.
#[test]
fn any_matrix_whose_diagonal_dominates_is_solved() -> Result<()> {
    for seed in 0..12 {
        let rng = &mut Rng::with_seed(seed);
        let (node_size, both_ways) = (rng.usize(1..=3), rng.bool());
        let side = node_size * rng.usize(130 / node_size + 1..260 / node_size);
        let mut entries: Vec<_> = (0..side).map(|i| (i, i, 1e-3)).collect();
        for _ in 0..rng.usize(side / 2..4 * side) {
            let (i, j, size) = (rng.usize(..side), rng.usize(..side), 10_f64.powi(rng.i32(-2..3)));
            let value = if rng.u8(..4) == 0 { size } else { -size };
            entries.extend([(i, j, value), (i, i, size)]);
            entries.extend([(j, i, value), (j, j, size)].into_iter().filter(|_| both_ways));
        }
        let modes = match rng.usize(0..4) {
            0 => Modes::constants(node_size),
            count => Modes::new(
                node_size,
                &DeviceMatrix::from_elements((side, count), random_vector(side * count)?)?,
            ),
        }?;
        println!("seed {seed}: {modes:?}");
        let matrix = Matrix::new((side, side), entries);
        let (a, mut x) = (upload(&matrix)?, DeviceVector::zeros(side)?);
        let b = a.mul_vec(&random_vector(side)?)?;
        let report = Solver::with_modes(&a, &modes)?.tolerance(1e-3).solve(&b, &mut x)?;
        assert!(residual(&matrix, &b, &x)? <= 1.01e-3, "{report}");
    }
    Ok(())
}

#[test]
fn errors_name_their_cause() -> Result<()> {
    let a = upload(&laplacian::<f64>(13))?;
    let message = |result: Result<Multigrid<f64>>| result.unwrap_err().to_string();
    assert!(message(Multigrid::new(&a.submatrix(.., 1..)?)).contains("169x168"));
    for (col, value, pivot) in [(7, 0.0, "0"), (8, f64::INFINITY, "inf"), (6, f64::NAN, "NaN")] {
        let mut broken = a.clone();
        broken.set(7, col, value)?;
        assert_eq!(
            message(Multigrid::new(&broken)),
            format!("multigrid meets a pivot of {pivot} in row 7")
        );
    }
    let with =
        |modes: Result<Modes<f64>>| message(modes.and_then(|it| Multigrid::with_modes(&a, &it)));
    assert!(with(Modes::constants(0)).contains("1 to 32 unknowns"));
    assert!(with(Modes::constants(2)).contains("do not divide the 169 rows"));
    assert!(with(Modes::new(1, &DeviceMatrix::zeros((169, 0))?)).contains("1 to 32 modes"));
    assert!(with(Modes::new(1, &DeviceMatrix::zeros((170, 1))?)).contains("must be 169"));
    assert!(with(Modes::new(1, &DeviceMatrix::upload((1, 1), &[f64::NAN])?)).contains("NaN"));
    assert!(with(Modes::rigid_body(&DeviceMatrix::zeros((169, 1))?)).contains("2 or 3 columns"));
    let result = Multigrid::new(&a)?.apply(&random_vector(5)?, &mut DeviceVector::zeros(169)?);
    assert!(matches!(result, Err(Error::SizeMismatch { .. })));
    Ok(())
}

#[test]
fn a_solver_with_modes_starts_with_multigrid_and_shows_it() -> Result<()> {
    let (matrix, mut x) = (laplacian::<f64>(15), DeviceVector::zeros(225)?);
    let (a, b) = (upload(&matrix)?, random_vector(225)?);
    let mut solver = Solver::with_modes(&a, &Modes::constants(1)?)?;
    let report = solver.solve(&b, &mut x)?;
    assert_eq!(report.method, "CG with multigrid");
    let shown = solver.multigrid().unwrap().to_string();
    assert!(shown.contains("225         1065  CSR") && shown.contains("operator complexity 1."));

    for factor in [2.0, -1.0] {
        solver.refresh(&(&a * factor))?;
        x.fill(0.0)?;
        let again = solver.solve(&b, &mut x)?;
        assert_eq!((&again.method, again.iterations), (&report.method, report.iterations));
        assert_solved(&matrix.map(|value| factor * value), &b, &x, &again)?;
    }
    let mut limited = Solver::with_modes(&a, &Modes::constants(1)?)?.max_iterations(2);
    assert_eq!(failure(limited.solve(&b, &mut x)).0, Reason::Limit);
    Ok(())
}

mod large {
    use super::*;

    fn report_of(matrix: &Matrix<f64>) -> Result<gpusparse::solve::Report> {
        let (b, mut x) = (random_vector(matrix.shape.0)?, DeviceVector::zeros(matrix.shape.0)?);
        let report = Solver::new(&upload(matrix)?)?.solve(&b, &mut x)?;
        assert_solved(matrix, &b, &x, &report).map(|()| report)
    }

    #[test]
    fn iterations_grow_by_at_most_half_when_a_grid_grows_a_hundred_times() -> Result<()> {
        for pair in [[[50, 50, 1], [500, 500, 1]], [[14; 3], [65; 3]]] {
            let [small, large] = pair.map(|sides| diffusion::<f64>(sides, |_, _| 1.0));
            let few = iterations_with(&small, &Multigrid::new(&upload(&small)?)?)?;
            assert_quick(&large, few + few / 2)?;
        }
        Ok(())
    }

    #[test]
    fn the_solver_takes_multigrid_where_jacobi_is_slow() -> Result<()> {
        let at_once = report_of(&laplacian(460))?;
        assert!(at_once.method == "CG with multigrid" && at_once.given_up.is_empty());
        assert_eq!(
            report_of(&laplacian::<f64>(460).map(|value| -value))?.iterations,
            at_once.iterations
        );
        assert_eq!(report_of(&grid(460, |_| 6.0, [-1.0, -2.0]))?.method, "BiCGSTAB with multigrid");

        let later = report_of(&laplacian(150))?;
        assert!(later.method == "CG with multigrid" && later.given_up.len() == 1);
        for quick in [laplacian(40), grid(460, |_| 5.0, [-1.0; 2])] {
            assert_eq!(report_of(&quick)?.method, "CG with Jacobi");
        }
        Ok(())
    }

    #[test]
    fn the_identity_and_a_huge_dense_row_take_linear_memory() -> Result<()> {
        assert_quick(&network::<f64>(100_000, [], |_| 1.0), 1)?;
        let spokes = (0..90_000).map(|node| (node, 90_000, 1e-4));
        let links = faces([300, 300, 1], |_, _| 1.0).into_iter().chain(spokes);
        assert_quick(&network::<f64>(90_001, links, |node| f64::from(node == 0)), 20)?;
        assert_quick(&random_graph(50_000, 4), 20).map(drop)
    }
}
