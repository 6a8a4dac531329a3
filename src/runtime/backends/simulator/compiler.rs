//! Compiles an instance into a shared library when it is first used, as a GPU's compiler would. A
//! specialised instance depends on a launch's arguments, so the build script could not make it.

use std::error::Error as StdError;
use std::ffi::OsString;
use std::fs;
use std::process::Command;

use libloading::Library;

use super::hooks;
use crate::error::{Error, Result};
use crate::runtime::backend::Handle;
use crate::runtime::backends::cpu::kernel::{self, HostKernel};
use crate::runtime::backends::gpu::{System, cache};
use crate::runtime::program::{Instance, Program};

const STANDARD_LIBRARY: &str = include_str!("../../../../kernels/platform/standard.h");

const FLAGS: [&str; 4] = [
    env!("GPUSPARSE_HOST_FLAGS"),
    "-std=c++20 -O1 -foptimize-sibling-calls -shared -fPIC -pipe",
    // The sanitizers are there for the calls that they insert, which the hooks answer.
    "-fsanitize=thread,bounds-strict,alignment,shift-exponent,integer-divide-by-zero
     -fno-sanitize-recover=all --param=tsan-instrument-func-entry-exit=0",
    // So their own libraries are left out.
    "-nostdlib -lm -lc -lgcc",
];

type Failure = Box<dyn StdError>;

pub(super) struct Compiler {
    command: OsString,
    /// Its release, its target and how it was configured.
    version: String,
    wave_width: usize,
}

impl Compiler {
    /// The compiler that `CXX` names, else `g++`.
    pub(super) fn find(wave_width: usize) -> Result<Self, String> {
        let command = std::env::var_os("CXX").unwrap_or_else(|| "g++".into());
        let version = match run(Command::new(&command).arg("-v")) {
            Ok(version) if version.contains("COLLECT_GCC") => version,
            other => {
                let problem = other.map_or_else(|it| it.to_string(), |_| "it is not GCC".into());
                let name = command.display();
                return Err(format!("cannot use `{name}` ({problem}): set CXX to GCC's g++"));
            }
        };
        Ok(Self { command, version, wave_width })
    }

    pub(super) fn load(&self, instance: &Instance) -> Result<Vec<Handle>> {
        let program = instance.program;
        let failed = |failure: Failure| Error::Compile {
            program: program.name,
            target: format!("sim{}", self.wave_width),
            log: failure.to_string(),
        };
        let mut options = instance.definitions(self.wave_width);
        options.extend(FLAGS.iter().flat_map(|flags| flags.split_whitespace()).map(String::from));
        let source = translation_unit(program);
        let inputs = [&self.version, &options.join(" "), source.as_str()];
        let code = cache::get_or_compile(
            cache::folder(System::real()).as_deref(),
            program.name,
            &inputs,
            || self.compile(&source, &options).map_err(failed),
        )?;
        // SAFETY: the code is that of the program's translation unit.
        unsafe { link(program, &code) }.map(kernel::handles).map_err(failed)
    }

    fn compile(&self, source: &str, options: &[String]) -> Result<Vec<u8>, Failure> {
        let folder = tempfile::tempdir()?;
        let [input, output] = ["kernels.cpp", "kernels.so"].map(|name| folder.path().join(name));
        fs::write(&input, source)?;
        run(Command::new(&self.command).arg(input).arg("-o").arg(&output).args(options))?;
        Ok(fs::read(output)?)
    }
}

/// What the compiler has to say, also as the error.
fn run(command: &mut Command) -> Result<String, Failure> {
    let output = command.output()?;
    let log = String::from_utf8_lossy(&output.stderr);
    if output.status.success() {
        Ok(log.into())
    } else {
        Err(format!("{}\n{log}", output.status).into())
    }
}

/// The program, with a table of its kernels. A library cannot see the functions of the executable
/// that loads it, so it defines each hook as a jump through a second table, which [`link`] fills.
fn translation_unit(program: &Program) -> String {
    let kernels = program.kernels.iter().map(|name| format!("host_kernel<{name}>, "));
    let hooks = hooks::all();
    let jumps = hooks.iter().enumerate().map(|(at, (name, _))| {
        format!(
            "[[gnu::visibility(\"hidden\")]] u64 hook_{at}(u64, u64, u64, u64) asm(\"{name}\");
             UNCHECKED u64 hook_{at}(u64 a, u64 b, u64 c, u64 d) {{
               return gpusparse_hooks[{at}](a, b, c, d);
             }}\n"
        )
    });
    format!(
        "{STANDARD_LIBRARY}namespace {{\n{}}}
         extern \"C\" {{
         extern HostKernel const gpusparse_kernels[] = {{{}}};
         u64 (*gpusparse_hooks[{}])(u64, u64, u64, u64);
         {}
         [[gnu::visibility(\"hidden\")]] void __tsan_init() {{}}
         }}\n",
        program.source,
        kernels.collect::<String>(),
        hooks.len(),
        jumps.collect::<String>(),
    )
}

/// Loads a library for good, and returns its kernels.
///
/// # Safety
/// `code` was compiled from the [`translation_unit`] of `program`.
unsafe fn link(program: &Program, code: &[u8]) -> Result<&'static [HostKernel], Failure> {
    let folder = tempfile::tempdir()?;
    let path = folder.path().join("kernels.so");
    fs::write(&path, code)?;
    // SAFETY: loading runs only an empty function. The tables have these types and lengths.
    unsafe {
        let library = Box::leak(Box::new(Library::new(&path)?));
        let table = *library.get::<*mut *const ()>("gpusparse_hooks")?;
        for (at, (_, hook)) in hooks::all().into_iter().enumerate() {
            table.add(at).write(hook);
        }
        let kernels = *library.get::<*const HostKernel>("gpusparse_kernels")?;
        Ok(std::slice::from_raw_parts(kernels, program.kernels.len()))
    }
}
