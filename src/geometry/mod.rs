//! Boxes, rectangles, masks, and the space between them.

mod affine;
mod bbox;
pub(crate) mod bits;
mod free_space;
mod mask;
pub(crate) mod outline;
pub(crate) mod parts;
pub(crate) mod raster;
mod rect;
pub(crate) mod span;

pub(crate) use affine::Affine;
pub use bbox::BBox;
pub(crate) use free_space::FreeSpace;
pub use mask::{Mask, Polygon};
pub use rect::Rect;
pub(crate) use span::Span;

/// A width and a height in pixels.
pub type Size = [u32; 2];

/// The most pixels in an image that this crate decodes or creates: 16,384 × 16,384.
pub const MAX_PIXELS: u64 = 1 << 28;

/// The longest side of an image that this crate decodes or creates.
pub const MAX_SIDE: u32 = 65_535;

/// Refuses a size that is empty or past the limits, before anything is allocated for it.
pub(crate) fn check_size([width, height]: Size) -> Result<(), String> {
    if width == 0 || height == 0 {
        Err(format!("{width}×{height} has no pixels"))
    } else if width.max(height) > MAX_SIDE || u64::from(width) * u64::from(height) > MAX_PIXELS {
        Err(format!(
            "{width}×{height} is past the limit of {MAX_PIXELS} pixels and {MAX_SIDE} a side"
        ))
    } else {
        Ok(())
    }
}

/// `size` times `factor`, rounded half up, and at least one pixel a side.
pub(crate) fn scaled(size: Size, factor: f64) -> Size {
    size.map(|side| ((f64::from(side) * factor + 0.5) as u32).max(1))
}

/// The factor that makes `size` as large as fits in `frame`.
pub(crate) fn fit_factor(size: Size, frame: Size) -> f64 {
    let factor = |axis: usize| f64::from(frame[axis]) / f64::from(size[axis]);
    factor(0).min(factor(1))
}
