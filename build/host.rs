//! Compiles every instantiation of every program with the host's C++ compiler.

use std::path::Path;
use std::{env, fs, io};

use crate::program::{Program, ValueKind};

/// A way to run the kernels on the host.
pub struct HostBuild {
    name: &'static str,
    wave_width: u32,
    opt_level: u32,
    flags: &'static [&'static str],
}

pub const CPU: HostBuild = HostBuild { name: "cpu", wave_width: 1, opt_level: 2, flags: &[] };

pub const SIMULATORS: [HostBuild; 2] = [
    HostBuild { name: "sim32", wave_width: 32, opt_level: 1, flags: SANITIZERS },
    HostBuild { name: "sim64", wave_width: 64, opt_level: 1, flags: SANITIZERS },
];

/// GCC's sanitizers, for the calls that they insert. The simulator defines what they call.
const SANITIZERS: &[&str] = &[
    "-fsanitize=thread,bounds-strict,alignment,shift-exponent,integer-divide-by-zero",
    "-fno-sanitize-recover=all",
    "--param=tsan-instrument-func-entry-exit=0",
];

/// Kernels move values as integers, and round alike on every device.
const COMMON_FLAGS: [&str; 3] = ["-fno-strict-aliasing", "-ffp-contract=off", "-fno-exceptions"];

/// The part of the standard library that kernels use. `<atomic>` and `<math.h>` each take longer to
/// parse than most programs take to compile.
const PRELUDE: &str = r#"
#if WAVE_WIDTH == 1
#include <atomic>
#endif
#include <bit>
#include <utility>
#include <string.h>
extern "C" double fabs(double), sqrt(double);
"#;

impl HostBuild {
    /// Builds the library, and writes `<name>_modules.rs`, which lists its kernel tables.
    pub fn compile<'a>(
        &self,
        programs: impl IntoIterator<Item = &'a Program<'a>>,
        out: &Path,
    ) -> io::Result<()> {
        let mut build = self.compiler();
        let command = build.get_compiler().to_command();
        let (mut objects, mut stale) = (Vec::new(), Vec::new());
        let (mut externs, mut modules) = (String::new(), String::new());
        for program in programs {
            for kind in program.values.kinds() {
                let name = program.file.name();
                let symbol =
                    format!("gpusparse_{}_{name}_{}_{}_{}", self.name, kind.0, kind.1, kind.2);
                let symbol = symbol.replace('/', "_");
                let file = out.join(format!("{symbol}.cpp"));
                let unit = self.translation_unit(program, kind, &symbol);
                objects.push(file.with_extension("o"));
                // The command is in the text, so that other flags make the object stale too.
                if update(&file, &format!("// {command:?}\n{unit}"))? {
                    stale.push(file);
                }
                externs +=
                    &format!("safe static {symbol}: [HostKernel; {}];\n", program.kernels.len());
                modules += &format!("({name:?}, ValueKind::new{kind:?}, &{symbol} as &[_]),\n");
            }
        }
        fs::write(
            out.join(format!("{}_modules.rs", self.name)),
            format!("{{ unsafe extern \"C\" {{ {externs} }} vec![{modules}] }}"),
        )?;

        // Each object takes its source's name as it is built, so that the next build finds it.
        let built = build.clone().files(&stale).compile_intermediates();
        for (object, source) in built.iter().zip(&stale) {
            fs::rename(object, source.with_extension("o"))?;
        }
        build.objects(objects).compile(&format!("gpusparse_{}", self.name));
        Ok(())
    }

    fn compiler(&self) -> cc::Build {
        let mut build = cc::Build::new();
        build.cpp(true).std("c++20").cpp_link_stdlib(None).opt_level(self.opt_level).debug(false);
        build.flags(self.flags);
        for flag in COMMON_FLAGS {
            build.flag_if_supported(flag);
        }
        if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
            build.flag_if_supported("-mpopcnt");
        }
        build
    }

    /// The program in a nameless namespace, so that the linker cannot merge two instantiations.
    fn translation_unit(&self, program: &Program, kind: ValueKind, symbol: &str) -> String {
        let entries: Vec<String> =
            program.kernels.iter().map(|kernel| format!("host_kernel<{}>", kernel.name)).collect();
        format!(
            "#define WAVE_WIDTH {}\n#define VALUE_BYTES {}\n#define VALUE_IS_COMPLEX {}\n\
             #define STORES_SINGLES {}\n#define GROUP_THREADS {}\n\
             {PRELUDE}namespace {{\n{}{}}}\n\
             extern \"C\" HostKernel const {symbol}[] = {{{}}};\n",
            self.wave_width,
            kind.0,
            u32::from(kind.1),
            u32::from(kind.2),
            program.group_threads,
            program.source,
            program.assertions(),
            entries.join(", "),
        )
    }
}

/// Writes `text` to `source`, and returns whether its object must be compiled anew.
fn update(source: &Path, text: &str) -> io::Result<bool> {
    let object = source.with_extension("o");
    if object.exists() {
        if fs::read_to_string(source).is_ok_and(|old| old == text) {
            return Ok(false);
        }
        fs::remove_file(object)?;
    }
    fs::write(source, text)?;
    Ok(true)
}
