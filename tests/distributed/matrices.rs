//! Making, multiplying and gathering.

use gpusparse::distributed::mpi::topology::Color;
use gpusparse::distributed::mpi::traits::Communicator;
use gpusparse::distributed::{DistributedCsr, DistributedVector, device, traffic};
use gpusparse::{Complex32, Complex64, Device, DeviceVector, Result, Scalar};
use sprs::CsMat;

use crate::World;
use crate::support::*;

crate::tests! {
    any_shape_in_any_shares_gives_the_serial_product,
    alpha_meets_only_whole_sums,
    triplets_may_belong_to_any_rank,
    one_rank_scatters_and_another_gathers,
    columns_may_pass_32_bits,
    new_values_fit_the_old_pattern,
    only_neighbours_exchange_and_only_what_they_need,
    a_product_waits_for_the_work_that_writes_x,
    a_communicator_may_have_only_some_ranks,
}

fn any_shape_in_any_shares_gives_the_serial_product(world: &World) -> Result<()> {
    fn check<T: Scalar>(
        world: &World,
        sharing: Sharing,
        shape: (usize, usize),
        count: usize,
    ) -> Result<()> {
        let whole: CsMat<T> = scattered(shape, count).to_csr();
        let (a, x, old) =
            (sharing.upload(world, &whole)?, integers::<T>(shape.1), integers::<T>(shape.0));
        assert_eq!(
            (a.shape(), a.nnz(), a.own_rows()),
            (shape, whole.nnz(), sharing.own(world, shape.0))
        );
        let (own_x, expected) =
            (DistributedVector::upload(world, &x[a.own_cols()])?, product(&whole, &x));
        assert_eq!((&a * &own_x).local().to_vec()?, expected[a.own_rows()]);

        let (mut y, [alpha, beta]) =
            (DistributedVector::upload(world, &old[a.own_rows()])?, [number(2.0, 1.0), -T::one()]);
        a.spmv(alpha, &own_x, beta, &mut y)?;
        let updated: Vec<T> = a.own_rows().map(|i| alpha * expected[i] + beta * old[i]).collect();
        assert_eq!(y.local().to_vec()?, updated);
        assert_eq!(own_x.dotc(&own_x)?, x.iter().map(|it| it.conjugated() * *it).sum());
        let adjoint = whole.map(|it| it.conjugated()).transpose_into().to_csr();
        assert!(a.adjoint()?.gather(0)?.is_none_or(|found| found == adjoint));
        Ok(())
    }
    for sharing in SHARINGS {
        for (shape, count) in
            [((61, 61), 400), ((40, 2), 30), ((2, 90), 70), ((9, 9), 0), ((0, 0), 0)]
        {
            check::<f64>(world, sharing, shape, count)?;
        }
    }
    check::<f32>(world, Sharing::Growing, (33, 33), 200)?;
    check::<Complex32>(world, Sharing::Even, (33, 35), 200)?;
    check::<Complex64>(world, Sharing::WithGaps, (33, 33), 200)
}

fn alpha_meets_only_whole_sums(world: &World) -> Result<()> {
    // Each row has its two entries in columns that are far apart.
    let indices = (0..40).flat_map(|row| [row % 20, row % 20 + 20]).collect();
    let whole = CsMat::new(
        (40, 40),
        (0..=40).map(|row| 2 * row).collect(),
        indices,
        [1e300, -1e300].repeat(40),
    );
    let a = Sharing::Even.upload(world, &whole)?;
    let ones = vec![1.0; a.own_rows().len()];
    let (x, mut y) =
        (DistributedVector::upload(world, &ones)?, DistributedVector::upload(world, &ones)?);
    a.spmv(1e10, &x, 1.0, &mut y)?;
    assert_eq!(y.local().to_vec()?, ones);
    Ok(())
}

fn triplets_may_belong_to_any_rank(world: &World) -> Result<()> {
    let (all, given) = (scattered::<f64>((30, 30), 700), Sharing::Growing.own(world, 700));
    let (rows, cols) = (&all.row_inds()[given.clone()], &all.col_inds()[given.clone()]);
    let shape = (Sharing::WithGaps.own(world, 30).len(), 30);
    let a = DistributedCsr::from_triplets(world, shape, rows, cols, &all.data()[given])?;
    assert_eq!(a.gather(0)?, (world.rank() == 0).then(|| all.to_csr()));
    Ok(())
}

fn one_rank_scatters_and_another_gathers(world: &World) -> Result<()> {
    let (whole, elements) = (scattered::<Complex32>((37, 37), 300).to_csr(), integers::<f32>(37));
    let a = DistributedCsr::scatter(world, is_last(world).then_some(&whole))?;
    assert_eq!(a.gather(0)?, (world.rank() == 0).then_some(whole));
    let x = DistributedVector::scatter(world, (world.rank() == 0).then_some(&elements[..]))?;
    assert_eq!((x.own_range(), x.len()), (a.own_cols(), 37));
    assert!((x.norm()?.powi(2) / x.dot(&x)? - 1.0).abs() < 1e-6);
    assert_eq!(
        DistributedCsr::scatter(world, is_last(world).then_some(&laplacian(97)))?.own_rows().start
            % 6,
        0
    );
    assert_eq!(x.gather(place(world).1 - 1)?, is_last(world).then_some(elements));
    Ok(())
}

/// Each rank has nearly as many columns as it may, of which it uses its own first and the very
/// last.
fn columns_may_pass_32_bits(world: &World) -> Result<()> {
    let ((rank, size), share) = (place(world), (1 << 31) / 60 * 60 - 60);
    let cols = [rank * share, size * share - 1];
    let a = DistributedCsr::from_triplets(
        world,
        (1, size * share),
        &[rank; 2],
        &cols,
        &[1.0_f32, 2.0],
    )?;
    assert_eq!(a.own_cols(), rank * share..(rank + 1) * share);
    let own_row =
        a.gather(size - 1)?.map(|whole| whole.outer_view(rank).unwrap().indices().to_vec());
    assert_eq!(own_row, is_last(world).then_some(cols.to_vec()));
    Ok(())
}

fn new_values_fit_the_old_pattern(world: &World) -> Result<()> {
    let (whole, sharing) = (scattered::<f64>((50, 50), 300).to_csr(), Sharing::Growing);
    let (mut a, x) = (sharing.upload(world, &whole)?, integers::<f64>(50));
    let own_x = DistributedVector::upload(world, &x[a.own_cols()])?;
    let tripled = whole.map(|value| 3.0 * value);
    a.update_from(&tripled.slice_outer(a.own_rows()).to_owned())?;
    assert_eq!((&a * &own_x).local().to_vec()?, product(&tripled, &x)[a.own_rows()]);

    let mut fewer = sprs::TriMat::new((50, 50));
    whole
        .iter()
        .filter(|it| it.1.1 % 3 == 0)
        .for_each(|(&value, (i, j))| fewer.add_triplet(i, j, value));
    a.refresh(&sharing.upload(world, &fewer.to_csr())?)?;
    let expected = &product(&fewer.to_csr(), &x)[a.own_rows()];
    assert_eq!(((&a * &own_x).local().to_vec()?, a.nnz()), (expected.to_vec(), whole.nnz()));

    fewer.add_triplet(49, (0..50).find(|&col| whole.get(49, col).is_none()).unwrap(), 1.0);
    let stray = sharing.upload(world, &fewer.to_csr::<usize>().map(|value| -value))?;
    assert_fault(world, a.refresh(&stray), place(world).1 - 1, "has no entry")?;
    assert_eq!((&a * &own_x).local().to_vec()?, expected);
    Ok(())
}

fn only_neighbours_exchange_and_only_what_they_need(world: &World) -> Result<()> {
    let a = Sharing::Even.upload(world, &laplacian(48))?;
    let ([x, mut y], before) = (sides(world, &a)?, traffic(world)?);
    a.spmv(1.0, &x, 0.0, &mut y)?;
    let (after, neighbours) =
        (traffic(world)?, usize::from(world.rank() > 0) + usize::from(!is_last(world)));
    assert_eq!(after.messages - before.messages, neighbours);
    // A line of the grid, and a word for its length.
    assert_eq!(after.bytes - before.bytes, neighbours * 49 * 8);
    Ok(())
}

fn a_product_waits_for_the_work_that_writes_x(world: &World) -> Result<()> {
    let (whole, device) = (laplacian(20), device(world)?);
    assert_eq!(device, Device::current()?);
    let a = Sharing::Even.upload(world, &whole)?;
    let ([b, mut x], mut ballast) = (sides(world, &a)?, DeviceVector::<f64>::zeros(1 << 20)?);
    (0..if device.is_gpu() { 50 } else { 1 }).try_for_each(|_| ballast.shift(1.0))?;
    x.local_mut().axpby(1.0, b.local(), 0.0)?;
    assert_eq!((&a * &x).local().to_vec()?, product(&whole, &integers(400))[a.own_rows()]);
    Ok(())
}

fn a_communicator_may_have_only_some_ranks(world: &World) -> Result<()> {
    let (half, whole) =
        (world.split_by_color(Color::with_value(world.rank() % 2)).unwrap(), laplacian(9));
    let a = Sharing::Even.upload(&half, &whole)?;
    let [b, _] = sides(&half, &a)?;
    if half.size() > 1 {
        let alone = DistributedVector::zeros(&World::self_comm(), a.own_cols().len())?;
        assert_fault(&half, a.mul_vec(&alone), 0, "not shared among the same ranks")?;
    }
    drop(half);
    assert_solves(&whole, &a.solve(&b)?)
}
