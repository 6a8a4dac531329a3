//! The stand-in for rocSPARSE, which cannot run beside cuSPARSE.
//!
//! These are times of rocSPARSE's kernels of October 2024, built for an H200 with their 32-lane
//! launch settings. They were tuned for AMD cards, so this says nothing about rocSPARSE on its own
//! hardware. A share of the floor carries over to a similar card, where a time does not.

use crate::case::Id;

/// The id, then the floor and rocSPARSE's time on the H200 in milliseconds.
#[expect(clippy::approx_constant, reason = "3.14 is a measured time")]
const ON_H200: &[(&str, f64, f64)] = &[
    ("to_gebsr/poisson/2x2", 0.41, 9.61),
    ("to_gebsr/poisson/4x4", 0.60, 4.90),
    ("to_gebsr/poisson/1x8", 0.85, 4.54),
    ("to_gebsr/poisson/3x5", 0.75, 9.71),
    ("to_gebsr/elasticity/3x3", 0.30, 1.76),
    ("to_gebsr/elasticity/6x3", 0.34, 1.86),
    ("to_gebsr/elasticity/4x4", 0.37, 1.74),
    ("to_gebsr/elasticity/8x8", 0.49, 1.68),
    ("to_gebsr/elasticity/16x16", 0.78, 3.64),
    ("to_gebsr/uniform/2x2", 0.37, 7.31),
    ("to_gebsr/uniform/4x2", 0.61, 5.61),
    ("to_gebsr/rmat/2x2", 0.36, 92.57),
    ("to_gebsr/rmat/4x4", 1.03, 89.98),
    ("to_gebsr/weights/4x4", 0.19, 1.75),
    ("to_gebsr/weights/16x16", 0.19, 1.55),
    ("to_gebsr/weights/32x32", 0.19, 1.01),
    ("to_gebsr/weights/64x64", 0.36, 2.21),
    ("to_gebsr/circuit/2x2", 0.30, 1135.83),
    ("to_gebsr/circuit/4x4", 0.78, 904.74),
    ("to_csr/poisson/2x2", 0.57, 3.14),
    ("to_csr/poisson/4x4", 1.08, 1.86),
    ("to_csr/poisson/1x8", 1.64, 7.70),
    ("to_csr/poisson/3x5", 1.43, 3.69),
    ("to_csr/elasticity/3x3", 0.30, 0.54),
    ("to_csr/elasticity/6x3", 0.39, 1.06),
    ("to_csr/elasticity/4x4", 0.48, 1.36),
    ("to_csr/elasticity/8x8", 0.77, 1.09),
    ("to_csr/elasticity/16x16", 1.49, 1.74),
    ("to_csr/uniform/2x2", 0.64, 1.06),
    ("to_csr/uniform/4x2", 1.25, 1.54),
    ("to_csr/rmat/2x2", 0.63, 1.35),
    ("to_csr/rmat/4x4", 2.29, 7.27),
    ("to_csr/weights/4x4", 0.19, 0.59),
    ("to_csr/weights/16x16", 0.19, 0.25),
    ("to_csr/weights/32x32", 0.19, 0.24),
    ("to_csr/weights/64x64", 0.61, 0.74),
    ("to_csr/circuit/2x2", 0.50, 4.56),
    ("to_csr/circuit/4x4", 1.71, 14.83),
    ("compress/poisson/0.1", 0.32, 0.92),
    ("compress/poisson/0.5", 0.25, 0.86),
    ("compress/poisson/0.9", 0.19, 0.79),
    ("compress/elasticity/0.1", 0.34, 0.88),
    ("compress/elasticity/0.5", 0.27, 0.80),
    ("compress/elasticity/0.9", 0.20, 0.71),
    ("compress/uniform/0.1", 0.18, 0.49),
    ("compress/uniform/0.5", 0.14, 0.45),
    ("compress/uniform/0.9", 0.10, 0.41),
    ("compress/rmat/0.1", 0.18, 0.92),
    ("compress/rmat/0.5", 0.14, 0.81),
    ("compress/rmat/0.9", 0.11, 0.77),
    ("compress/weights/0.1", 0.22, 0.51),
    ("compress/weights/0.5", 0.17, 0.46),
    ("compress/weights/0.9", 0.13, 0.42),
    ("compress/circuit/0.1", 0.16, 13.29),
    ("compress/circuit/0.5", 0.13, 13.31),
    ("compress/circuit/0.9", 0.10, 13.24),
    ("to_hyb/poisson", 0.34, 0.52),
    ("to_hyb/elasticity", 0.37, 2.59),
    ("to_hyb/uniform", 0.19, 0.79),
    ("to_hyb/rmat", 0.30, 22.11),
    ("to_hyb/weights", 0.24, 2.13),
    ("to_hyb/circuit", 0.18, 166.80),
    ("from_hyb/poisson", 0.34, 1.61),
    ("from_hyb/elasticity", 0.37, 6.53),
    ("from_hyb/uniform", 0.19, 2.22),
    ("from_hyb/rmat", 0.30, 18.18),
    ("from_hyb/weights", 0.24, 4.34),
    ("from_hyb/circuit", 0.18, 125.43),
];

pub fn share(id: &Id) -> Option<f64> {
    let id = id.to_string();
    let (_, floor, time) = ON_H200.iter().find(|(name, ..)| *name == id)?;
    Some(floor / time)
}
