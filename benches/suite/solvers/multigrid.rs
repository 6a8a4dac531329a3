//! The cases of multigrid with no settings. Each solve is for `b = 1`, from `x = 0`.

#[derive(Clone, Copy, PartialEq)]
pub enum Multilevel {
    SetUp,
    Refresh,
    /// By CG or else BiCGSTAB, on the matrix after `optimize()`.
    Solve,
}

impl Multilevel {
    pub const ALL: [Self; 3] = [Self::SetUp, Self::Refresh, Self::Solve];

    pub fn operation(self) -> &'static str {
        match self {
            Self::SetUp => "multigrid",
            Self::Refresh => "refresh_multigrid",
            Self::Solve => "multigrid_solve",
        }
    }
}
