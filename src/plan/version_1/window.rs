//! The pixels around a label, with their surroundings divided out.

use super::density::Density;
use crate::geometry::{Rect, Size, Span, span};
use crate::pixels::View;
use crate::sample::Object;

/// The least margin around the box, in which the surroundings are measured and the item fades out.
const MARGIN: u32 = 5;

/// Without a mask the margin also shows what runs on outside the box, so it grows by a pixel for
/// this many of the box's width and height.
const SIDES_PER_MARGIN: u32 = 16;

/// The cover of the rings of pixels around an item, so that no cut edge shows.
const FADE: [f32; 3] = [1.0, 0.5, 0.2];

pub(super) struct Window {
    pub size: Size,
    donor_size: Size,
    margin: u32,
    /// From the donor's pixels to the window's.
    pub shift: [i64; 2],
    /// The label's pixels.
    labelled: Vec<Span>,
    /// For each band and pixel, its value as a fraction of the surroundings.
    transmission: Vec<Vec<[f32; 3]>>,
}

impl Window {
    pub fn new(image: View<'_>, object: &Object) -> Self {
        let boxed = object.bbox.pixels(image.size()).unwrap_or_default();
        let margin = match object.mask {
            Some(_) => MARGIN,
            None => MARGIN + (boxed.width + boxed.height) / SIDES_PER_MARGIN,
        };
        let size = boxed.size().map(|side| side + 2 * margin);
        let shift = [boxed.x, boxed.y].map(|start| i64::from(margin) - i64::from(start));
        let labelled = span::shift(&object.spans(image.size()), shift, size);
        let inside = span::bitmap(&labelled, Rect::whole(size));
        let transmission = (0..image.format().bands()).map(|band| {
            // The window may pass the image's edge.
            let read = |[x, y]: [u32; 2]| {
                image.band(
                    (boxed.x + x).wrapping_sub(margin),
                    (boxed.y + y).wrapping_sub(margin),
                    band,
                )
            };
            let pixels: Vec<Option<[f32; 3]>> = places(size).map(read).collect();
            let around = surroundings(&pixels, &inside);
            pixels
                .iter()
                .map(|pixel| pixel.map_or([1.0; 3], |pixel| divide(pixel, around)))
                .collect()
        });
        Self {
            size,
            donor_size: image.size(),
            margin,
            shift,
            labelled,
            transmission: transmission.collect(),
        }
    }

    /// The object's pixels, and those with all that must be painted with it.
    pub fn find(&self, object: &Object) -> Option<(Vec<Span>, Vec<Span>)> {
        let inside = span::bitmap(&self.labelled, Rect::whole(self.size));
        let density = Density::new(&self.transmission[0], &inside, self.size);
        match object.mask {
            Some(_) if density.is_visible() => Some((self.labelled.clone(), self.labelled.clone())),
            _ => density.isolate(),
        }
    }

    pub fn to_donor(&self, spans: &[Span]) -> Vec<Span> {
        span::shift(spans, self.shift.map(|step| -step), self.donor_size)
    }

    /// How much of each pixel belongs to an item with this body, and the pixels of which any does.
    pub fn cover(&self, body: &[Span]) -> (Vec<f32>, Vec<Span>) {
        let whole = Rect::whole(self.size);
        let mut cover = vec![0.0; whole.area() as usize];
        let mut grown = body.to_vec();
        for level in FADE {
            grown = span::grow(&grown, self.size);
            for (cover, inside) in cover.iter_mut().zip(span::bitmap(&grown, whole)) {
                *cover = f32::max(*cover, level * f32::from(inside));
            }
        }
        (cover, grown)
    }

    /// The transmissions with their cover, which falls to 0 at the window's border.
    pub fn bands(&self, cover: &[f32]) -> Vec<Vec<[f32; 4]>> {
        let fade = |at: u32, side: u32| {
            let from_border = at.min(side - 1 - at);
            let fraction = (from_border as f32 / (self.margin - 1) as f32).min(1.0);
            fraction * fraction
        };
        let band = |transmission: &Vec<[f32; 3]>| {
            let pixels = places(self.size).zip(transmission).zip(cover);
            let pixels = pixels.map(|(([x, y], &[red, green, blue]), cover)| {
                [
                    red,
                    green,
                    blue,
                    cover * fade(x, self.size[0]) * fade(y, self.size[1]),
                ]
            });
            pixels.collect()
        };
        self.transmission.iter().map(band).collect()
    }
}

fn places([width, height]: Size) -> impl Iterator<Item = [u32; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

fn divide(pixel: [f32; 3], around: [f32; 3]) -> [f32; 3] {
    [0, 1, 2].map(|lane| {
        if pixel[lane] < around[lane] {
            (pixel[lane] / around[lane]).max(0.0)
        } else {
            1.0
        }
    })
}

/// The colour that the item lies on: each channel's upper tercile outside the label, which
/// passes over neighbouring clutter. A label that fills its image leaves only its brightest values.
fn surroundings(window: &[Option<[f32; 3]>], inside: &[u8]) -> [f32; 3] {
    [0, 1, 2].map(|lane| {
        let outside = window
            .iter()
            .zip(inside)
            .filter(|&(_, &inside)| inside == 0);
        let mut values: Vec<f32> = outside
            .filter_map(|(pixel, _)| Some((*pixel)?[lane]))
            .collect();
        match values.len() {
            0 => window
                .iter()
                .flatten()
                .map(|pixel| pixel[lane])
                .fold(0.0, f32::max),
            len => *values.select_nth_unstable_by(len * 2 / 3, f32::total_cmp).1,
        }
    })
}
