//! Every kernel compiles for each target, with the options that a card would get, and keeps its
//! variables in registers.

use rayon::prelude::*;
use sprs::CsMat;

use super::compiler;
use crate::runtime::backends::gpu::compiler::Target;
use crate::runtime::backends::gpu::vendor::Vendor;
use crate::runtime::backends::mock::Mock;
use crate::runtime::program::Instance;
use crate::{
    BlockShape, Complex32, Complex64, DeviceCsr, DeviceMatrix, DeviceVector, OptimizedFormat,
    Result, Scalar,
};

fn general_instances() -> impl Iterator<Item = Instance> {
    crate::kernels::ALL.iter().flat_map(|&program| {
        program.value_kinds.iter().map(move |&kind| Instance::general(program, kind))
    })
}

/// What the operations ask a GPU for, on a matrix that is large enough to be specialised for.
fn specialised_instances<T: Scalar>(blocks: &[BlockShape]) -> Result<Vec<Instance>> {
    const SIDE: usize = 768;
    let device = Mock::create().device;
    let offsets = (0..=SIDE).map(|row| row * SIDE).collect();
    let indices = (0..SIDE * SIDE).map(|entry| entry % SIDE).collect();
    let full = CsMat::new(
        (SIDE, SIDE),
        offsets,
        indices,
        (0..SIDE * SIDE).map(|entry| T::from_usize(entry * entry % 1009).unwrap()).collect(),
    );
    let csr = DeviceCsr::upload_to(&device, &full)?;
    let x = DeviceVector::zeros_on(&device, SIDE)?;
    DeviceCsr::upload_to(&device, &CsMat::<T>::eye(SIDE * SIDE))?.transpose()?;
    // Rows of each length that is merged by a thread, and longer ones.
    let narrow = csr.select_cols(&[3, 1, 2])?;
    for lists in [8, 12, 16, 32] {
        let tall = DeviceCsr::vstack(&[&csr.submatrix(.., ..lists)?; 64])?;
        tall.mul_sparse(&narrow.submatrix(..lists, ..)?)?;
    }
    DeviceCsr::hstack(&[&csr, &narrow])?.select_cols(&(0..SIDE).rev().collect::<Vec<_>>())?;
    (&csr + &csr.lower_triangle()?.transpose()?).norm_inf()?;
    DeviceCsr::vstack(&[&csr; 6])?.mul_mat(&DeviceMatrix::zeros_on(&device, (SIDE, 2))?)?;
    let mut hyb = csr.to_hyb(100)?;
    hyb.refresh(&csr)?;
    hyb.to_csr()?;
    csr.to_hyb(5)?.mul_vec(&x)?;
    for (dropped, format) in
        [(1e-5, OptimizedFormat::Gebsr((64, 64).into())), (0.5, OptimizedFormat::ShortCsr)]
    {
        let optimized = csr.prune(dropped)?.optimize()?;
        assert_eq!(optimized.format(), format);
        optimized.mul_vec(&x)?;
    }
    for &block in blocks {
        let gebsr = csr.to_gebsr_with(block)?;
        gebsr.to_csr()?;
        gebsr.mul_vec(&x)?;
        gebsr.mul_mat(&DeviceMatrix::zeros_on(&device, (SIDE, 2))?)?;
    }
    let mut instances = device.0.modules.instances();
    instances.retain(|instance| instance.assumptions.is_some());
    assert!(instances.len() >= 2 * blocks.len(), "the matrix is too small to be specialised for");
    Ok(instances)
}

/// Each kernel's name and spills, from the report on its registers: bytes on NVIDIA, vector
/// registers on AMD. AMD's scalar registers spill into vector ones, and not to memory.
fn spills(vendor: Vendor, report: &str) -> Vec<(&str, u32)> {
    let sections = report.split(vendor.pick("Function Name: ", "Function properties for "));
    let count = |section: &str| match vendor {
        Vendor::Amd => {
            section.split_once("VGPRs Spill:")?.1.split_whitespace().next()?.parse().ok()
        }
        Vendor::Nvidia => {
            section.split_once(" bytes spill stores")?.0.rsplit(' ').next()?.parse().ok()
        }
    };
    let kernels = sections.skip(1);
    kernels.filter_map(|it| Some((it.split_whitespace().next()?, count(it)?))).collect()
}

fn check(vendor: Vendor, name: &str, wave_width: i32) -> Result<()> {
    let (compiler, target) = (compiler(vendor), Target { name: name.into(), wave_width });
    let blocks = [(1, 1).into(), (3, 3).into(), BlockShape::new(2, 2).col_major(), (64, 64).into()];
    let mut instances: Vec<Instance> = general_instances().collect();
    let mut specialised = specialised_instances::<f64>(&blocks)?;
    specialised.extend(specialised_instances::<Complex64>(&[(3, 3).into()])?);
    // Only there do budgets of registers differ by type.
    if vendor == Vendor::Nvidia {
        specialised.extend(specialised_instances::<f32>(&blocks[..3])?);
        specialised.extend(specialised_instances::<f64>(&[(2, 1).into()])?);
        specialised.extend(specialised_instances::<Complex32>(&blocks[..2])?);
        specialised.extend(specialised_instances::<Complex64>(&blocks[..1])?);
    }
    for instance in specialised {
        if !instances.contains(&instance) {
            instances.push(instance);
        }
    }

    let problem = |instance: &Instance| {
        let program = instance.program;
        let mut options = compiler.options(instance, &target);
        let report = vendor.pick("-Rpass-analysis=kernel-resource-usage", "--ptxas-options=-v");
        options.push(report.into());
        let problem = match compiler.compile(program, &target, &options) {
            Err(error) => error.to_string(),
            Ok(compiled) => {
                assert!(compiled.code.starts_with(b"\x7fELF"), "this is not machine code");
                let spills = spills(vendor, &compiled.log);
                if program.kernels.iter().all(|&kernel| spills.contains(&(kernel, 0))) {
                    return None;
                }
                format!("not every kernel is free of spills: {spills:?}")
            }
        };
        Some(format!("{}.hip with {}\n{problem}", program.name, options.join(" ")))
    };
    let problems: Vec<String> = instances.par_iter().filter_map(problem).collect();
    assert!(problems.is_empty(), "{}", problems.join("\n\n"));
    println!("{} instances compile for {name} with {}", instances.len(), compiler.version);
    Ok(())
}

macro_rules! targets {
    ($($test:ident: $vendor:ident $name:literal, wave $width:literal, $needs:literal;)+) => {$(
        #[test]
        #[ignore = $needs]
        fn $test() -> Result<()> {
            check(Vendor::$vendor, $name, $width)
        }
    )+};
}

// The names are whole, as the drivers give them.
targets! {
    gfx90a_compiles_without_spills: Amd "gfx90a:sramecc+:xnack-", wave 64, "needs ROCm";
    gfx942_compiles_without_spills: Amd "gfx942:sramecc+:xnack-", wave 64, "needs ROCm";
    gfx950_compiles_without_spills: Amd "gfx950:sramecc+:xnack-", wave 64, "needs ROCm 7";
    gfx1100_compiles_without_spills: Amd "gfx1100", wave 32, "needs ROCm";
    gfx1201_compiles_without_spills: Amd "gfx1201", wave 32, "needs ROCm";
    sm_75_compiles_without_spills: Nvidia "sm_75", wave 32, "needs NVRTC";
    sm_90_compiles_without_spills: Nvidia "sm_90", wave 32, "needs NVRTC";
}

#[test]
fn spills_are_read_from_both_vendors_reports() {
    let amd = "a.hip:3:1: remark: Function Name: scan [-Rpass-analysis=kernel-resource-usage]
               a.hip:3:1: remark:     SGPRs Spill: 9 [-Rpass-analysis=kernel-resource-usage]
               a.hip:3:1: remark:     VGPRs Spill: 12 [-Rpass-analysis=kernel-resource-usage]";
    let nvidia = "ptxas info    : Function properties for scan
                  ptxas         .     16 bytes stack frame, 12 bytes spill stores, 8 bytes spill loads";
    assert_eq!(spills(Vendor::Amd, amd), [("scan", 12)]);
    assert_eq!(spills(Vendor::Nvidia, nvidia), [("scan", 12)]);
}
