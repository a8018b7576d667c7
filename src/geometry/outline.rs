//! Polygons around sets of pixels.

use super::Polygon;
use super::span::{Span, subtract, union};

/// One polygon along the spans' pixel edges. Bridges of no width join its parts and holes.
pub(crate) fn of(spans: &[Span]) -> Polygon {
    let one_lower: Vec<Span> = spans
        .iter()
        .map(|&span| Span {
            y: span.y + 1,
            ..span
        })
        .collect();
    // Each edge as its start and its end, both `[y, x]`, going clockwise around the pixels.
    let sides = spans.iter().flat_map(|&Span { y, left, right }| {
        [[[y + 1, left], [y, left]], [[y, right], [y + 1, right]]]
    });
    let tops = subtract(spans, &one_lower)
        .into_iter()
        .map(|Span { y, left, right }| [[y, left], [y, right]]);
    let bottoms = subtract(&one_lower, spans)
        .into_iter()
        .map(|Span { y, left, right }| [[y, right], [y, left]]);
    let mut edges: Vec<_> = sides
        .chain(tops)
        .chain(bottoms)
        .map(|[start, end]| (start, Some(end)))
        .collect();
    edges.sort_unstable();

    let mut outline: Vec<[u32; 2]> = Vec::new();
    for first in 0..edges.len() {
        let (start, Some(_)) = edges[first] else {
            continue;
        };
        let mut at = start;
        let begun = outline.len();
        loop {
            let from_here = edges.partition_point(|&(start, _)| start < at);
            let Some(next) = edges[from_here..]
                .iter_mut()
                .take_while(|edge| edge.0 == at)
                .find_map(|edge| edge.1.take())
            else {
                break;
            };
            let straight_on = outline[begun..]
                .last()
                .is_some_and(|last| last[1] == at[1] && at[1] == next[1]);
            outline.extend((!straight_on).then_some(at));
            at = next;
        }
        outline.extend([start, outline[0]]);
    }
    outline.dedup();
    outline.pop();
    outline
        .into_iter()
        .map(|[y, x]| [x as f32, y as f32])
        .collect()
}

/// An outline around the spans in steps of a few pixels, which is as much quicker to fill.
pub(crate) fn coarse(spans: &[Span]) -> Polygon {
    const STEP: u32 = 4;
    let blocks = spans.iter().map(|span| Span {
        y: span.y / STEP,
        left: span.left / STEP,
        right: span.right.div_ceil(STEP),
    });
    let corners = of(&union(blocks.collect())).into_iter();
    corners
        .map(|corner| corner.map(|value| value * STEP as f32))
        .collect()
}

/// The corners of the spans' convex hull, by Andrew's monotone chain.
pub(crate) fn hull(spans: &[Span]) -> Polygon {
    let corners = spans.iter().flat_map(|&Span { y, left, right }| {
        [[y, left], [y, right], [y + 1, left], [y + 1, right]]
    });
    let mut corners: Vec<[i64; 2]> = corners.map(|corner| corner.map(i64::from)).collect();
    corners.sort_unstable();
    let mut hull = Vec::new();
    for _ in 0..2 {
        let mut chain: Vec<[i64; 2]> = Vec::new();
        for &next in &corners {
            while let [.., a, b] = chain[..]
                && (b[0] - a[0]) * (next[1] - a[1]) <= (b[1] - a[1]) * (next[0] - a[0])
            {
                chain.pop();
            }
            chain.push(next);
        }
        hull.extend(chain.iter().skip(1).map(|&[y, x]| [x as f32, y as f32]));
        corners.reverse();
    }
    hull
}
