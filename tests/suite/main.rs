//! The integration tests, as one program so that it is linked once.

mod air;
mod bank;
mod baselines;
mod blend;
mod common;
#[cfg(feature = "dataset")]
mod dataset;
#[cfg(all(feature = "dataset", feature = "loader"))]
mod disk_cache;
mod errors;
#[cfg(feature = "eval")]
mod eval;
mod extending;
mod geometry;
mod labels;
#[cfg(feature = "loader")]
mod loader;
mod occlusion;
#[cfg(feature = "loader")]
mod order;
mod physics;
mod projection;
#[cfg(feature = "dataset")]
mod released;
mod reproducibility;
mod sampling;
mod scans;
mod tones;
mod warps;
