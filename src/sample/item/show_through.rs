//! How much of a bag's colour a scanner lets show through metal.
//!
//! A pseudo-colour scanner picks a hue from all that a ray meets, so its steel stays bluer over
//! orange than multiplying the two colours would make it. Power fusion answers that with a weight
//! for each channel. Here the weights are measured: across the edges of metal in real scans, the
//! colour just inside is regressed on the colour just outside.

use serde::{Deserialize, Serialize};

use crate::pixels::View;
use crate::sample::{Bag, palette};

/// The two sides of an edge are read this many pixels from it, past its blur.
const SIDE: u32 = 4;

/// Each side must still have its colour, to within [`FLAT`] of air, this many pixels further on.
const BEYOND: u32 = 3;
const FLAT: f32 = 0.12;

/// Edges are looked for at every so many pixels, in x and in y.
const STRIDE: usize = 3;

/// The inside is metal if it passes less than this fraction of the red outside.
const METAL: f32 = 0.4;

/// The outside is not metal itself if its red is above this fraction of air.
const OPEN: f32 = 0.3;

/// No scan counts for more edges than this, so that a bag of screws does not decide alone.
const EDGES_PER_SCAN: usize = 300;

/// With fewer scans or edges, the weights would be noise.
const LEAST_SCANS: usize = 8;
const LEAST_EDGES: usize = 1000;

/// Outside colours must vary at least this much, as a variance, to say anything.
const LEAST_VARIANCE: f64 = 1e-3;

/// A scanner whose weights are all above this simply multiplies.
const MULTIPLIES: f32 = 0.85;

/// The bag's weight behind metal, for red, green and blue. Plain multiplication has 1 for each.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "[f32; 3]")]
pub(crate) struct ShowThrough(pub [f32; 3]);

/// The colours inside and outside an edge of metal, as fractions of air.
pub(crate) struct Edge {
    inside: [f32; 3],
    outside: [f32; 3],
}

impl TryFrom<[f32; 3]> for ShowThrough {
    type Error = String;

    fn try_from(weights: [f32; 3]) -> Result<Self, String> {
        let valid = weights.iter().all(|weight| (0.0..=1.0).contains(weight));
        valid
            .then_some(Self(weights))
            .ok_or_else(|| format!("the weights {weights:?} are outside 0..=1"))
    }
}

impl ShowThrough {
    /// Scans that are enough for a fit.
    pub const SCANS: usize = 24;

    /// From the edges of each of some scans. `None` if they multiply, or there are too few to tell.
    pub fn fit(scans: &[Vec<Edge>]) -> Option<Self> {
        let edges = || scans.iter().flatten();
        let count = edges().count();
        if scans.iter().filter(|edges| !edges.is_empty()).count() < LEAST_SCANS
            || count < LEAST_EDGES
        {
            return None;
        }
        let mean = |value: &dyn Fn(&Edge) -> f32| {
            edges().map(|edge| f64::from(value(edge))).sum::<f64>() / count as f64
        };
        let weight = |lane: usize| {
            let outside = mean(&|edge| edge.outside[lane]);
            let inside = mean(&|edge| edge.inside[lane]);
            let variance =
                mean(&|edge| edge.outside[lane] * edge.outside[lane]) - outside * outside;
            let slope = (mean(&|edge| edge.outside[lane] * edge.inside[lane]) - outside * inside)
                / variance;
            let on_air = inside + slope * (1.0 - outside);
            let is_known = variance > LEAST_VARIANCE && on_air > 0.0;
            if is_known {
                (slope / on_air).clamp(0.0, 1.0) as f32
            } else {
                1.0
            }
        };
        // Edges are chosen by their red, so they cannot measure it.
        let weights = [1.0, weight(1), weight(2)];
        weights
            .iter()
            .any(|&weight| weight < MULTIPLIES)
            .then_some(Self(weights))
    }

    /// The edges of metal in a colour scan.
    pub fn edges(image: View<'_>) -> Vec<Edge> {
        let air = Bag::air_of(image);
        let [width, height] = image.size();
        if !air.is_normal() || !palette::is_in_colour(image) {
            return Vec::new();
        }
        let mut edges = Vec::new();
        for y in (0..height).step_by(STRIDE) {
            for x in (0..width).step_by(STRIDE) {
                for [dx, dy] in [[1, 0], [0, 1]] {
                    let at = |steps: u32| {
                        Some(
                            image
                                .rgb(x + steps * dx, y + steps * dy)?
                                .map(|value| value / air),
                        )
                    };
                    edges.extend(edge(at));
                }
            }
        }
        let step = edges.len().div_ceil(EDGES_PER_SCAN).max(1);
        edges.into_iter().step_by(step).collect()
    }

    /// What a colour comes to behind solid metal.
    pub fn behind_metal(self, colour: [f32; 3], air: f32) -> [f32; 3] {
        [0, 1, 2].map(|lane| colour[lane] + (1.0 - self.0[lane]) * (air - colour[lane]).max(0.0))
    }
}

/// The edge on a line of pixels, if there is one in its middle.
fn edge(at: impl Fn(u32) -> Option<[f32; 3]>) -> Option<Edge> {
    let first = at(BEYOND)?;
    let second = at(BEYOND + 2 * SIDE)?;
    let (inside, outside) = if first[0] < second[0] {
        (first, second)
    } else {
        (second, first)
    };
    let is_flat = |side: [f32; 3], beyond: [f32; 3]| {
        (0..3).all(|lane| (side[lane] - beyond[lane]).abs() < FLAT)
    };
    let is_edge = inside[0] < METAL * outside[0]
        && outside[0] > OPEN
        && is_flat(first, at(0)?)
        && is_flat(second, at(2 * (BEYOND + SIDE))?);
    is_edge.then_some(Edge { inside, outside })
}
