//! An item alone on the belt needs no box, and keeps its faint parts.

use super::bits::Bits;
use super::density::{MEDIAN, quantile, smooth};
use super::parts::Parts;
use super::{Rejection, Window};

/// A pixel is the item's if some channel loses more than this fraction of the belt's value.
const FAINTEST: f32 = 0.1;
/// A part is dust if the largest is more than this many times its size.
const DUST_RATIO: usize = 50;
/// The item is cut off if it takes more than one pixel in this many of the image's border.
const BORDER_RATIO: usize = 20;
/// An item has at least this many pixels.
const LEAST_AREA: usize = 16;

/// Whether each pixel of a whole scan is the item's.
pub fn cut_alone(scan: &Window) -> Result<Vec<bool>, Rejection> {
    let size = scan.size.map(|side| side as usize);
    let all = Bits::empty(size).inverse();
    let inner = |at: usize| {
        (1..size[0] - 1).contains(&(at % size[0])) && (1..size[1] - 1).contains(&(at / size[0]))
    };
    let border = Bits::select(size, &Vec::from_iter(all.pixels().map(inner)), |&inner| {
        !inner
    });
    let colour = |at: usize| scan.pixels[at].unwrap_or_default();
    let belt =
        [0, 1, 2].map(|channel| quantile(&border, |at| colour(at)[channel], MEDIAN).unwrap_or(0.0));

    let loss = |at: usize| {
        (0..3)
            .map(|channel| 1.0 - colour(at)[channel] / belt[channel])
            .fold(0.0, f32::max)
    };
    let losses = Vec::from_iter(all.pixels().map(loss));
    // Smoothing removes noise, and the plain loss keeps the edge where it is.
    let shows = |losses: &[f32]| Bits::select(size, losses, |&loss| loss > FAINTEST);
    let dense = shows(&losses).and(&shows(&smooth(&losses, size[0])));
    let parts = Parts::of(&dense);
    let shape = dense.without(&parts.up_to(parts.largest().area() / DUST_RATIO));
    match shape.area() {
        0 => Err(Rejection::TooFaint),
        area if area < LEAST_AREA => Err(Rejection::TooSmall),
        _ if BORDER_RATIO * shape.and(&border).area() > border.area() => Err(Rejection::Clipped),
        _ => Ok(shape.to_bools()),
    }
}
