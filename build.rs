//! Embeds the kernel sources for the GPU compilers, and compiles them for the CPU.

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

    let programs = Program::read_all("kernels".as_ref())?;
    fs::write(out.join("programs.rs"), program::rust_table(&programs))?;
    host::CPU.compile(&programs, &out)
}
