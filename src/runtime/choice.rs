//! Finding devices, and choosing the one to use.

use std::str::FromStr;
use std::sync::{LazyLock, OnceLock};

use super::backends::cpu::Cpu;
use super::backends::gpu::{self, System, Vendor};
#[cfg(feature = "simulator")]
use super::backends::simulator::device as simulator;
use super::device::Device;
use crate::error::{Error, Result, SetupError};

type Found<T> = Result<T, SetupError>;

static CURRENT: OnceLock<Device> = OnceLock::new();

impl Device {
    /// The device that uploads go to: the one that `GPUSPARSE_DEVICE` names, else the first usable
    /// discrete GPU, else an integrated one, else the CPU. The choice is made once per process.
    ///
    /// Where the CPU or an integrated GPU is chosen although another GPU is installed, a line on
    /// standard error says why.
    ///
    /// # Errors
    /// [`Error::UnknownDevice`] or [`Error::Setup`] if the named device cannot be used. There is
    /// no fallback from a named device.
    pub fn current() -> Result<Self> {
        match CURRENT.get() {
            Some(&device) => Ok(device),
            None => Ok(make_current(named()?.unwrap_or_else(best_device))),
        }
    }

    /// The device of a process that is this `turn` among those of its machine. It becomes the
    /// current one, unless that has been chosen.
    #[cfg(feature = "mpi")]
    pub(crate) fn in_turn(turn: usize) -> Result<Self> {
        let gpus = || usable_gpus().filter(is_discrete);
        let in_turn = || gpus().nth(turn % gpus().count().max(1)).map_or_else(Self::current, Ok);
        named()?.map_or_else(in_turn, Ok).inspect(|&device| _ = make_current(device))
    }

    /// Every usable device: AMD GPUs, NVIDIA GPUs, then the CPU.
    pub fn all() -> Vec<Self> {
        usable_gpus().chain([Self::cpu()]).collect()
    }

    /// The CPU, which runs the same kernels on rayon's threads.
    pub fn cpu() -> Self {
        static CPU: LazyLock<Device> =
            LazyLock::new(|| Device::new("cpu".into(), "host processor".into(), Box::new(Cpu)));
        *CPU
    }

    /// Why each GPU that is installed, but missing from [`all`](Self::all), cannot be used.
    pub fn unusable() -> Vec<Error> {
        let mut reasons = Vec::new();
        for vendor in Vendor::ALL {
            match gpus_of(vendor) {
                Ok(gpus) => reasons.extend(gpus.iter().filter_map(|gpu| gpu.clone().err())),
                Err(reason) if vendor.has_kernel_driver(system()) => reasons.push(reason.clone()),
                Err(_) => {}
            }
        }
        reasons.into_iter().map(Error::from).collect()
    }
}

fn named() -> Result<Option<Device>> {
    let name = std::env::var_os("GPUSPARSE_DEVICE").filter(|name| !name.is_empty());
    name.map(|name| name.to_string_lossy().parse()).transpose()
}

/// Returns the current device, which is another if one was there first.
fn make_current(device: Device) -> Device {
    *CURRENT.get_or_init(|| {
        log::info!("using {device}: {}", device.description());
        device
    })
}

impl FromStr for Device {
    type Err = Error;

    /// Parses `cpu`, `gpu` (the first usable one, discrete if any is), `cuda:N` or `hip:N`. A
    /// missing `:N` is `:0`. With the feature `simulator`, `sim32` and `sim64` are devices too.
    fn from_str(name: &str) -> Result<Self> {
        let unknown = || Error::UnknownDevice { name: name.to_owned() };
        match name.trim().to_lowercase().as_str() {
            "cpu" => Ok(Self::cpu()),
            #[cfg(feature = "test-hooks")]
            "mock" => Ok(super::backends::mock::Mock::named().device),
            "gpu" => Ok(best_gpu()?),
            "sim32" => Ok(simulator(32)?),
            "sim64" => Ok(simulator(64)?),
            other => {
                let (prefix, ordinal) = other.split_once(':').unwrap_or((other, "0"));
                let vendor = Vendor::ALL.into_iter().find(|vendor| vendor.prefix() == prefix);
                Ok(nth_gpu(vendor.ok_or_else(unknown)?, ordinal.parse().map_err(|_| unknown())?)?)
            }
        }
    }
}

#[cfg(not(feature = "simulator"))]
fn simulator(wave_width: usize) -> Found<Device> {
    let reason = "gpusparse was built without its feature `simulator`".into();
    Err(SetupError::Unavailable { device: format!("sim{wave_width}"), reason })
}

fn system() -> &'static System {
    #[cfg(feature = "test-hooks")]
    if let Some(mock) = super::backends::mock::installed_system() {
        return mock;
    }
    System::real()
}

fn gpus_of(vendor: Vendor) -> &'static Found<Vec<Found<Device>>> {
    static GPUS: [OnceLock<Found<Vec<Found<Device>>>>; 2] = [const { OnceLock::new() }; 2];
    GPUS[vendor as usize].get_or_init(|| gpu::discover(system(), vendor))
}

fn usable_gpus() -> impl Iterator<Item = Device> {
    Vendor::ALL.into_iter().flat_map(gpus_of).flatten().flatten().copied()
}

fn nth_gpu(vendor: Vendor, ordinal: usize) -> Found<Device> {
    let gpus = gpus_of(vendor).as_ref().map_err(Clone::clone)?;
    gpus.get(ordinal).cloned().unwrap_or_else(|| {
        Err(SetupError::Unavailable {
            device: format!("{}:{ordinal}", vendor.prefix()),
            reason: match gpus.len() {
                0 => "the driver finds no device".into(),
                count => format!("the driver finds only {count}, numbered from 0"),
            },
        })
    })
}

fn is_discrete(device: &Device) -> bool {
    device.is_gpu() && !device.backend().is_integrated()
}

/// The drivers do not sort their devices by speed.
fn best_gpu() -> Found<Device> {
    usable_gpus().find(is_discrete).or_else(|| usable_gpus().next()).ok_or_else(|| {
        let reasons = Vendor::ALL.into_iter().filter_map(|vendor| nth_gpu(vendor, 0).err());
        let reasons: Vec<String> = reasons.map(|reason| reason.to_string()).collect();
        SetupError::Unavailable { device: "gpu".into(), reason: reasons.join(", and ") }
    })
}

fn best_device() -> Device {
    let device = best_gpu().unwrap_or_else(|_| Device::cpu());
    if !is_discrete(&device) {
        let place =
            if device.is_gpu() { format!("the integrated GPU {device}") } else { "the CPU".into() };
        let reasons: Vec<String> = Device::unusable().iter().map(Error::to_string).collect();
        if !reasons.is_empty() {
            eprintln!("gpusparse: running on {place}: {}", reasons.join(", and "));
        }
    }
    device
}
