//! An object cut out of its scan, as the fraction of radiation that it lets through.

mod density;
mod window;

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use self::window::Window;
use super::{Object, Sample};
use crate::geometry::span::{self, Runs};
use crate::geometry::{Affine, BBox, Polygon, Size, Span};
use crate::pixels::{PixelFormat, Scan, alpha};

/// Another object that shows in an item by no more than this fraction gets no label.
const SCRAP: f32 = 0.1;

/// One that shows by this fraction or more counts as whole.
const WHOLE: f32 = 0.9;

/// An item of which less than this fraction is its own is really another object.
const OWN: f32 = 1.0 / 3.0;

/// An object without its surroundings.
#[derive(Debug)]
pub(crate) struct Item {
    pub size: Size,
    /// For each band and pixel: three transmissions, then how much of the pixel is the item's.
    pub bands: Vec<Vec<[f32; 4]>>,
    /// The item's own pixels.
    pub outline: Polygon,
    /// A coarse outline around all that the item covers, however faintly.
    pub reach: Polygon,
    /// The object itself, then any others that show in it.
    pub parts: Vec<Part>,
    pub company: Company,
    pub cutout: Arc<Cutout>,
}

/// One object within an item.
#[derive(Debug)]
pub(crate) struct Part {
    /// `None` for a scrap that is too small to label.
    pub label: Option<Object>,
    pub outline: Polygon,
}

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

/// All judgements that go into an item, in the donor's pixels.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cutout {
    /// The object's pixels.
    shape: Runs,
    /// Those, and all that is painted with them.
    body: Runs,
    /// The index and the pixels of each other object that is near.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    neighbours: Vec<(usize, Runs)>,
}

impl Item {
    /// Cuts an object out for scans of this format. `None` if it cannot be told from its
    /// surroundings.
    pub fn cut(donor: &Sample, object: &Object, format: PixelFormat) -> Option<Self> {
        Self::cut_from(&opaque(donor, format), donor, object)
    }

    /// The item of a projection whose plan has no outline. Such plans promise their pixels, so this
    /// must not change.
    pub fn version_1(donor: &Sample, object: &Object, format: PixelFormat) -> Option<Self> {
        Self::cut_from(&with_channels_of(&donor.image, format), donor, object)
    }

    /// The item that a plan outlines.
    pub fn outlined(
        donor: &Sample,
        object: &Object,
        cutout: Arc<Cutout>,
        format: PixelFormat,
    ) -> Option<Self> {
        let window = Window::new(opaque(donor, format).view(), object);
        Self::assemble(&window, donor, object, cutout)
    }

    fn cut_from(image: &Scan, donor: &Sample, object: &Object) -> Option<Self> {
        let window = Window::new(image.view(), object);
        let (shape, body) = window.find(object)?;
        let covered = window.to_donor(&window.cover(&window.to_window(&body)).1);
        let mut neighbours = Vec::new();
        for other in donor
            .objects
            .iter()
            .filter(|other| other.origin != object.origin)
        {
            if !other.bbox.touches(span::bounds(&covered)?, image.size()) {
                continue;
            }
            let labelled = other.spans(image.size());
            if span::intersect(&labelled, &covered).is_empty() {
                continue;
            }
            let find = || Window::new(image.view(), other).find(other);
            let found = other.mask.is_none().then(find).flatten();
            let pixels = found.map_or_else(|| labelled.into_owned(), |(shape, _)| shape);
            neighbours.push((other.origin.in_donor()?, Runs(pixels)));
        }
        let cutout = Cutout {
            shape: Runs(shape),
            body: Runs(body),
            neighbours,
        };
        Self::assemble(&window, donor, object, Arc::new(cutout))
    }

    fn assemble(
        window: &Window,
        donor: &Sample,
        object: &Object,
        cutout: Arc<Cutout>,
    ) -> Option<Self> {
        let shape = window.to_window(&cutout.shape.0);
        span::bounds(&shape)?;
        let (cover, covered) = window.cover(&window.to_window(&cutout.body.0));

        let mut company = Company::Alone;
        let mut others = Vec::new();
        let mut own = shape.clone();
        let mut unshared = shape.clone();
        for (index, Runs(pixels)) in &cutout.neighbours {
            company = company.max(Company::Whole);
            let shown = span::intersect(&window.to_window(pixels), &covered);
            if shown.is_empty() {
                continue;
            }
            let fraction = span::area(&shown) as f32 / span::area(pixels) as f32;
            let neighbour = donor.donated("", *index).ok().filter(|_| fraction > SCRAP);
            if fraction < WHOLE || neighbour.is_none() {
                company = Company::Fragments;
            }
            let mut label = neighbour.cloned();
            label
                .iter_mut()
                .for_each(|label| label.visible.reduce(fraction));
            others.push(Part {
                label,
                outline: span::outline(&shown),
            });

            unshared = span::subtract(&unshared, &shown);
            // A shape that was found in a box may take in another object that merely lies beside it.
            let rest = span::subtract(&own, &shown);
            let apart = span::intersect(&span::grow(&shown, window.size), &rest).is_empty();
            if object.mask.is_none() && apart && !rest.is_empty() {
                own = rest;
            }
        }
        for remains in &donor.image.remains {
            let boxed = remains.pixels(donor.image.size());
            let boxed: Vec<Span> = boxed.into_iter().flat_map(span::of_rect).collect();
            let shown = span::intersect(&window.to_window(&boxed), &covered);
            if !shown.is_empty() {
                company = Company::Fragments;
                others.push(Part {
                    label: None,
                    outline: span::outline(&shown),
                });
            }
        }
        if (span::area(&unshared) as f32) < OWN * span::area(&shape) as f32 {
            company = Company::Fragments;
        }

        let first = Part {
            label: Some(object.clone()),
            outline: span::outline(&own),
        };
        Some(Self {
            size: window.size,
            bands: window.bands(&cover),
            outline: span::outline(&shape),
            reach: coarse_outline(&span::grow(&covered, window.size)),
            parts: [first].into_iter().chain(others).collect(),
            company,
            cutout,
        })
    }

    /// The item's tight box under `map`.
    pub fn bounds(&self, map: Affine) -> BBox {
        let corners = self.outline.iter().map(|&corner| map.point(corner));
        BBox::around(corners).unwrap_or(crate::Rect::default().into())
    }

    pub fn bytes(&self) -> usize {
        self.bands.iter().map(|band| size_of_val(&band[..])).sum()
    }
}

/// The image as a picture, or with as many energies as `format` has.
fn with_channels_of(image: &Scan, format: PixelFormat) -> Scan {
    if image.format().energies() == format.energies() {
        return image.clone();
    }
    image.rescaled(format.with_depth(image.format().depth()), 1.0)
}

/// Like [`with_channels_of`], with transparent pixels as air.
fn opaque(donor: &Sample, format: PixelFormat) -> Scan {
    let mut image = donor.image.clone();
    if !alpha::is_opaque(&image) {
        alpha::fill_transparent(image.canvas(), donor.image.white());
    }
    with_channels_of(&image, format)
}

/// An outline in steps of a few pixels, which is as much quicker to fill.
fn coarse_outline(spans: &[Span]) -> Polygon {
    const STEP: u32 = 4;
    let blocks = spans.iter().map(|span| Span {
        y: span.y / STEP,
        left: span.left / STEP,
        right: span.right.div_ceil(STEP),
    });
    let corners = span::outline(&span::union(blocks.collect())).into_iter();
    corners
        .map(|corner| corner.map(|value| value * STEP as f32))
        .collect()
}
