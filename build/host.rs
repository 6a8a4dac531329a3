//! Compiles every instantiation of every program for the CPU.

use std::path::Path;
use std::{env, fs, io};

use crate::program::{Program, ValueKind};

/// Kernels move values as integers, and round alike on every device. The simulator uses these too.
pub const FLAGS: [&str; 3] = ["-fno-strict-aliasing", "-ffp-contract=off", "-fno-exceptions"];

const STANDARD_LIBRARY: &str = include_str!("../kernels/platform/standard.h");

/// Builds the library, and writes `cpu_modules.rs`, which lists its kernel tables.
pub fn compile<'a>(
    programs: impl IntoIterator<Item = &'a Program<'a>>,
    out: &Path,
) -> io::Result<()> {
    let mut build = compiler();
    let command = build.get_compiler().to_command();
    let (mut objects, mut stale) = (Vec::new(), Vec::new());
    let (mut externs, mut modules) = (String::new(), String::new());
    for program in programs {
        let name = program.file.name();
        let mut unit = format!(
            // The command is in the text, so that other flags make the object stale too.
            "// {command:?}\n#define WAVE_WIDTH 1\n#define GROUP_THREADS {}\n{STANDARD_LIBRARY}",
            program.group_threads
        );
        for kind in program.values.kinds() {
            let symbol = format!("{}_{name}_{}_{}_{}", library(), kind.0, kind.1, kind.2);
            let symbol = symbol.replace('/', "_");
            unit += &instantiation(program, kind, &symbol);
            externs += &format!("safe static {symbol}: [HostKernel; {}];\n", program.kernels.len());
            modules += &format!("({name:?}, ValueKind::new{kind:?}, &{symbol} as &[_]),\n");
        }
        let file = out.join(name.replace('/', "_")).with_extension("cpp");
        objects.push(file.with_extension("o"));
        if update(&file, &unit)? {
            stale.push(file);
        }
    }
    fs::write(
        out.join("cpu_modules.rs"),
        format!("{{ unsafe extern \"C\" {{ {externs} }} vec![{modules}] }}"),
    )?;

    // Each object takes its source's name as it is built, so that the next build finds it.
    let built = build.clone().files(&stale).compile_intermediates();
    for (object, source) in built.iter().zip(&stale) {
        fs::rename(object, source.with_extension("o"))?;
    }
    build.objects(objects).compile(&library());
    Ok(())
}

/// The start of every symbol. With the version in it, one executable can link two releases.
fn library() -> String {
    format!("gpusparse_cpu_{}_{}", env!("CARGO_PKG_VERSION_MAJOR"), env!("CARGO_PKG_VERSION_MINOR"))
}

fn compiler() -> cc::Build {
    let mut build = cc::Build::new();
    build.cpp(true).std("c++20").cpp_link_stdlib(None).opt_level(2).debug(false);
    for flag in FLAGS {
        build.flag_if_supported(flag);
    }
    if env::var("CARGO_CFG_TARGET_ARCH").is_ok_and(|arch| arch == "x86_64") {
        build.flag_if_supported("-mpopcnt");
    }
    build
}

/// The program for one kind of value, in a namespace of its own. All kinds share a file, since the
/// standard library takes longer to parse than most programs to compile.
fn instantiation(program: &Program, kind: ValueKind, symbol: &str) -> String {
    let entries: Vec<String> =
        program.kernels.iter().map(|kernel| format!("host_kernel<{}>", kernel.name)).collect();
    format!(
        "#define VALUE_BYTES {}\n#define VALUE_IS_COMPLEX {}\n#define STORES_SINGLES {}\n\
         namespace of_{symbol} {{\nnamespace {{\n{}{}}}\n\
         extern \"C\" HostKernel const {symbol}[] = {{{}}};\n}}\n\
         #undef VALUE_BYTES\n#undef VALUE_IS_COMPLEX\n#undef STORES_SINGLES\n",
        kind.0,
        u32::from(kind.1),
        u32::from(kind.2),
        program.source,
        program.assertions(),
        entries.join(", "),
    )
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
