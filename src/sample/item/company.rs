//! The other objects that show in an item. They must get labels too.

use serde::{Deserialize, Serialize};

use crate::geometry::span::{self, Runs};
use crate::geometry::{Polygon, Span, outline};
use crate::sample::{Object, Sample};

/// Another object that shows in an item by no more than this fraction gets no label.
const SCRAP: f32 = 0.1;

/// One that shows by this fraction or more counts as whole.
const WHOLE: f32 = 0.9;

/// An item of which less than this fraction is its own is really another object.
const OWN: f32 = 1.0 / 3.0;

/// What other objects come with an item, from best to worst.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Company {
    /// It touches no other label.
    Alone,
    /// Any that it holds, it holds whole.
    Whole,
    /// It holds a part of one, which no label would do justice to.
    Fragments,
}

/// One object within an item.
#[derive(Debug)]
pub(crate) struct Part {
    /// `None` for a scrap that is too small to label.
    pub label: Option<Object>,
    pub outline: Polygon,
    pub hull: Polygon,
}

/// Another object whose label an item touches.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Neighbour {
    /// Its index in the donor.
    object: usize,
    pixels: Runs,
}

impl Part {
    pub fn new(mut label: Option<Object>, pixels: &[Span]) -> Self {
        // Painting gives it a new mask, so only the fact that it has one is worth copying.
        for mask in label.iter_mut().filter_map(|label| label.mask.as_mut()) {
            *mask = crate::Mask::from_spans(Vec::new());
        }
        Self {
            label,
            outline: outline::of(pixels),
            hull: outline::hull(pixels),
        }
    }

    pub fn shift(&mut self, [dx, dy]: [i64; 2]) {
        for [x, y] in self.outline.iter_mut().chain(&mut self.hull) {
            *x += dx as f32;
            *y += dy as f32;
        }
    }
}

/// The objects, other than `object`, whose labels touch the `covered` pixels. `find` tells the
/// pixels of one that has only a box; where it cannot, all of the box counts.
pub(crate) fn neighbours(
    donor: &Sample,
    object: &Object,
    covered: &[Span],
    find: impl Fn(&Object) -> Option<Vec<Span>>,
) -> Vec<Neighbour> {
    let size = donor.image.size();
    let reach = span::bounds(covered).unwrap_or_default();
    let neighbour = |other: &Object| {
        if other.origin == object.origin || !other.bbox.touches(reach, size) {
            return None;
        }
        let labelled = other.spans(size);
        if !span::overlap(&labelled, covered) {
            return None;
        }
        let found = other.mask.is_none().then(|| find(other)).flatten();
        let pixels = Runs(found.unwrap_or_else(|| labelled.into_owned()));
        Some(Neighbour {
            object: other.origin.in_donor()?,
            pixels,
        })
    };
    donor.objects.iter().filter_map(neighbour).collect()
}

/// The objects in an item, with `object` first, in the donor's pixels.
pub(crate) fn parts(
    donor: &Sample,
    object: &Object,
    shape: &[Span],
    covered: &[Span],
    neighbours: &[Neighbour],
) -> (Vec<Part>, Company) {
    let size = donor.image.size();
    let mut company = if neighbours.is_empty() {
        Company::Alone
    } else {
        Company::Whole
    };
    let mut others = Vec::new();
    let mut own = shape.to_vec();
    let mut unshared = shape.to_vec();
    for neighbour in neighbours {
        let shown = span::intersect(&neighbour.pixels.0, covered);
        if shown.is_empty() {
            continue;
        }
        let fraction = span::area(&shown) as f32 / span::area(&neighbour.pixels.0) as f32;
        let mut label = donor
            .find_donated(neighbour.object)
            .filter(|_| fraction > SCRAP)
            .cloned();
        if fraction < WHOLE || label.is_none() {
            company = Company::Fragments;
        }
        label
            .iter_mut()
            .for_each(|label| label.visible.reduce(fraction));
        others.push(Part::new(label, &shown));

        unshared = span::subtract(&unshared, &shown);
        // A shape that was found in a box may take in another object that merely lies beside it.
        let rest = span::subtract(&own, &shown);
        let apart = !span::overlap(&span::grow(&shown, size), &rest);
        if object.mask.is_none() && apart && !rest.is_empty() {
            own = rest;
        }
    }
    for rect in donor
        .image
        .remains
        .iter()
        .filter_map(|bbox| bbox.pixels(size))
    {
        let shown = span::intersect(&Vec::from_iter(span::of_rect(rect)), covered);
        if !shown.is_empty() {
            company = Company::Fragments;
            others.push(Part::new(None, &shown));
        }
    }
    if (span::area(&unshared) as f32) < OWN * span::area(shape) as f32 {
        company = Company::Fragments;
    }
    let first = Part::new(Some(object.clone()), &own);
    ([first].into_iter().chain(others).collect(), company)
}
