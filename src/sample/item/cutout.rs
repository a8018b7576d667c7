//! The judgements that go into an item. A plan stores them, and so does not depend on the cutter.

use serde::{Deserialize, Serialize};

use super::cutter::{self, Rejection, Window};
use super::{Neighbour, ShowThrough, neighbours};
use crate::geometry::span::{self, Runs};
use crate::geometry::{Rect, Span};
use crate::kernel::metal;
use crate::pixels::View;
use crate::sample::{Bag, Object, Sample};

/// The ground is read this many pixels outside a shape, past its blurred edge.
const GROUND_DISTANCE: usize = 3;

/// The rank of the ground among those pixels. It is above the median, as clutter only ever darkens.
const GROUND_RANK: f32 = 0.75;

/// An object with a mask is visible if some pixel of it loses more than this fraction of the beam.
const FAINTEST: f32 = 0.05;

/// Where an item lies in its donor, and on what.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub(crate) struct Cutout {
    pub(super) shape: Runs,
    /// For each band, the colour that the item lies on, in the donor's own scale.
    ground: Vec<[f32; 3]>,
    /// What that colour comes to behind metal, where the scanner does not simply multiply.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    ground_behind_metal: Option<[f32; 3]>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub(super) neighbours: Vec<Neighbour>,
}

impl Cutout {
    pub(super) fn find(
        donor: &Sample,
        object: &Object,
        show_through: Option<ShowThrough>,
    ) -> Result<Self, Rejection> {
        let image = donor.image.view();
        let shape = match &object.mask {
            _ if object.crowd => return Err(Rejection::Crowd),
            Some(mask) => mask.spans(image.size()).into_owned(),
            None => in_box(image, object, cutter::cut)?,
        };
        let bands = 0..image.format().bands();
        let ground: Vec<[f32; 3]> = bands.map(|band| ground(image, &shape, band)).collect();
        let behind_metal =
            |weights: ShowThrough| weights.behind_metal(ground[0], Bag::air_of(image));
        let covered = span::grow(&shape, image.size());
        // A neighbour's whole box counts: the densest thing in it is often this item itself.
        let find = |_: &Object| None;
        let cutout = Self {
            neighbours: neighbours(donor, object, &covered, find),
            ground_behind_metal: show_through.map(behind_metal),
            shape: Runs(shape),
            ground,
        };
        check_visible(&cutout.shape.0, |x, y| cutout.transmission(image, 0, x, y))?;
        Ok(cutout)
    }

    /// Whether it was cut for a scanner that does not simply multiply.
    pub fn is_weighted(&self) -> bool {
        self.ground_behind_metal.is_some()
    }

    /// For each band, a function that gives a pixel's transmission. `None` if the image has other
    /// bands.
    pub(super) fn bands<'a>(
        &'a self,
        image: View<'a>,
    ) -> Option<impl Iterator<Item = impl Fn(u32, u32) -> Option<[f32; 3]> + 'a>> {
        let bands = 0..self.ground.len();
        let band = move |band| move |x, y| self.transmission(image, band, x, y);
        (bands.len() == image.format().bands()).then(|| bands.map(band))
    }

    /// A pixel with the ground divided out, unless it lies outside the image.
    fn transmission(&self, image: View<'_>, band: usize, x: u32, y: u32) -> Option<[f32; 3]> {
        let pixel = image.band(x, y, band)?;
        let ground = self.ground[band];
        let divide = |lane: usize, ground: f32| {
            if pixel[lane] < ground {
                (pixel[lane] / ground).max(0.0)
            } else {
                1.0
            }
        };
        let behind_metal = self.ground_behind_metal.unwrap_or(ground);
        let metal = metal(divide(0, ground[0]));
        Some([0, 1, 2].map(|lane| {
            divide(
                lane,
                ground[lane] + metal * (behind_metal[lane] - ground[lane]),
            )
        }))
    }
}

/// Refuses a shape in which nothing shows.
pub(super) fn check_visible(
    shape: &[Span],
    transmission: impl Fn(u32, u32) -> Option<[f32; 3]>,
) -> Result<(), Rejection> {
    span::bounds(shape).ok_or(Rejection::TooSmall)?;
    let shows = |[x, y]: [u32; 2]| {
        let passed = transmission(x, y).unwrap_or([1.0; 3]);
        1.0 - passed.iter().sum::<f32>() / 3.0 > FAINTEST
    };
    span::pixels(shape)
        .any(shows)
        .then_some(())
        .ok_or(Rejection::TooFaint)
}

/// The pixels that `cut` finds in an object's box.
fn in_box(
    image: View<'_>,
    object: &Object,
    cut: fn(&Window) -> Result<Vec<bool>, Rejection>,
) -> Result<Vec<Span>, Rejection> {
    let boxed = object
        .bbox
        .pixels(image.size())
        .ok_or(Rejection::TooSmall)?;
    in_window(image, boxed, cutter::margin(boxed.size()), cut)
}

/// The pixels that `cut` finds in a rectangle and its margin.
pub(super) fn in_window(
    image: View<'_>,
    boxed: Rect,
    margin: u32,
    cut: fn(&Window) -> Result<Vec<bool>, Rejection>,
) -> Result<Vec<Span>, Rejection> {
    let size = boxed.size().map(|side| side + 2 * margin);
    let whole = Vec::from_iter(span::of_rect(Rect::whole(size)));
    // The window may pass the image's edge.
    let read = |[x, y]: [u32; 2]| {
        image.rgb(
            (boxed.x + x).wrapping_sub(margin),
            (boxed.y + y).wrapping_sub(margin),
        )
    };
    let label = [margin, margin, boxed.width, boxed.height];
    let found = cut(&Window {
        size,
        pixels: span::pixels(&whole).map(read).collect(),
        label,
    })?;
    let spans = span::select(Rect::whole(size), |x, y| {
        found[y as usize * size[0] as usize + x as usize]
    });
    let to_image = [boxed.x, boxed.y].map(|start| i64::from(start) - i64::from(margin));
    Ok(span::shift(&spans, to_image, image.size()))
}

/// The colour around a shape. One that fills its image leaves only its own brightest values.
fn ground(image: View<'_>, shape: &[Span], band: usize) -> [f32; 3] {
    let grow = |spans: Vec<Span>, _| span::grow(&spans, image.size());
    let near = (1..GROUND_DISTANCE).fold(shape.to_vec(), grow);
    let ring = span::subtract(&span::grow(&near, image.size()), &near);
    let (pixels, rank) = if ring.is_empty() {
        (&near, 1.0)
    } else {
        (&ring, GROUND_RANK)
    };
    let colours: Vec<[f32; 3]> = span::pixels(pixels)
        .filter_map(|[x, y]| image.band(x, y, band))
        .collect();
    [0, 1, 2].map(|lane| {
        let values = colours.iter().map(|colour| colour[lane]);
        let mut values: Vec<f32> = values.filter(|value| value.is_finite()).collect();
        let Some(last) = values.len().checked_sub(1) else {
            return 0.0;
        };
        *values
            .select_nth_unstable_by((last as f32 * rank) as usize, f32::total_cmp)
            .1
    })
}
