//! The integration tests, as one program so that it is linked once.

mod bank;
mod baselines;
mod blend;
mod common;
#[cfg(feature = "dataset")]
mod dataset;
mod errors;
#[cfg(feature = "eval")]
mod eval;
mod extending;
mod geometry;
mod labels;
#[cfg(feature = "loader")]
mod loader;
mod physics;
mod projection;
#[cfg(feature = "dataset")]
mod released;
mod reproducibility;
mod sampling;
mod scans;
