//! Filling polygons, and moving sets of pixels by a map. A pixel is inside when its centre is.

use super::outline;
use super::span::{Span, shift, union};
use super::{Affine, Size};

/// The first pixel, of `side`, whose centre lies at or after `edge`.
pub(crate) fn first_centre_from(edge: f64, side: u32) -> u32 {
    // `ceil` is a library call on baseline x86.
    let below = (edge - 0.5) as u32;
    below
        .saturating_add(u32::from(f64::from(below) < edge - 0.5))
        .min(side)
}

/// The pixels of an image whose centres lie inside the polygon, by the even-odd rule.
pub(crate) fn fill(polygon: &[[f32; 2]], [width, height]: Size) -> Vec<Span> {
    let mut crossings = Vec::with_capacity(polygon.len());
    let corners = polygon
        .iter()
        .map(|corner| corner.map(f64::from))
        .map(|[x, y]| (x, y, first_centre_from(y, height)));
    let mut previous = corners.clone().next_back().unwrap_or_default();
    for corner in corners {
        // Always top to bottom, so that an edge walked both ways cancels exactly.
        let ends = [std::mem::replace(&mut previous, corner), corner];
        let top = usize::from(ends[0].2 > ends[1].2);
        let (x1, y1, first) = ends[top];
        let (x2, y2, end) = ends[1 - top];
        for y in first..end {
            let x = x1 + (f64::from(y) + 0.5 - y1) * (x2 - x1) / (y2 - y1);
            crossings.push(u64::from(y) << 32 | u64::from(first_centre_from(x, width)));
        }
    }
    crossings.sort_unstable();
    let spans = crossings.as_chunks().0.iter().map(|&[left, right]| Span {
        y: (left >> 32) as u32,
        left: left as u32,
        right: right as u32,
    });
    union(spans.filter(|span| span.left < span.right).collect())
}

/// [`fill`] for the polygon under `map`.
pub(crate) fn fill_mapped(polygon: &[[f32; 2]], map: Affine, size: Size) -> Vec<Span> {
    fill(
        &Vec::from_iter(polygon.iter().map(|&corner| map.point(corner))),
        size,
    )
}

/// The pixels of an image whose centres lie in the spans under `map`.
pub(crate) fn mapped(spans: &[Span], map: Affine, size: Size) -> Vec<Span> {
    let [[x_scale, 0.0, x_shift], [0.0, y_scale, y_shift]] = map.0 else {
        return fill_mapped(&outline::of(spans), map, size);
    };
    let whole_shift = [x_shift as i64, y_shift as i64];
    if [x_scale, y_scale] == [1.0; 2] && whole_shift.map(|step| step as f64) == [x_shift, y_shift] {
        return shift(spans, whole_shift, size);
    }
    let range = |from: u32, to: u32, scale: f64, shift: f64, side: u32| {
        let [a, b] =
            [from, to].map(|edge| first_centre_from(f64::from(edge) * scale + shift, side));
        a.min(b)..a.max(b)
    };
    let mut mapped = Vec::with_capacity(spans.len());
    for span in spans {
        let columns = range(span.left, span.right, x_scale, x_shift, size[0]);
        let rows =
            range(span.y, span.y + 1, y_scale, y_shift, size[1]).filter(|_| !columns.is_empty());
        mapped.extend(rows.map(|y| Span {
            y,
            left: columns.start,
            right: columns.end,
        }));
    }
    union(mapped)
}

/// The same pixels with x and y swapped.
#[cfg(feature = "dataset")]
pub(crate) fn transpose(spans: &[Span]) -> Vec<Span> {
    mapped(
        spans,
        Affine([[0.0, 1.0, 0.0], [1.0, 0.0, 0.0]]),
        [u32::MAX; 2],
    )
}
