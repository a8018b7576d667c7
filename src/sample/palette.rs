//! Whether a scan shows materials as colours. Grey scans are often stored as RGB.

use super::bag::{DENSE, centre};
use crate::pixels::View;

/// Channels that differ by more than this fraction of white make a colour.
const TINT: f32 = 0.08;

/// In a grey scan they differ by less than this fraction, also after lossy compression.
const NEUTRAL: f32 = 0.02;

/// Every other cell of the bag's grid will do. They are taken from the middle on, where the bag is.
const CELLS: [usize; 12] = [11, 13, 9, 15, 7, 17, 5, 19, 3, 21, 1, 23];

/// So many probes must agree. One or two could be a logo, or a box that someone has drawn.
const WITNESSES: usize = 3;

/// How a scan shows materials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Palette {
    Colour,
    Grey,
    /// The scan shows too little to tell.
    #[default]
    Unknown,
}

impl Palette {
    pub fn of(image: View<'_>) -> Self {
        if is_in_colour(image) {
            return Self::Colour;
        }
        let brightest = probes(image).flatten().fold(0.0, f32::max);
        let is_neutral = |rgb| chroma(rgb) <= NEUTRAL * brightest;
        let mut loaded = probes(image).filter(|rgb| rgb[0] < DENSE * brightest);
        if probes(image).all(is_neutral) && loaded.nth(WITNESSES - 1).is_some() {
            Self::Grey
        } else {
            Self::Unknown
        }
    }

    /// Whether one is grey and the other in colour.
    pub fn clashes(self, other: Self) -> bool {
        self != other && self != Self::Unknown && other != Self::Unknown
    }
}

pub(crate) fn is_in_colour(image: View<'_>) -> bool {
    // In the darkest pixels, noise alone makes the channels differ.
    let white = |[red, green, blue]: [f32; 3]| 2.0 * red.max(green).max(blue);
    let mut tinted = probes(image).filter(|&rgb| is_tinted(rgb, white(rgb)));
    image.format().colors() == 3 && tinted.nth(WITNESSES - 1).is_some()
}

/// Whether a pixel has a colour, where `white` is the brightest that it could be.
pub(crate) fn is_tinted(rgb: [f32; 3], white: f32) -> bool {
    chroma(rgb) > TINT * white
}

fn chroma([red, green, blue]: [f32; 3]) -> f32 {
    red.max(green).max(blue) - red.min(green).min(blue)
}

fn probes(image: View<'_>) -> impl Iterator<Item = [f32; 3]> {
    let [width, height] = image.size();
    let cells = CELLS.iter().flat_map(|&y| CELLS.map(|x| [x, y]));
    cells.filter_map(move |[x, y]| image.rgb(centre(x, width), centre(y, height)))
}
