//! The end of a process on an AMD GPU. Like HIP's, the mock's exit handler crashes if work is still
//! queued, and so does any call after it or from a forked process.

use std::sync::mpsc;
use std::thread;

use gpusparse::mock::{Fault, Mock, Model};
use gpusparse::{Device, DeviceCsr, DeviceVector, Result};
use parking_lot::Mutex;
use sprs::CsMat;

use crate::machine::Machine;

fn run_on_amd(body: impl FnOnce(Mock) -> Result<()>) {
    Machine::with(&[]).run(|| body(Mock::of(Model::AMD)));
}

fn queue_products(device: Device) -> Result<DeviceVector<f64>> {
    let eye = DeviceCsr::upload_to(&device, &CsMat::eye(50))?;
    (0..10).try_fold(DeviceVector::zeros_on(&device, 50)?, |x, _| eye.mul_vec(&x))
}

#[test]
fn the_exit_waits_for_the_work_of_every_thread_and_device() {
    run_on_amd(|mock| {
        queue_products(mock.device)?;
        queue_products(Mock::of(Model::AMD).device)?;
        thread::spawn(move || queue_products(mock.device).map(drop)).join().unwrap()
    });
}

#[test]
fn the_exit_waits_while_another_thread_captures_a_graph() {
    run_on_amd(|mock| queue_products(mock.device).map(|_| mock.inject(Fault::Capture, 0)));
}

#[test]
fn threads_that_go_on_launching_neither_hold_up_the_exit_nor_crash_it() {
    static THREADS: Mutex<Vec<thread::JoinHandle<String>>> = Mutex::new(Vec::new());
    extern "C" fn join_threads() {
        for thread in THREADS.lock().drain(..) {
            assert!(thread.join().unwrap().ends_with("the process is exiting"));
        }
    }
    run_on_amd_after(join_threads, |mock| {
        let (started, starts) = mpsc::channel();
        for _ in 0..3 {
            let (mut vector, started) = (queue_products(mock.device)?, started.clone());
            THREADS.lock().push(thread::spawn(move || {
                vector.scale(2.0).unwrap();
                started.send(()).unwrap();
                let mut rounds = (0..).map(|_| vector.scale(2.0).and_then(|()| vector.norm()));
                rounds.find_map(Result::err).unwrap().to_string()
            }));
        }
        starts.iter().take(3).for_each(drop);
        Ok(())
    });
}

#[test]
fn a_later_exit_handler_can_drop_a_vector_and_gets_errors_from_other_calls() {
    static VECTOR: Mutex<Option<DeviceVector<f64>>> = Mutex::new(None);
    extern "C" fn use_vector() {
        let vector = VECTOR.lock().take().unwrap();
        assert!(vector.norm().unwrap_err().to_string().ends_with("the process is exiting"));
        let device = vector.device();
        drop(vector);
        device.trim();
    }
    run_on_amd_after(use_vector, |mock| {
        *VECTOR.lock() = Some(queue_products(mock.device)?);
        Ok(())
    });
}

/// `handler` is registered first, so it runs after the crate's and the driver's.
fn run_on_amd_after(handler: extern "C" fn(), body: impl FnOnce(Mock) -> Result<()>) {
    Machine::with(&[]).run(|| {
        // SAFETY: the handler does not unwind.
        assert_eq!(unsafe { libc::atexit(handler) }, 0);
        body(Mock::of(Model::AMD))
    });
}

#[test]
fn work_that_never_ends_does_not_keep_the_process_alive() {
    run_on_amd(|mock| queue_products(mock.device).map(|_| mock.inject(Fault::Stalled, 0)));
}

#[test]
fn a_broken_device_does_not_disturb_the_exit() {
    run_on_amd(|mock| {
        let mut vector = queue_products(mock.device)?;
        mock.inject(Fault::Broken(700), 0);
        assert!(vector.scale(2.0).is_err());
        Ok(())
    });
}

#[test]
fn a_forked_child_exits_without_touching_the_gpu() {
    run_on_amd(|mock| {
        let _vector = queue_products(mock.device)?;
        let mut status = -1;
        // SAFETY: the child only exits, and the pointer is to a local.
        unsafe {
            match libc::fork() {
                0 => libc::exit(0),
                child => assert_eq!(libc::waitpid(child, &mut status, 0), child),
            }
        }
        assert_eq!(status, 0);
        Ok(())
    });
}
