//! The cases of Krylov iterations and of whole solves. Each is for `b = 1`, from `x = 0`.

use super::System;

#[derive(Clone, Copy, PartialEq)]
pub enum Iterating {
    /// One iteration with Jacobi, on the matrix after `optimize()`.
    Cg,
    BiCgStab,
    Gmres,
    /// Setting up and solving, by CG or else BiCGSTAB.
    Whole(Aid),
}

#[derive(Clone, Copy, PartialEq)]
pub enum Aid {
    /// Whatever `Solver` chooses.
    Chosen,
    Jacobi,
    /// IC(0) or else ILU(0).
    Factors,
    Coloured,
}

impl Iterating {
    pub fn on(system: System) -> impl Iterator<Item = Self> {
        let iterations = system
            .is_symmetric()
            .then_some(Self::Cg)
            .into_iter()
            .chain([Self::BiCgStab, Self::Gmres]);
        iterations.chain([Aid::Chosen, Aid::Jacobi, Aid::Factors, Aid::Coloured].map(Self::Whole))
    }

    /// The operation and the variant.
    pub fn id(self) -> (&'static str, Option<&'static str>) {
        match self {
            Self::Cg => ("cg_iteration", None),
            Self::BiCgStab => ("bicgstab_iteration", None),
            Self::Gmres => ("gmres_iteration", None),
            Self::Whole(Aid::Chosen) => ("solve", Some("chosen")),
            Self::Whole(Aid::Jacobi) => ("solve", Some("jacobi")),
            Self::Whole(Aid::Factors) => ("solve", Some("factors")),
            Self::Whole(Aid::Coloured) => ("solve", Some("coloured")),
        }
    }
}
