//! Compiles every instantiation of every program with the host's C++ compiler.

use std::path::Path;
use std::{env, fs, io};

use crate::program::{Program, ValueKind};

/// A way to run the kernels on the host.
pub struct HostBuild {
    name: &'static str,
    wave_width: u32,
    flags: &'static [&'static str],
}

pub const CPU: HostBuild = HostBuild { name: "cpu", wave_width: 1, flags: &[] };

/// Kernels move values as integers, and round alike on every device.
const COMMON_FLAGS: [&str; 3] = ["-fno-strict-aliasing", "-ffp-contract=off", "-fno-exceptions"];

impl HostBuild {
    /// Builds the library, and writes `<name>_modules.rs`, which lists its kernel tables.
    pub fn compile(&self, programs: &[Program], out: &Path) -> io::Result<()> {
        let mut build = cc::Build::new();
        let (mut externs, mut modules) = (String::new(), String::new());
        for program in programs {
            for &kind in program.value_kinds {
                let symbol =
                    format!("gpusparse_{}_{}_{}_{}", self.name, program.name, kind.0, kind.1);
                let file = out.join(format!("{symbol}.cpp"));
                fs::write(&file, self.translation_unit(program, kind, &symbol))?;
                build.file(file);
                externs +=
                    &format!("safe static {symbol}: [HostKernel; {}];\n", program.kernels.len());
                modules += &format!("({:?}, {kind:?}, &{symbol} as &[_]),\n", program.name);
            }
        }
        fs::write(
            out.join(format!("{}_modules.rs", self.name)),
            format!("{{ unsafe extern \"C\" {{ {externs} }} vec![{modules}] }}"),
        )?;

        build.cpp(true).std("c++20").cpp_link_stdlib(None).opt_level(2).debug(false);
        for flag in COMMON_FLAGS.iter().chain(self.flags) {
            build.flag_if_supported(flag);
        }
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
            build.flag_if_supported("-mpopcnt");
        }
        build.compile(&format!("gpusparse_{}", self.name));
        Ok(())
    }

    /// The program in a nameless namespace, so that the linker cannot merge two instantiations.
    fn translation_unit(&self, program: &Program, kind: ValueKind, symbol: &str) -> String {
        let entries: Vec<String> =
            program.kernels.iter().map(|kernel| format!("host_kernel<{kernel}>")).collect();
        format!(
            "#include <atomic>\n#include <bit>\n#include <utility>\n#include <math.h>\n#include <string.h>\n\
             #define WAVE_WIDTH {}\n#define VALUE_BYTES {}\n#define VALUE_IS_COMPLEX {}\n\
             #define GROUP_THREADS {}\n\
             namespace {{\n{}}}\n\
             extern \"C\" HostKernel const {symbol}[] = {{{}}};\n",
            self.wave_width,
            kind.0,
            u32::from(kind.1),
            program.group_threads,
            program.source,
            entries.join(", "),
        )
    }
}
