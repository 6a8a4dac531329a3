//! What matrices, products and the pool really hold. A device counts the memory of all threads, so
//! these tests take turns.

use std::sync::{Mutex, MutexGuard, PoisonError};

use gpusparse::{Device, DeviceCsr, DeviceMatrix, DeviceVector, HybWidth, Result};
use sprs::CsMat;

/// What the cache may hold beyond the peak.
const FREE_CACHE_BYTES: usize = 16 << 20;

fn alone() -> Result<(Device, MutexGuard<'static, ()>)> {
    static TURN: Mutex<()> = Mutex::new(());
    let (turn, device) = (TURN.lock().unwrap_or_else(PoisonError::into_inner), Device::current()?);
    device.trim();
    device.reset_peak_memory();
    assert_eq!(device.memory().in_use, 0);
    Ok((device, turn))
}

fn band(rows: usize, width: usize, first_col: impl Fn(usize) -> usize) -> Result<DeviceCsr<f64>> {
    let offsets = (0..=rows).map(|row| row * width).collect();
    let indices = (0..rows * width).map(|entry| first_col(entry / width) + entry % width).collect();
    DeviceCsr::upload(&CsMat::new((rows, rows), offsets, indices, vec![1.0; rows * width]))
}

/// The tables that operations keep with a pattern are under 2% of it.
#[track_caller]
fn assert_holds(device: Device, bytes: usize) {
    let in_use = device.memory().in_use;
    assert!((bytes..=bytes + bytes / 50).contains(&in_use), "{in_use} bytes in use, not {bytes}");
}

#[test]
fn each_format_holds_what_it_says_once_its_source_is_gone() -> Result<()> {
    let (device, _turn) = alone()?;
    let source = || band(30_001, 9, |row| (row / 3 * 3).min(29_991));
    let ones = || DeviceVector::upload(&vec![1.0; 30_001]);
    for block in [(3, 3), (2, 4), (1, 1)] {
        let blocks = source()?.to_gebsr_with(block)?;
        drop((blocks.mul_vec(&ones()?)?, blocks.to_csr()?));
        assert_holds(device, blocks.bytes());
    }
    for width in [0, 5, 9] {
        let hyb = source()?.to_hyb(width)?;
        hyb.mul_vec(&ones()?)?;
        assert_holds(device, hyb.bytes());
    }
    let (diagonal, scattered) =
        (|| band(30_001, 1, |row| row), || band(30_001, 40, |row| row * 7 % 999));
    for source in [&source as &dyn Fn() -> _, &diagonal, &scattered] {
        let optimized = source()?.optimize()?;
        optimized.mul_vec(&ones()?)?;
        assert_holds(device, optimized.bytes());
    }
    Ok(())
}

#[test]
fn the_analysis_counts_the_offsets_of_a_nearly_empty_hyb() -> Result<()> {
    let (device, _turn) = alone()?;
    let csr = DeviceCsr::from_triplets((10_000_000, 4), &[0, 1, 2, 3], &[0, 1, 2, 3], &[1.0; 4])?;
    let (advice, hyb) = (csr.analyze()?.hyb[0], csr.to_hyb(HybWidth::Auto)?);
    drop(csr);
    assert_eq!(advice.bytes, hyb.bytes() as u128);
    assert_holds(device, hyb.bytes());
    Ok(())
}

#[test]
fn a_products_scratch_is_bounded_and_given_back() -> Result<()> {
    let (device, _turn) = alone()?;
    let blocks = band(2048, 2048, |_| 0)?.to_gebsr_with((64, 1))?;
    let x = DeviceMatrix::upload((2048, 256), &vec![1.0; 2048 * 256])?;
    let mut y = DeviceMatrix::zeros((2048, 256))?;
    let held = blocks.bytes() + 2 * 2048 * 256 * size_of::<f64>();
    device.reset_peak_memory();
    blocks.spmm(1.0, &x, 0.0, &mut y)?;
    assert!(y.to_vec()?.iter().all(|&sum| sum == 2048.0));
    assert!(device.memory().peak < held + 3 * blocks.bytes() / 2, "{:?}", device.memory());
    assert_holds(device, held);
    Ok(())
}

#[test]
fn the_cache_keeps_its_bound_while_vectors_grow() -> Result<()> {
    let (device, _turn) = alone()?;
    let mut vectors: Vec<DeviceVector<f64>> = Vec::new();
    for step in 0..14 {
        let len = (1e5 * 1.3_f64.powi(step)) as usize;
        vectors = (0..4).map(|_| DeviceVector::zeros(len)).collect::<Result<_>>()?;
        assert!(device.memory().cached <= device.memory().peak + FREE_CACHE_BYTES);
    }
    drop(vectors);
    let memory = device.memory();
    assert!(memory.cached > 0 && memory.cached <= memory.peak + FREE_CACHE_BYTES, "{memory:?}");
    Ok(())
}

#[test]
fn ten_thousand_vectors_may_each_be_replaced_by_a_longer_one() -> Result<()> {
    let (device, _turn) = alone()?;
    let mut vectors = vec![DeviceVector::<f64>::zeros(0)?; 10_000];
    for len in (1..=7).map(|step| 64 * step) {
        vectors
            .iter_mut()
            .try_for_each(|vector| DeviceVector::zeros(len).map(|new| *vector = new))?;
        let memory = device.memory();
        assert_eq!(memory.in_use, 10_000 * len * size_of::<f64>());
        assert!(memory.cached <= memory.peak + FREE_CACHE_BYTES, "{memory:?}");
    }
    Ok(())
}
