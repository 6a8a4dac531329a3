//! The names and places that differ between AMD and NVIDIA.

use std::env;
use std::fs::File;
use std::path::PathBuf;

use super::library::{Folder, Wanted, versions};
use super::system::System;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(in crate::runtime) enum Vendor {
    Amd,
    Nvidia,
}

/// The major versions of ROCm and of CUDA whose libraries are looked for, newest first.
const ROCM_MAJORS: [i32; 3] = [8, 7, 6];
const CUDA_MAJORS: [i32; 2] = [13, 12];

impl Vendor {
    pub(in crate::runtime) const ALL: [Self; 2] = [Self::Amd, Self::Nvidia];

    pub(super) fn pick<T>(self, amd: T, nvidia: T) -> T {
        match self {
            Self::Amd => amd,
            Self::Nvidia => nvidia,
        }
    }

    /// What its devices' names start with.
    pub(in crate::runtime) fn prefix(self) -> &'static str {
        self.pick("hip", "cuda")
    }

    /// The sides of a grid that has at least `groups` groups. On AMD, a side must have fewer than
    /// 2^32 threads.
    pub(super) fn grid_sides(self, groups: u32, group_threads: u32) -> (u32, u32) {
        let down = self.pick(groups.div_ceil(u32::MAX / group_threads), 1);
        (groups.div_ceil(down), down)
    }

    fn kernel_driver(self, system: &System) -> PathBuf {
        system.root.join(self.pick("dev/kfd", "dev/nvidiactl"))
    }

    /// Whether the system shows a GPU of this vendor, whatever libraries are installed.
    pub(in crate::runtime) fn has_kernel_driver(self, system: &System) -> bool {
        self.kernel_driver(system).exists()
    }

    /// Why a driver might list no GPU, although its kernel driver is there. It does not say itself.
    pub(super) fn why_no_device(self, system: &System) -> String {
        let file = self.kernel_driver(system);
        if let Err(error) = File::options().read(true).write(true).open(&file) {
            let group = self.pick("`render` or `video`", "`video`");
            let file = file.display();
            return format!(
                "cannot open {file}: {error}. Join the group that owns it, often {group}"
            );
        }
        let filters: &[&str] = self.pick(
            &["ROCR_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "CUDA_VISIBLE_DEVICES"],
            &["CUDA_VISIBLE_DEVICES"],
        );
        let unsupported = self.pick(
            "this ROCm may not support the card, or /dev/dri may be closed to this user",
            "this driver may not support the card, or /dev/nvidia0 may be closed to this user",
        );
        match settings(filters) {
            filters if filters.is_empty() => unsupported.into(),
            filters => format!("{filters} may hide it, or {unsupported}"),
        }
    }

    /// The settings in the environment that change the code that the compiler makes. NVRTC has
    /// none.
    pub(super) fn compiler_settings(self) -> String {
        settings(self.pick(
            &[
                "HIPRTC_COMPILE_OPTIONS_APPEND",
                "HIPRTC_LINK_OPTIONS_APPEND",
                "AMD_COMGR_DRIVER_OPTIONS_APPEND",
                "GPU_ENABLE_WGP_MODE",
            ],
            &[],
        ))
    }

    pub(super) fn driver_library(self, system: &System) -> Wanted {
        let files = match (self, cfg!(windows)) {
            (Self::Amd, false) => ROCM_MAJORS.map(|major| format!("libamdhip64.so.{major}")).into(),
            (Self::Amd, true) => ROCM_MAJORS.map(|major| format!("amdhip64_{major}.dll")).into(),
            (Self::Nvidia, false) => vec!["libcuda.so.1".into()],
            (Self::Nvidia, true) => vec!["nvcuda.dll".into()],
        };
        Wanted {
            library: self.pick("the HIP runtime", "the CUDA driver"),
            install: self.pick("ROCm 6 or later, or set ROCM_PATH", "NVIDIA's driver"),
            files,
            // The toolkit's own `libcuda` is a stub.
            folders: self.pick(self.toolkit_folders(system), vec![Folder::loader_path()]),
            companion: None,
        }
    }

    /// The compilers whose code a driver of version `driver` can load.
    pub(super) fn compiler_library(self, system: &System, driver: i32) -> Wanted {
        let files = match self {
            Self::Amd => {
                let (major, minor) = (driver / 10_000_000, driver / 100_000 % 100);
                vec![match cfg!(windows) {
                    false => format!("libhiprtc.so.{major}"),
                    true => format!("hiprtc{major:02}{minor:02}.dll"),
                }]
            }
            Self::Nvidia => CUDA_MAJORS
                .into_iter()
                .filter(|&major| major <= driver / 1000)
                .map(|major| match cfg!(windows) {
                    false => format!("libnvrtc.so.{major}"),
                    true => format!("nvrtc64_{major}0_0.dll"),
                })
                .collect(),
        };
        Wanted {
            library: self.pick("hipRTC", "NVRTC"),
            install: self.pick(
                "ROCm's hipRTC, or set ROCM_PATH",
                "the NVRTC of CUDA 12 or 13, no newer than the driver, or set CUDA_PATH",
            ),
            files,
            folders: self.toolkit_folders(system),
            companion: self.pick(None, Some("nvrtc-builtins")),
        }
    }

    /// A toolkit that the user names comes first, so that it can replace an unsuitable one.
    fn toolkit_folders(self, system: &System) -> Vec<Folder> {
        let variables = self.pick(["ROCM_PATH", "HIP_PATH"], ["CUDA_PATH", "CUDA_HOME"]);
        let mut folders = Vec::new();
        for variable in variables {
            if let Some(toolkit) = env::var_os(variable).filter(|it| !it.is_empty()) {
                folders.extend(library_folders(toolkit.into(), Some(variable)));
            }
        }
        folders.push(Folder::loader_path());
        if cfg!(unix) {
            let (parent, name) = self.pick(("opt", "rocm"), ("usr/local", "cuda"));
            let parent = system.root.join(parent);
            let usual = [parent.join(name)].into_iter().chain(versions(&parent, name));
            folders.extend(usual.flat_map(|toolkit| library_folders(toolkit, None)));
        }
        folders
    }
}

/// From 7.14 on, ROCm keeps its libraries one level down, in `core` or `core-X.Y`.
fn library_folders(
    toolkit: PathBuf,
    named_by: Option<&'static str>,
) -> impl Iterator<Item = Folder> {
    let core = Some(toolkit.join("core")).filter(|core| core.exists());
    let cores = core.into_iter().chain(versions(&toolkit, "core"));
    let below = if cfg!(windows) { ["bin", "bin/x64"] } else { ["lib", "lib64"] };
    let folders = move |root: PathBuf| below.map(|name| Folder { path: root.join(name), named_by });
    [toolkit].into_iter().chain(cores).flat_map(folders)
}

/// Those of the variables that are set, each as `NAME="value"`.
fn settings(variables: &[&str]) -> String {
    let setting = |name: &&str| Some(format!("{name}={:?}", env::var_os(name)?));
    variables.iter().filter_map(setting).collect::<Vec<_>>().join(" ")
}
