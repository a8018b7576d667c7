//! Weighing flaws, to choose a shape and to say whether it will do.

use std::fmt;

use super::density::Density;
use super::flaws::{Fit, Flaws};
use super::shapes::{Shape, with_edge};
use super::{Window, colour_of, marks};
use crate::geometry::bits::Bits;

// The doubt that one unit of each flaw adds. The weights were set on PIDray's training polygons
// and on model-labelled cuts from SIXray and OPIXray.
/// Where a wire was cut off, the rest of it still crosses the item.
const SEVERED: f32 = 0.3;
/// High, as what leaves the box is seldom the item.
const OVERHANG: f32 = 4.0;
/// The best single sign of clutter that has come along.
const CROWDED: f32 = 1.8;
/// Low, as a loose box may well hold other things.
const LEFT_OVER: f32 = 0.8;
/// An item that has lost an end sits to one side, but so does one in a careless box.
const OFF_CENTRE: f32 = 1.5;
/// Enough to rule out a shape that spans a third of its box.
const SHORT: f32 = 3.5;
/// Low, as scissors and handcuffs wind too.
const WINDING: f32 = 0.2;
/// As much as guns, which have notches of their own, can bear.
const NOTCHED: f32 = 1.7;
/// More than this, and the choice falls on shapes without their trigger guards.
const MIXED: f32 = 2.5;
/// For the square root of the number of marked pixels: a few screws on a blade reach the limit.
const MARKED: f32 = 0.08;

/// Below this length in pixels, real items become hard to tell from any other lump of metal.
const LEGIBLE_LENGTH: f32 = 48.0;
/// Below this mean breadth they are seen edge on, and look like any other stick.
const LEGIBLE_BREADTH: f32 = 6.0;
/// The doubt that a shape of no size would get. It falls to 0 at the legible size.
const SMALL: f32 = 3.0;
/// Below this fraction of either size, not even a flawless shape is of use.
const ILLEGIBLE: f32 = 0.25;
/// A shape with no more pixels to spare than this, on all sides together, is confirmed by its box.
const TIGHT: f32 = 8.0;
/// Nor may they be more than this fraction of the box's width and height, which small boxes need.
const TIGHT_FRACTION: f32 = 0.06;
/// A shape is also confirmed if it leaves less than this fraction of the box's loss unexplained.
const ALONE: f32 = 0.002;
/// How much more doubt a confirmed shape may carry, as little of the item can be missing.
const CONFIRMED: f32 = 2.0;

/// An item may graze the image's edge with so many pixels, and still be whole.
const GRAZE: usize = 5;

/// The most doubt in a colour scan: about nine in ten such items look whole and clean.
const COLOUR_LIMIT: f32 = 1.7;
/// In grey an item's plastic shows, and is ragged. A lower limit would lose whole classes.
const GREY_LIMIT: f32 = 2.4;

/// Why an object makes no item.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Rejection {
    /// Nothing in the box is clearly darker than what lies around it.
    TooFaint,
    /// The item has too few pixels to be recognised.
    TooSmall,
    /// The item goes on past the edge of the image.
    Clipped,
    /// Something as dense touches the item, or lies close to it.
    RunsIntoClutter,
    /// What was found is only a part of what the box holds.
    DoesNotFillBox,
    /// The outline is that of a heap, or of fragments.
    Ragged,
    /// Something of another material lies on the item.
    Overlaid,
    /// A part of another labelled object would come along.
    Entangled,
    /// The label is a crowd region.
    Crowd,
    /// The item is more than 16,380 pixels long.
    TooLarge,
}

impl fmt::Display for Rejection {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(match self {
            Self::TooFaint => "too faint",
            Self::TooSmall => "too small",
            Self::Clipped => "cut off by the image's edge",
            Self::RunsIntoClutter => "runs into clutter",
            Self::DoesNotFillBox => "does not fill its box",
            Self::Ragged => "ragged outline",
            Self::Overlaid => "something lies on it",
            Self::Entangled => "overlaps another labelled object",
            Self::Crowd => "a crowd region",
            Self::TooLarge => "too large",
        })
    }
}

impl std::error::Error for Rejection {}

/// The doubt about a shape, by the reason that it would give for a rejection.
#[derive(Default)]
struct Doubts {
    small: f32,
    clutter: f32,
    unfilled: f32,
    ragged: f32,
    overlaid: f32,
}

impl Doubts {
    fn from_flaws(flaws: &Flaws) -> Self {
        let touching = SEVERED * flaws.severed + OVERHANG * flaws.overhang;
        let misfit = OFF_CENTRE * flaws.off_centre + SHORT * flaws.short;
        Self {
            clutter: touching + CROWDED * flaws.crowded,
            unfilled: misfit + LEFT_OVER * flaws.left_over,
            ragged: WINDING * flaws.winding + NOTCHED * flaws.notched,
            overlaid: MIXED * flaws.mixed,
            ..Self::default()
        }
    }

    fn by_reason(&self) -> [(Rejection, f32); 5] {
        [
            (Rejection::TooSmall, self.small),
            (Rejection::RunsIntoClutter, self.clutter),
            (Rejection::DoesNotFillBox, self.unfilled),
            (Rejection::Ragged, self.ragged),
            (Rejection::Overlaid, self.overlaid),
        ]
    }

    fn total(&self) -> f32 {
        self.by_reason().iter().map(|&(_, doubt)| doubt).sum()
    }

    fn main_reason(&self) -> Rejection {
        let mut reasons = self.by_reason();
        reasons.sort_by(|a, b| b.1.total_cmp(&a.1));
        reasons[0].0
    }
}

/// The shape that raises the least doubt, those doubts, and the loss that it leaves unexplained.
fn weigh(density: &Density, shapes: Vec<Shape>) -> Result<(Bits, Doubts, f32), Rejection> {
    let weighed = shapes.into_iter().filter_map(|shape| {
        let flaws = Flaws::of(&shape, density)?;
        Some((shape.mask, Doubts::from_flaws(&flaws), flaws.left_over))
    });
    let best = weighed.min_by(|a, b| a.1.total().total_cmp(&b.1.total()));
    best.ok_or(Rejection::TooFaint)
}

/// The shape that raises the least doubt, if that is little enough.
pub(super) fn choose(
    window: &Window,
    density: &Density,
    shapes: Vec<Shape>,
) -> Result<Bits, Rejection> {
    let (mask, mut doubts, left_over) = weigh(density, shapes)?;
    let whole = with_edge(&mask, density);
    let unseen = whole.grown(1).without(&density.seen);
    if unseen.area() > GRAZE {
        return Err(Rejection::Clipped);
    }

    // What follows has no say in the choice: size and tightness would reward taking clutter along.
    let fit = Fit::of(&mask, &density.boxed).ok_or(Rejection::TooSmall)?;
    let legibility = legibility(&mask, &fit);
    if legibility < ILLEGIBLE {
        return Err(Rejection::TooSmall);
    }
    doubts.small = SMALL * (1.0 - legibility).max(0.0);
    if density.in_colour {
        let ground = colour_of(window, &density.ring(&mask));
        let marks = marks::count(window, &mask, ground);
        doubts.overlaid += MARKED * (marks as f32).sqrt();
    }
    match doubts.total() <= limit(&fit, left_over, density.in_colour) {
        true => Ok(whole),
        false => Err(doubts.main_reason()),
    }
}

/// 1 or more if the shape is both long and broad enough to be recognised.
fn legibility(mask: &Bits, fit: &Fit) -> f32 {
    let length = fit.size[0].max(fit.size[1]);
    let breadth = mask.area() as f32 / fit.diagonal();
    (length / LEGIBLE_LENGTH).min(breadth / LEGIBLE_BREADTH)
}

/// The most doubt that a shape may carry.
fn limit(fit: &Fit, left_over: f32, in_colour: bool) -> f32 {
    let spare: f32 = fit.gaps.as_flattened().iter().sum();
    let sides: f32 = fit.box_size.iter().sum();
    let is_tight = spare <= TIGHT.min(TIGHT_FRACTION * sides);
    let is_alone = left_over < ALONE;
    let usual = if in_colour { COLOUR_LIMIT } else { GREY_LIMIT };
    match is_tight || is_alone {
        true => usual + CONFIRMED,
        false => usual,
    }
}
