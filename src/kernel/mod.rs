//! The pixel loops. Each has one source, compiled for every SIMD level and chosen at run time.
//!
//! Everything between a `dispatch!` and its vector operations must be `#[inline(always)]`, or it
//! is silently compiled without the level's instructions.

mod arithmetic;
mod blend;
mod gather;
mod level;
mod mirror;
mod prefetch;
mod project;
mod remap;
mod row_order;
mod scalar;
mod texel;
mod turn;
mod vector;

pub use blend::Blend;
pub(crate) use blend::{Mix, copy, copy_spans};
pub use level::SimdLevel;
pub(crate) use level::level;
#[cfg(feature = "loader")]
pub(crate) use prefetch::prefetch;
pub(crate) use project::{Fusion, MAX_ITEM_SIDE, Texture, project};
pub(crate) use remap::{Remap, Sink};
pub(crate) use row_order::RowOrder;
pub(crate) use texel::{Texel, metal};
pub(crate) use turn::quarter_turn;
