//! Embeds the kernel sources for the GPU compilers, and compiles them for the CPU and the
//! simulator.

#[path = "build/host.rs"]
mod host;
#[path = "build/program.rs"]
mod program;

use std::path::PathBuf;
use std::{env, fs, io};

use program::Program;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));

    let mut programs = Program::read_all("kernels".as_ref())?;
    let mut table = program::rust_table(&programs);
    host::CPU.compile(&programs, &out)?;

    if env::var_os("CARGO_FEATURE_SIMULATOR").is_some() {
        let faults = Program::read("kernels".as_ref(), "simulator/faults.hip")?;
        table += &format!("#[cfg(test)]\n{}", faults.rust_static());
        programs.push(faults);
        host::SIMULATORS.iter().try_for_each(|simulator| simulator.compile(&programs, &out))?;
    }
    fs::write(out.join("programs.rs"), table)
}
