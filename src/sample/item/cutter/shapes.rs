//! The shapes that an item might have.

use super::density::Density;
use crate::geometry::bits::Bits;
use crate::geometry::parts::Parts;

/// The thresholds tried, as fractions of the peak loss: from a thin can on the belt to steel on a
/// laptop.
const THRESHOLDS: [f32; 9] = [0.12, 0.22, 0.32, 0.42, 0.52, 0.62, 0.72, 0.82, 0.9];
/// How many pixels an item may pass its box by, as labels are not exact.
const SLACK: usize = 2;
/// Half the thickness of what is cut away, in pixels: a wire, then a cable or a frame.
const WIRES: [usize; 2] = [1, 2];
/// A hole that fits so many times into the shape is a light part of it, not a view through it.
const HOLES_PER_SHAPE: usize = 16;

/// A guess at the item.
pub(super) struct Shape {
    pub mask: Bits,
    /// The loss at which it was cut out.
    pub threshold: f32,
    /// All of the window that loses more.
    pub dense: Bits,
}

/// For each threshold, the largest connected thing in the box that is denser.
pub(super) fn propose(density: &Density) -> Vec<Shape> {
    let allowed = density.boxed.grown(SLACK);
    let beyond = allowed.inverse();
    let mut shapes = Vec::new();
    for fraction in THRESHOLDS {
        let threshold = fraction * density.peak;
        let dense = density.above(threshold);
        let largest = Parts::of(&dense.and(&allowed)).largest();
        let leaves_box = largest.grown(1).and(&dense).and(&beyond).area() > 0;
        let mut masks = match leaves_box {
            true => Vec::from(WIRES.map(|wire| without_wires(&dense, &allowed, wire))),
            false => vec![largest],
        };
        masks.dedup();
        for mask in masks {
            let mask = without_holes(&mask);
            let dense = dense.clone();
            shapes.push(Shape {
                mask,
                threshold,
                dense,
            });
        }
    }
    shapes
}

/// A high threshold shaves a shape. This puts its edge back where the loss is halfway to the
/// ground's.
pub(super) fn with_edge(mask: &Bits, density: &Density) -> Bits {
    let Some((ground, contrast)) = density.ground_and_contrast(mask) else {
        return mask.clone();
    };
    let halfway = density.above(ground + contrast / 2.0);
    mask.or(&mask.with_neighbours().and(&halfway))
}

/// The largest thick body, and those of its thin limbs that stay in the box: a trigger guard or a
/// tip does, and a cable does not.
fn without_wires(dense: &Bits, allowed: &Bits, wire: usize) -> Bits {
    let within = dense.and(allowed);
    let thick = Parts::of(&within.opened(wire)).largest();
    // Opening rounds off corners, and one step gives them back.
    let body = thick.grown(1).and(&within);
    let rest = Parts::of(&dense.without(&body));
    let limbs = rest.meeting(&body.grown(1));
    let wires = rest.meeting(&allowed.inverse());
    body.or(&limbs.without(&wires))
}

fn without_holes(mask: &Bits) -> Bits {
    let gaps = Parts::of(&mask.inverse());
    mask.or(&gaps.up_to(mask.area() / HOLES_PER_SHAPE))
}
