//! Many threads, long runs and the end of a thread or process, on the device that
//! `GPUSPARSE_DEVICE` names.

use std::cell::RefCell;
use std::collections::HashSet;
use std::sync::{Barrier, mpsc};
use std::thread;

use gpusparse::{Device, DeviceCsr, DeviceVector, Result};
use parking_lot::Mutex;
use rayon::prelude::*;
use sprs::{CsMat, TriMat};
use sysinfo::{ProcessesToUpdate, System};

const THREADS: usize = 16;

/// The tests count the memory and streams of the whole process.
static ONE_AT_A_TIME: Mutex<()> = Mutex::new(());

/// Small positive integers, so that sums are exact, in a few diagonals and one full row.
fn matrix(side: usize) -> CsMat<f64> {
    let mut triplets = TriMat::new((side, side));
    for i in 0..side {
        for (row, col) in [(i, i), (i, (i + 1) % side), (i, i * 7 % side), (side / 2, i)] {
            triplets.add_triplet(row, col, (i % 5 + 1) as f64);
        }
    }
    triplets.to_csr()
}

/// The same matrix, by one of several ways. The last kernels may not have run yet.
fn round_trip(csr: &DeviceCsr<f64>, way: usize) -> Result<DeviceCsr<f64>> {
    match way % 4 {
        0 => csr.to_gebsr_with((2, 3))?.to_csr()?.compress(0.0),
        1 => csr.to_hyb(2)?.to_csr(),
        2 => csr.transpose()?.transpose(),
        _ => csr.compress(0.5),
    }
}

fn assert_holds(csr: &DeviceCsr<f64>, host: &CsMat<f64>) -> Result<()> {
    let row_sums: Vec<f64> = host.outer_iterator().map(|row| row.data().iter().sum()).collect();
    let ones = DeviceVector::upload(&vec![1.0; host.cols()])?;
    assert!(csr.mul_vec(&ones)?.to_vec()? == row_sums, "the product is wrong");
    assert!(csr.to_sprs()? == *host, "the matrix is wrong");
    Ok(())
}

fn resident_bytes() -> u64 {
    let (mut system, this) = (System::new(), sysinfo::get_current_pid().unwrap());
    system.refresh_processes(ProcessesToUpdate::Some(&[this]), false);
    system.process(this).unwrap().memory()
}

#[test]
fn sixteen_threads_share_convert_and_drop_the_same_matrices() -> Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    let host = matrix(6000);
    let shared = Mutex::new([(); 3].map(|()| DeviceCsr::from(&host)));
    let start = Barrier::new(THREADS);
    // Each thread replaces what the others are reading, and some exit long before the rest.
    let work = |thread: usize| {
        start.wait();
        for round in 0..2 + thread {
            let taken = shared.lock()[(thread + round) % 3].clone();
            let converted = round_trip(&taken, thread + round)?;
            shared.lock()[round % 3] = converted;
            assert_holds(&taken, &host)?;
        }
        Ok(())
    };
    thread::scope(|scope| {
        let threads: Vec<_> = (0..THREADS).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().try_for_each(|thread| -> Result<()> { thread.join().unwrap() })
    })?;
    shared.into_inner().into_iter().try_for_each(|csr| assert_holds(&csr, &host))?;
    assert_eq!(Device::current()?.memory().in_use, 0);
    Ok(())
}

#[test]
fn a_matrix_outlives_each_of_the_threads_that_made_it() -> Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    let host = matrix(20_000);
    let mut csr = DeviceCsr::upload(&host)?;
    for way in 0..THREADS {
        csr = thread::spawn(move || round_trip(&csr, way)).join().unwrap()?;
        csr = round_trip(&csr, way + 1)?;
    }
    assert_holds(&csr, &host)
}

/// Large enough that transfers, and the CPU's kernels, use rayon themselves: a worker that waits
/// for those takes up other tasks in the middle of a call.
#[test]
fn rayon_tasks_share_a_matrix_without_deadlock() -> Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    let host = matrix(70_000);
    let csr = DeviceCsr::upload(&host)?;
    for threads in [1, 4] {
        let pool = rayon::ThreadPoolBuilder::new().num_threads(threads).build().unwrap();
        let task = |way| assert_holds(&round_trip(&csr, way)?, &host);
        pool.install(|| (0..THREADS).into_par_iter().with_max_len(1).try_for_each(task))?;
    }
    Ok(())
}

#[test]
fn ten_thousand_short_lived_threads_leak_no_streams_or_pinned_memory() -> Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    let device = Device::current()?;
    let live = move || -> Result<usize> {
        let vector = DeviceVector::upload(&[1.0; 8192])?;
        assert_eq!(vector.dot(&vector)?, 8192.0);
        Ok(device.stream_handle()?.addr())
    };
    live()?;
    let resident = resident_bytes();
    let streams = (0..10_000).map(|_| thread::spawn(live).join().unwrap());
    let streams = streams.collect::<Result<HashSet<usize>>>()?;
    // Threads of earlier tests may still be handing theirs back.
    assert!(streams.len() <= THREADS, "{} streams", streams.len());
    // Each thread fills 64 KiB of pinned memory, so a leak would come to 625 MiB.
    assert!(resident_bytes() < resident + (64 << 20));
    assert_eq!(device.memory().in_use, 0);
    Ok(())
}

#[test]
fn memory_stays_flat_over_ten_thousand_conversions_of_changing_size() -> Result<()> {
    let _alone = ONE_AT_A_TIME.lock();
    let (device, mut rng) = (Device::current()?, fastrand::Rng::with_seed(1));
    let inputs = (1..=40).map(|size| DeviceCsr::upload(&matrix(size * size)));
    let inputs = inputs.collect::<Result<Vec<_>>>()?;
    let mut most_held_over = |conversions: usize| -> Result<usize> {
        (0..conversions).try_fold(0, |most, _| {
            let csr = &inputs[rng.usize(..inputs.len())];
            match rng.bool() {
                true => drop(csr.to_hyb(rng.usize(..40))?),
                false => drop(csr.to_gebsr_with((rng.usize(1..9), rng.usize(1..9)))?),
            }
            Ok(most.max(device.memory().in_use + device.memory().cached))
        })
    };
    device.trim();
    let early = most_held_over(2000)?;
    let resident = resident_bytes();
    let late = most_held_over(8000)?;
    assert!(late <= early + early / 2, "device memory grew from {early} to {late} bytes");
    assert!(resident_bytes() < resident + (32 << 20));
    Ok(())
}

/// Checks a matrix from its destructor, and reports on that.
struct LastUse(DeviceCsr<f64>, mpsc::Sender<Result<CsMat<f64>>>);

impl Drop for LastUse {
    fn drop(&mut self) {
        self.1.send(round_trip(&self.0, 0).and_then(|csr| csr.to_sprs())).unwrap();
    }
}

#[test]
fn a_thread_local_destructor_can_use_and_drop_a_matrix() -> Result<()> {
    thread_local! {
        static BEFORE: RefCell<Option<LastUse>> = const { RefCell::new(None) };
        static AFTER: RefCell<Option<LastUse>> = const { RefCell::new(None) };
    }
    let _alone = ONE_AT_A_TIME.lock();
    let (sender, reports) = mpsc::channel();
    let early = LastUse(DeviceCsr::upload(&matrix(50))?, sender.clone());
    // One is set before the thread gets its stream and one after, so one of them outlives it.
    let thread = thread::spawn(move || {
        BEFORE.set(Some(early));
        AFTER.set(Some(LastUse(DeviceCsr::from(matrix(50)), sender)));
    });
    thread.join().unwrap();
    assert_eq!(reports.iter().collect::<Result<Vec<_>>>()?, [matrix(50), matrix(50)]);
    assert_eq!(Device::current()?.memory().in_use, 0);
    Ok(())
}

#[cfg(unix)]
mod exit {
    use std::process::Command;

    use super::*;

    const IS_CHILD: &str = "GPUSPARSE_TEST_EXITING_CHILD";
    const FAREWELL: &str = "dropped at exit";

    static GLOBAL: Mutex<Option<DeviceCsr<f64>>> = Mutex::new(None);
    thread_local!(static LOCAL: RefCell<Option<DeviceCsr<f64>>> = const { RefCell::new(None) });

    extern "C" fn drop_global() {
        drop(GLOBAL.lock().take());
        eprintln!("{FAREWELL}");
    }

    fn exit_with_work_queued() -> Result<()> {
        // SAFETY: the handler does not unwind. It comes first, so it runs after the driver's own.
        assert_eq!(unsafe { libc::atexit(drop_global) }, 0);
        LOCAL.set(None);
        let csr = DeviceCsr::upload(&matrix(1000))?;
        *GLOBAL.lock() = Some(round_trip(&csr, 3)?);
        LOCAL.set(Some(round_trip(&csr, 3)?));
        std::process::exit(0)
    }

    #[test]
    fn matrices_can_be_dropped_while_the_process_exits() -> Result<()> {
        if std::env::var_os(IS_CHILD).is_some() {
            return exit_with_work_queued();
        }
        // Without the pool, a drop calls the driver.
        for pool in ["on", "off"] {
            let output = Command::new(std::env::current_exe().unwrap())
                .args(["--nocapture", "exit::matrices_can_be_dropped_while_the_process_exits"])
                .envs([(IS_CHILD, "1"), ("GPUSPARSE_POOL", pool)])
                .output()
                .unwrap();
            let said = String::from_utf8_lossy(&output.stderr);
            assert!(
                output.status.success() && said.contains(FAREWELL),
                "{}: {said}",
                output.status
            );
        }
        Ok(())
    }
}
