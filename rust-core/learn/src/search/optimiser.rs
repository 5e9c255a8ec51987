//! The optimisers and their command-line names.

use std::fmt;
use std::str::FromStr;

/// An optimisation algorithm.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Optimiser {
    /// Modified Smell Bees Optimization: shrinking steps, and the worst bees are replaced.
    Msbo,
    /// Plain Smell Bees Optimization.
    Sbo,
    /// A genetic algorithm.
    Genetic,
    /// Gradient descent with Adam.
    Gradient,
}

impl Optimiser {
    /// Every optimiser.
    pub const ALL: [Self; 4] = [Self::Msbo, Self::Sbo, Self::Genetic, Self::Gradient];
}

impl fmt::Display for Optimiser {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(["msbo", "sbo", "ga", "gradient"][*self as usize])
    }
}

impl FromStr for Optimiser {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let has_name = |optimiser: &Self| optimiser.to_string().eq_ignore_ascii_case(text.trim());
        let found = Self::ALL.into_iter().find(has_name);
        found.ok_or("the optimisers are msbo, sbo, ga and gradient")
    }
}
