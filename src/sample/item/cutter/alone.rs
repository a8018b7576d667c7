//! An item alone on the belt needs no box, and keeps its faint parts.

use super::density::{MEDIAN, quantile, smooth};
use super::{RED, Rejection, Window};
use crate::geometry::bits::Bits;
use crate::geometry::parts::Parts;
use crate::geometry::{Rect, span};
use crate::pixels::View;
use crate::sample::palette::is_tinted;

/// A pixel is the item's if some channel loses more than this fraction of the belt's value.
const FAINTEST: f32 = 0.1;
/// A part is dust if the largest is more than this many times its size.
const DUST_RATIO: usize = 50;
/// The item is cut off if it takes more than one pixel in this many of the image's border.
const BORDER_RATIO: usize = 20;
/// An item has at least this many pixels.
const LEAST_AREA: usize = 16;

/// A grey belt has at least this fraction of the brightness of a white frame around it.
const DARKEST_BELT: f32 = 0.6;
/// Darker than this fraction of the frame, a pixel is no part of it.
const FRAME: f32 = 0.96;

/// The scan without any white frame or padding around a grey belt.
pub fn unframed(scan: View<'_>) -> Rect {
    let whole = Rect::whole(scan.size());
    let colour = |x, y| scan.rgb(x, y).unwrap_or_default();
    let level = |x, y| colour(x, y).into_iter().fold(f32::INFINITY, f32::min);
    let last = scan.size().map(|side| side.saturating_sub(1));
    let frame = level(0, 0).max(level(last[0], last[1]));
    let inside = span::select(whole, |x, y| level(x, y) < FRAME * frame);
    let Some(bounds) = span::bounds(&inside) else {
        return whole;
    };

    // No item is a pale grey rectangle that lies square to the scan.
    let rows = Vec::from_iter(span::of_rect(bounds));
    let is_rim = |&[x, y]: &[u32; 2]| {
        x == bounds.x || y == bounds.y || x + 1 == bounds.right() || y + 1 == bounds.bottom()
    };
    let rim = Vec::from_iter(span::pixels(&rows).filter(is_rim));
    let is_belt = |&&[x, y]: &&[u32; 2]| {
        (DARKEST_BELT * frame..FRAME * frame).contains(&level(x, y))
            && !is_tinted(colour(x, y), frame)
    };
    let other = rim.len() - rim.iter().filter(is_belt).count();
    if BORDER_RATIO * other <= rim.len() {
        bounds
    } else {
        whole
    }
}

/// Whether each pixel of a whole scan is the item's.
pub fn cut_alone(scan: &Window) -> Result<Vec<bool>, Rejection> {
    if scan.pixels.len() < LEAST_AREA {
        return Err(Rejection::TooSmall);
    }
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
        // The border was taken for the belt, but something brighter lies within it.
        0 if all
            .pixels()
            .any(|at| colour(at)[RED] * DARKEST_BELT > belt[RED]) =>
        {
            Err(Rejection::Clipped)
        }
        0 => Err(Rejection::TooFaint),
        area if area < LEAST_AREA => Err(Rejection::TooSmall),
        _ if BORDER_RATIO * shape.and(&border).area() > border.area() => Err(Rejection::Clipped),
        _ => Ok(shape.to_bools()),
    }
}
