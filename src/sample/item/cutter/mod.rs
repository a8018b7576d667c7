//! Cutting an item out of a scan, given only its box.
//!
//! The window is thresholded at several densities, and each gives a shape that the item might
//! have. The shape with the fewest flaws wins, and is used if it has few enough.

#[cfg(feature = "items")]
mod alone;
mod density;
mod flaws;
mod judge;
mod marks;
mod shapes;
#[cfg(test)]
mod tests;

use crate::geometry::bits::Bits;
#[cfg(feature = "items")]
pub use alone::{cut_alone, unframed};
use density::{Density, quantile};
pub use judge::Rejection;

/// Pseudo-colour palettes leave red to metal: organic matter is orange, and hardly shows in it.
const RED: usize = 0;
/// Where organic matter shows best.
const BLUE: usize = 2;
/// The judge looks this many pixels past the box: the slack of a label, then the neighbourhood.
const LEAST_MARGIN: u32 = 8;
/// The margin grows by a pixel for so many of width and height, to keep its fraction of the window.
const SIDES_PER_PIXEL: u32 = 32;
/// A little above the median of the ring around the item, as clutter only ever darkens it.
const SURROUNDINGS: f32 = 0.6;

/// A window of the scan around a box.
#[derive(Clone, Debug)]
pub struct Window {
    /// Width and height.
    pub size: [u32; 2],
    /// Red, green and blue, row by row, in the scan's own scale. `None` lies outside the image.
    pub pixels: Vec<Option<[f32; 3]>>,
    /// The box within the window: x, y, width and height.
    pub label: [u32; 4],
}

/// How many pixels the window should hold on each side of a box of this width and height.
pub fn margin(box_size: [u32; 2]) -> u32 {
    let [width, height] = box_size;
    LEAST_MARGIN + width.saturating_add(height) / SIDES_PER_PIXEL
}

/// Whether each pixel of the window is the item's. The error is the main reason why no shape can be
/// trusted to be the whole item and nothing else.
pub fn cut(window: &Window) -> Result<Vec<bool>, Rejection> {
    let density = density_of(window)?;
    let shape = judge::choose(window, &density, shapes::propose(&density))?;
    Ok(shape.to_bools())
}

fn density_of(window: &Window) -> Result<Density, Rejection> {
    // Blue shows all of the bag as well, so it is only for a box without metal.
    Density::new(window, RED).or_else(|_| Density::new(window, BLUE))
}

fn colour_of(window: &Window, ring: &Bits) -> [f32; 3] {
    std::array::from_fn(|channel| {
        let level = |at: usize| window.pixels[at].map_or(0.0, |rgb| rgb[channel]);
        quantile(ring, level, SURROUNDINGS).unwrap_or(0.0)
    })
}
