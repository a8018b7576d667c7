//! The integration tests, as one program so that it is linked once.

mod baselines;
mod blend;
mod common;
#[cfg(feature = "dataset")]
mod dataset;
mod errors;
#[cfg(feature = "eval")]
mod eval;
mod geometry;
#[cfg(feature = "loader")]
mod loader;
mod physics;
mod reproducibility;
mod sampling;
