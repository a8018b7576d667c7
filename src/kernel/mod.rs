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
mod gather;
mod jitter;
mod lanes;
mod level;
mod mirror;
mod noise;
mod prefetch;
mod project;
mod remap;
mod resample;
mod row_order;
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
pub(crate) use jitter::{Jitter, Recolouring};
pub use level::SimdLevel;
pub(crate) use level::{check_level, level};
pub(crate) use noise::Grain;
#[cfg(feature = "loader")]
pub(crate) use prefetch::prefetch;
pub(crate) use project::{Fusion, MAX_ITEM_SIDE, Texture, project};
pub(crate) use remap::{Remap, Sink};
pub(crate) use row_order::RowOrder;
pub(crate) use rows::{MadeRows, StoredRows};
pub(crate) use shadow::shadow;
pub(crate) use texel::{Texel, metal};
pub(crate) use turn::quarter_turn;
