//! Reads the kernels once, and makes everything else that depends on them: their text for the GPU
//! compilers and the simulator, their code for the CPU, and their interfaces in Rust.

#[path = "build/bindings.rs"]
mod bindings;
#[path = "build/declarations.rs"]
mod declarations;
#[path = "build/host.rs"]
mod host;
#[path = "build/program.rs"]
mod program;
#[path = "build/sources.rs"]
mod sources;

use std::path::PathBuf;
use std::{env, fs, io};

use program::Program;
use sources::Sources;

fn main() -> io::Result<()> {
    println!("cargo::rerun-if-changed=kernels");
    let out = PathBuf::from(env::var_os("OUT_DIR").expect("cargo sets OUT_DIR"));
    let has_feature = |name: &str| env::var_os(format!("CARGO_FEATURE_{name}")).is_some();

    let sources = Sources::read("kernels".as_ref())?;
    let mut programs: Vec<Program> =
        sources.programs().map(|file| Program::new(&sources, file)).collect();
    programs.retain(|program| match program.file.folder() {
        "tests" => has_feature("TEST_HOOKS"),
        "simulator" => has_feature("SIMULATOR"),
        _ => true,
    });

    host::compile(programs.iter().filter(|it| it.file.folder() != "simulator"), &out)?;
    println!("cargo::rustc-env=GPUSPARSE_HOST_FLAGS={}", host::FLAGS.join(" "));
    fs::write(out.join("kernels.rs"), bindings::generate(&sources, &programs))
}
