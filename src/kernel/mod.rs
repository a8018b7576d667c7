//! The pixel loops. Each has one source, compiled for every SIMD level and chosen at run time.
//!
//! Everything between a `dispatch!` and its vector operations must be `#[inline(always)]`, or it
//! is silently compiled without the level's instructions.

mod antialias;
mod arithmetic;
mod bilinear;
mod blend;
mod collage;
mod curve;
mod feather;
mod gain;
mod gather;
mod jitter;
mod lanes;
mod level;
mod mirror;
mod noise;
#[cfg(feature = "loader")]
mod planes;
mod prefetch;
mod project;
mod remap;
mod resample;

mod rows;
mod scalar;
mod shadow;
mod texel;
mod turn;
mod vector;

pub(crate) use antialias::resize_antialiased;
pub use blend::Blend;
pub(crate) use blend::{Mix, copy, copy_spans};
pub(crate) use collage::{Collage, Tile};
pub(crate) use feather::Feather;
pub(crate) use gain::Gain;
pub(crate) use jitter::{Jitter, Recolouring};
pub use level::SimdLevel;
pub(crate) use level::{check_level, level};
pub(crate) use noise::Grain;
#[cfg(feature = "loader")]
pub(crate) use planes::split_planes;
#[cfg(feature = "loader")]
pub(crate) use prefetch::{CACHE_LINE, prefetch};
pub(crate) use project::{Fusion, MAX_ITEM_SIDE, Texture, project};
pub(crate) use remap::{Remap, Sink};

pub(crate) use rows::{MadeRows, StoredRows};
pub(crate) use shadow::shadow;
pub(crate) use texel::{Texel, metal};
pub(crate) use turn::quarter_turn;
#[cfg(feature = "loader")]
pub(crate) use vector::BLOCK;
