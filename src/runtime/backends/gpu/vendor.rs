//! The names and places that differ between AMD and NVIDIA.

use std::path::{Path, PathBuf};

use super::library::{LOADER_PATH, Wanted};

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

    /// Whether the system shows a GPU of this vendor, whatever libraries are installed.
    pub(in crate::runtime) fn has_kernel_driver(self) -> bool {
        Path::new(self.pick("/dev/kfd", "/dev/nvidiactl")).exists()
    }

    pub(super) fn driver_library(self) -> Wanted {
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
            folders: self.pick(self.toolkit_folders(), vec![LOADER_PATH.into()]),
            companion: None,
        }
    }

    /// The compilers whose code a driver of version `driver` can load.
    pub(super) fn compiler_library(self, driver: i32) -> Wanted {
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
            folders: self.toolkit_folders(),
            companion: self.pick(None, Some("nvrtc-builtins")),
        }
    }

    /// A toolkit that the user names comes first, so that it can replace an unsuitable one.
    fn toolkit_folders(self) -> Vec<PathBuf> {
        let variables = self.pick(["ROCM_PATH", "HIP_PATH"], ["CUDA_PATH", "CUDA_HOME"]);
        let named = variables.into_iter().filter_map(std::env::var_os).filter(|it| !it.is_empty());
        let usual = cfg!(unix).then(|| self.pick("/opt/rocm", "/usr/local/cuda").into());
        let below = if cfg!(windows) { ["bin", "bin/x64"] } else { ["lib", "lib64"] };
        let libraries = |root: PathBuf| below.map(|folder| root.join(folder));
        let named = named.map(PathBuf::from).flat_map(libraries);
        named.chain([LOADER_PATH.into()]).chain(usual.into_iter().flat_map(libraries)).collect()
    }
}
