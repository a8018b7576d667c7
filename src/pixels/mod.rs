//! Images of any supported pixel type, owned or borrowed.
//!
//! The pixel type is erased here, so each kernel is compiled once, in this crate.

pub(crate) mod alpha;
mod buffer;
mod format;
mod scan;
mod view;
pub(crate) mod white;

pub(crate) use format::luma;
pub use format::{Channel, Color, Depth, PixelFormat};
pub use scan::Scan;
pub use view::{AsCanvas, Canvas, View};
