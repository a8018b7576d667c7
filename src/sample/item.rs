//! Cutting an object out of its scan, as the share of radiation that it lets through.

use super::Object;
use crate::geometry::{Polygon, Rect, Size, Span, span};
use crate::pixels::View;

/// Pixels around the box, in which the surroundings are measured and the item fades out.
const MARGIN: u32 = 4;

/// An object without its surroundings.
pub(crate) struct Item {
    pub size: Size,
    /// Per pixel: transmission of red, green and blue, then how much of the pixel is the item's.
    pub pixels: Vec<[f32; 4]>,
    /// The label as it was.
    pub object: Object,
    /// The item's own pixels. Empty if it cannot be told from its surroundings.
    pub outline: Polygon,
    /// A coarse outline around all that the item covers, however faintly.
    pub reach: Polygon,
}

impl Item {
    pub fn cut(image: View<'_>, object: &Object) -> Self {
        let [width, height] = image.size();
        let boxed = object.bbox.pixels(image.size()).unwrap_or_default();
        // The window may pass the image's edge, where it holds air. Its own border always does.
        let reach = MARGIN + 1;
        let size = boxed.size().map(|side| side + 2 * reach);
        let shift = [boxed.x, boxed.y].map(|start| i64::from(reach) - i64::from(start));
        let in_image = |x: u32, y: u32| {
            let (x, y) = ((boxed.x + x).wrapping_sub(reach), (boxed.y + y).wrapping_sub(reach));
            image.rgb(x.min(width), y.min(height))
        };
        let window: Vec<Option<[f32; 3]>> =
            (0..size[1]).flat_map(|y| (0..size[0]).map(move |x| in_image(x, y))).collect();

        let labelled = span::shift(&object.spans(image.size()), shift, size);
        let inside = span::bitmap(&labelled, Rect::whole(size));
        let around = surroundings(&window, &inside);
        let clear = |pixel: &Option<[f32; 3]>| {
            pixel.map_or([1.0; 3], |rgb| {
                [0, 1, 2].map(|c| if rgb[c] < around[c] { (rgb[c] / around[c]).max(0.0) } else { 1.0 })
            })
        };
        let transmission: Vec<[f32; 3]> = window.iter().map(clear).collect();

        let loss: Vec<f32> = transmission.iter().map(|rgb| 1.0 - rgb.iter().sum::<f32>() / 3.0).collect();
        let dense = dense_parts(&loss, &inside, size);
        let shape = if object.mask.is_some() && !dense.is_empty() { labelled } else { dense };
        let (cover, covered) = fade_around(&shape, size);
        let pixels = transmission.iter().zip(cover).map(|(rgb, cover)| [rgb[0], rgb[1], rgb[2], cover]).collect();
        Self { size, pixels, object: object.clone(), outline: span::outline(&shape), reach: coarse_outline(&covered) }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&self.pixels[..])
    }
}

/// The colour that the item lies on: each channel's upper tercile outside the label, which
/// passes over neighbouring clutter. A label that fills its image leaves only its brightest values.
fn surroundings(window: &[Option<[f32; 3]>], inside: &[u8]) -> [f32; 3] {
    [0, 1, 2].map(|channel| {
        let outside = window.iter().zip(inside).filter(|&(_, &inside)| inside == 0);
        let mut values: Vec<f32> = outside.filter_map(|(pixel, _)| pixel.map(|rgb| rgb[channel])).collect();
        match values.len() {
            0 => window.iter().flatten().map(|rgb| rgb[channel]).fold(0.0, f32::max),
            len => *values.select_nth_unstable_by(len * 2 / 3, f32::total_cmp).1,
        }
    })
}

/// The pixels of the label that belong to the item: those clearly denser than the rest.
///
/// Clutter that runs on outside the label would show the label's straight edges. So the bar is
/// raised above the density found out there, as long as what is left still spans the label.
fn dense_parts(loss: &[f32], inside: &[u8], size: Size) -> Vec<Span> {
    /// Below this loss a pixel is noise, whatever else is in the box.
    const FAINTEST: f32 = 0.05;
    let lowest = two_means_threshold(loss).max(FAINTEST);
    let all = large_parts(loss, inside, size, lowest);
    let extent = |parts: &[Span]| span::bounds(parts).unwrap_or_default().size();
    let spans_label =
        |parts: &Vec<Span>| extent(parts).iter().zip(extent(&all)).all(|(&kept, full)| 10 * kept >= 7 * full);

    let mut outside: Vec<f32> =
        loss.iter().zip(inside).filter(|&(_, &inside)| inside == 0).map(|(&loss, _)| loss).collect();
    outside.sort_unstable_by(f32::total_cmp);
    let bars = [95, 90, 80]
        .into_iter()
        .filter_map(|percentile| outside.get(outside.len() * percentile / 100))
        .map(|clutter| clutter + FAINTEST);
    bars.filter(|&bar| bar > lowest).map(|bar| large_parts(loss, inside, size, bar)).find(spans_label).unwrap_or(all)
}

/// The connected parts of the label above a loss, without those under a fifth of the largest.
fn large_parts(loss: &[f32], inside: &[u8], size: Size, threshold: f32) -> Vec<Span> {
    let width = size[0] as usize;
    let mut unvisited: Vec<bool> =
        loss.iter().zip(inside).map(|(&loss, &inside)| inside != 0 && loss > threshold).collect();
    let mut parts = Vec::new();
    for seed in 0..unvisited.len() {
        let (mut part, mut next) = (Vec::from_iter(std::mem::take(&mut unvisited[seed]).then_some(seed)), 0);
        while let Some(&at) = part.get(next) {
            let neighbours = [at.wrapping_sub(width), at, at + width]
                .into_iter()
                .flat_map(|at| [at.wrapping_sub(1), at, at.wrapping_add(1)]);
            part.extend(neighbours.filter(|&at| unvisited.get_mut(at).is_some_and(std::mem::take)));
            next += 1;
        }
        parts.extend((!part.is_empty()).then_some(part));
    }
    let largest = parts.iter().map(Vec::len).max().unwrap_or(0);
    let mut kept = vec![false; loss.len()];
    parts.iter().filter(|part| part.len() * 5 >= largest).flatten().for_each(|&at| kept[at] = true);
    span::select(Rect::whole(size), |x, y| kept[y as usize * width + x as usize])
}

/// The value midway between the means of the values below and above it (Ridler and Calvard).
fn two_means_threshold(values: &[f32]) -> f32 {
    (0..8).fold(0.05, |threshold, _| {
        let mut sides = [(0.0f64, 0u32); 2];
        for &value in values {
            let (sum, count) = &mut sides[usize::from(value > threshold)];
            (*sum, *count) = (*sum + f64::from(value), *count + 1);
        }
        sides.iter().map(|&(sum, count)| (sum / f64::from(count.max(1))) as f32).sum::<f32>() / 2.0
    })
}

/// 1 on the shape and next to it, falling to 0 within the margin, so that no cut edge shows.
/// Also the pixels that interpolating this can reach.
fn fade_around(shape: &[Span], size: Size) -> (Vec<f32>, Vec<Span>) {
    let mut cover = vec![0.0; Rect::whole(size).area() as usize];
    let mut grown = shape.to_vec();
    for share in [1.0, 0.5, 0.2] {
        grown = span::grow(&grown, size);
        for (cover, inside) in cover.iter_mut().zip(span::bitmap(&grown, Rect::whole(size))) {
            *cover = f32::max(*cover, share * f32::from(inside));
        }
    }
    (cover, span::grow(&grown, size))
}

/// An outline in steps of four pixels, which is as much quicker to fill.
fn coarse_outline(spans: &[Span]) -> Polygon {
    let blocks = spans.iter().map(|span| Span { y: span.y / 4, left: span.left / 4, right: span.right.div_ceil(4) });
    span::outline(&span::union(blocks.collect())).into_iter().map(|corner| corner.map(|value| value * 4.0)).collect()
}
