//! What the real compilers make of the platform's header.

use super::compiler;
use crate::error::Result;
use crate::runtime::backends::gpu::compiler::Target;
use crate::runtime::backends::gpu::vendor::Vendor;
use crate::runtime::program::{Instance, Program, ValueKind};

/// The code of a kernel that has this `body`.
fn compile(vendor: Vendor, target: &Target, body: &str) -> Result<Vec<u8>> {
    let entry = format!("ENTRY store(i64* to, i64 word) {{ {body}; }}");
    let plain = crate::kernels::ALL.iter().find(|it| it.value_kinds == [ValueKind::NONE]).unwrap();
    let program = Box::leak(Box::new(Program { entry_points: entry.leak(), ..**plain }));
    let compiler = compiler(vendor);
    let options = compiler.options(&Instance::general(program, ValueKind::NONE), target);
    Ok(compiler.compile(program, target, &options)?.code)
}

/// The executable sections of a 64-bit ELF file.
fn instructions(elf: &[u8]) -> Vec<u8> {
    const EXECUTABLE: usize = 4;
    let word = |at: usize| bytemuck::pod_read_unaligned::<usize>(&elf[at..at + 8]);
    let (headers, count) = (word(40), bytemuck::pod_read_unaligned::<u16>(&elf[60..62]));
    let headers = (0..count.into()).map(|index: usize| headers + 64 * index);
    let executable = headers.filter(|header| word(header + 8) & EXECUTABLE != 0);
    executable.flat_map(|header| &elf[word(header + 24)..][..word(header + 32)]).copied().collect()
}

/// Compares `post` with the compiler's own atomics, on chips whose stores show their scope.
fn check_post(vendor: Vendor, target: &Target, system_scope: &str) -> Result<()> {
    let code = |body| compile(vendor, target, body).map(|elf| instructions(&elf));
    let posted = code("post(to, word)")?;
    assert!(posted == code(system_scope)?, "it is not an atomic store at system scope");
    assert!(posted != code("*to = word")?, "a plain store looks the same");
    assert!(posted != code("publish((u64*)to, word)")?, "the device's scope looks the same");
    Ok(())
}

#[test]
#[ignore = "needs ROCm"]
fn amd_posts_to_the_mailbox_at_system_scope() -> Result<()> {
    let store = "__atomic_store_n(to, word, __ATOMIC_RELAXED)";
    let check = |name: &str| check_post(Vendor::Amd, &Target::amd(name.into()), store);
    check("gfx942").and(check("gfx1201"))
}

#[test]
#[ignore = "needs NVRTC 13"]
fn nvidia_posts_to_the_mailbox_at_system_scope() -> Result<()> {
    let store = "__nv_atomic_store_n(to, word, __NV_ATOMIC_RELAXED, __NV_THREAD_SCOPE_SYSTEM)";
    check_post(Vendor::Nvidia, &Target::nvidia(9, 0), store)
}

#[test]
#[ignore = "needs ROCm"]
fn the_wave_width_is_the_compilers_and_code_of_another_is_refused() -> Result<()> {
    for (name, width) in [("gfx908", 64), ("gfx90a:xnack-", 64), ("gfx1030", 32), ("gfx1201", 32)] {
        let target = Target::amd(name.into());
        assert_eq!(target.wave_width, width);
        compile(Vendor::Amd, &target, "*to = word")?;
    }
    let mistaken = Target { name: "gfx1100".into(), wave_width: 64 };
    let error = compile(Vendor::Amd, &mistaken, "*to = word").unwrap_err().to_string();
    assert!(error.contains("waves of 32 lanes, but the kernels need 64"), "{error}");
    Ok(())
}
