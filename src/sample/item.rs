//! Cutting an object out of its scan, as the share of radiation that it lets through.

use super::Object;
use super::density::Density;
use crate::geometry::{Polygon, Rect, Size, Span, span};
use crate::pixels::View;

/// The least margin around the box, in which the surroundings are measured and the item fades out.
const MARGIN: u32 = 5;

/// An object without its surroundings.
pub(crate) struct Item {
    pub size: Size,
    /// Per pixel: transmission of red, green and blue, then how much of the pixel is the item's.
    pub pixels: Vec<[f32; 4]>,
    /// The label as it was.
    pub object: Object,
    /// The item's own pixels.
    pub outline: Polygon,
    /// A coarse outline around all that the item covers, however faintly.
    pub reach: Polygon,
}

impl Item {
    /// `None` if the object cannot be told from its surroundings.
    pub fn cut(image: View<'_>, object: &Object) -> Option<Self> {
        let boxed = object.bbox.pixels(image.size()).unwrap_or_default();
        let margin = if object.mask.is_some() {
            MARGIN
        } else {
            MARGIN + (boxed.width + boxed.height) / 16
        };
        let size = boxed.size().map(|side| side + 2 * margin);
        let places = || (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| [x, y]));
        // The window may pass the image's edge.
        let window: Vec<Option<[f32; 3]>> = places()
            .map(|[x, y]| {
                image.rgb(
                    (boxed.x + x).wrapping_sub(margin),
                    (boxed.y + y).wrapping_sub(margin),
                )
            })
            .collect();

        let shift = [boxed.x, boxed.y].map(|start| i64::from(margin) - i64::from(start));
        let labelled = span::shift(&object.spans(image.size()), shift, size);
        let inside = span::bitmap(&labelled, Rect::whole(size));
        let around = surroundings(&window, &inside);
        let clear = |pixel: &Option<[f32; 3]>| {
            pixel.map_or([1.0; 3], |rgb| {
                [0, 1, 2].map(|c| {
                    if rgb[c] < around[c] {
                        (rgb[c] / around[c]).max(0.0)
                    } else {
                        1.0
                    }
                })
            })
        };
        let transmission: Vec<[f32; 3]> = window.iter().map(clear).collect();

        let density = Density::new(&transmission, &inside, size);
        let (shape, body) = match object.mask {
            Some(_) if density.is_visible() => (labelled.clone(), labelled),
            _ => density.isolate()?,
        };
        let (cover, covered) = fade_around(&body, size);
        let pixels =
            places()
                .zip(transmission)
                .zip(cover)
                .map(|((place, [red, green, blue]), cover)| {
                    let [across, down] = [0, 1].map(|axis| {
                        fade_in(place[axis].min(size[axis] - 1 - place[axis]), margin - 1)
                    });
                    [red, green, blue, cover * across * down]
                });
        Some(Self {
            size,
            pixels: pixels.collect(),
            object: object.clone(),
            outline: span::outline(&shape),
            reach: coarse_outline(&covered),
        })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.pixels[..])
    }
}

/// The colour that the item lies on: each channel's upper tercile outside the label, which
/// passes over neighbouring clutter. A label that fills its image leaves only its brightest values.
fn surroundings(window: &[Option<[f32; 3]>], inside: &[u8]) -> [f32; 3] {
    [0, 1, 2].map(|channel| {
        let outside = window
            .iter()
            .zip(inside)
            .filter(|&(_, &inside)| inside == 0);
        let mut values: Vec<f32> = outside
            .filter_map(|(pixel, _)| pixel.map(|rgb| rgb[channel]))
            .collect();
        match values.len() {
            0 => window
                .iter()
                .flatten()
                .map(|rgb| rgb[channel])
                .fold(0.0, f32::max),
            len => *values.select_nth_unstable_by(len * 2 / 3, f32::total_cmp).1,
        }
    })
}

/// From 0 on the window's border to 1 at `width` pixels inside it.
fn fade_in(from_border: u32, width: u32) -> f32 {
    let share = (from_border as f32 / width as f32).min(1.0);
    share * share
}

/// 1 on the shape and next to it, then falling to 0, so that no cut edge shows. Also the pixels
/// that interpolating this can reach.
fn fade_around(shape: &[Span], size: Size) -> (Vec<f32>, Vec<Span>) {
    let mut cover = vec![0.0; Rect::whole(size).area() as usize];
    let mut grown = shape.to_vec();
    for share in [1.0, 0.5, 0.2] {
        grown = span::grow(&grown, size);
        for (cover, inside) in cover
            .iter_mut()
            .zip(span::bitmap(&grown, Rect::whole(size)))
        {
            *cover = f32::max(*cover, share * f32::from(inside));
        }
    }
    (cover, span::grow(&grown, size))
}

/// An outline in steps of four pixels, which is as much quicker to fill.
fn coarse_outline(spans: &[Span]) -> Polygon {
    let blocks = spans.iter().map(|span| Span {
        y: span.y / 4,
        left: span.left / 4,
        right: span.right.div_ceil(4),
    });
    span::outline(&span::union(blocks.collect()))
        .into_iter()
        .map(|corner| corner.map(|value| value * 4.0))
        .collect()
}
