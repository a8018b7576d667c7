//! Sets of pixels as horizontal runs. A slice of spans is sorted and free of overlaps.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Affine, Polygon, Rect, Size};

/// The pixels `left..right` of row `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Span {
    pub y: u32,
    pub left: u32,
    pub right: u32,
}

impl Span {
    pub fn rect(self) -> Rect {
        Rect::new(self.left, self.y, self.right - self.left, 1)
    }
}

/// Spans as they are stored: a list of `[y, left, right]`.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Runs(pub Vec<Span>);

impl Serialize for Runs {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.0.iter().map(|span| [span.y, span.left, span.right]))
    }
}

impl<'de> Deserialize<'de> for Runs {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let span = |run @ [y, left, right]: [u32; 3]| {
            let valid = left < right && y < u32::MAX;
            let span = valid.then_some(Span { y, left, right });
            span.ok_or_else(|| serde::de::Error::custom(format!("the run {run:?} has no pixels")))
        };
        let spans = Vec::deserialize(deserializer)?.into_iter().map(span);
        Ok(Self(union(spans.collect::<Result<_, _>>()?)))
    }
}

pub(crate) fn of_rect(rect: Rect) -> impl Iterator<Item = Span> {
    (rect.y..rect.bottom()).map(move |y| Span {
        y,
        left: rect.x,
        right: rect.right(),
    })
}

/// Each pixel as `[x, y]`.
pub(crate) fn pixels(spans: &[Span]) -> impl Iterator<Item = [u32; 2]> {
    spans
        .iter()
        .flat_map(|&span| (span.left..span.right).map(move |x| [x, span.y]))
}

/// The pixels of `rect` at which `inside(x, y)` holds.
pub(crate) fn select(rect: Rect, mut inside: impl FnMut(u32, u32) -> bool) -> Vec<Span> {
    let mut spans = Vec::new();
    for y in rect.y..rect.bottom() {
        let mut start = None;
        for x in rect.x..=rect.right() {
            if x < rect.right() && inside(x, y) {
                start.get_or_insert(x);
            } else if let Some(left) = start.take() {
                spans.push(Span { y, left, right: x });
            }
        }
    }
    spans
}

/// Sorts any spans and joins those that touch.
pub(crate) fn union(mut spans: Vec<Span>) -> Vec<Span> {
    spans.sort();
    spans.dedup_by(|next, kept| {
        let touches = next.y == kept.y && next.left <= kept.right;
        if touches {
            kept.right = kept.right.max(next.right);
        }
        touches
    });
    spans
}

pub(crate) fn subtract(spans: &[Span], mut holes: &[Span]) -> Vec<Span> {
    let mut rest = Vec::with_capacity(spans.len());
    for &(mut span) in spans {
        while let [hole, later @ ..] = holes
            && (hole.y, hole.right) <= (span.y, span.left)
        {
            holes = later;
        }
        for hole in holes {
            if hole.y != span.y || hole.left >= span.right {
                break;
            }
            if hole.left > span.left {
                rest.push(Span {
                    right: hole.left,
                    ..span
                });
            }
            span.left = hole.right;
        }
        if span.left < span.right {
            rest.push(span);
        }
    }
    rest
}

pub(crate) fn intersect(spans: &[Span], other: &[Span]) -> Vec<Span> {
    subtract(spans, &subtract(spans, other))
}

/// Whether any pixel is in both.
pub(crate) fn overlap(mut spans: &[Span], mut others: &[Span]) -> bool {
    while let ([span, later_spans @ ..], [other, later_others @ ..]) = (spans, others) {
        if (span.y, span.right) <= (other.y, other.left) {
            spans = later_spans;
        } else if (other.y, other.right) <= (span.y, span.left) {
            others = later_others;
        } else {
            return true;
        }
    }
    false
}

/// Moves the spans, and keeps what then lies inside an image of this size.
pub(crate) fn shift(spans: &[Span], [dx, dy]: [i64; 2], [width, height]: Size) -> Vec<Span> {
    let column = |x: u32| (i64::from(x) + dx).clamp(0, width.into()) as u32;
    let above = |row: i64| spans.partition_point(|span| i64::from(span.y) + dy < row);
    let rows_inside = spans[above(0)..above(height.into())].iter();
    // Without a filter the length is known, and the loop has no branch.
    let mut moved = Vec::from_iter(rows_inside.map(|span| Span {
        y: (i64::from(span.y) + dy) as u32,
        left: column(span.left),
        right: column(span.right),
    }));
    moved.retain(|span| span.left < span.right);
    moved
}

/// The pixels and their four neighbours, within an image of this size.
pub(crate) fn grow(spans: &[Span], size: Size) -> Vec<Span> {
    union(
        [[0, 0], [1, 0], [-1, 0], [0, 1], [0, -1]]
            .into_iter()
            .flat_map(|step| shift(spans, step, size))
            .collect(),
    )
}

pub(crate) fn area(spans: &[Span]) -> u64 {
    spans
        .iter()
        .map(|span| u64::from(span.right - span.left))
        .sum()
}

pub(crate) fn bounds(spans: &[Span]) -> Option<Rect> {
    let widen =
        |(left, right): (u32, u32), span: &Span| (left.min(span.left), right.max(span.right));
    let (left, right) = spans.iter().fold((u32::MAX, 0), widen);
    Rect::between(left, spans.first()?.y, right, spans.last()?.y + 1)
}

/// One byte per pixel of `rect`, row by row: 1 inside the spans, which must lie in `rect`.
pub(crate) fn bitmap(spans: &[Span], rect: Rect) -> Vec<u8> {
    let mut bitmap = vec![0; rect.area() as usize];
    for span in spans {
        let start =
            (span.y - rect.y) as usize * rect.width as usize + (span.left - rect.x) as usize;
        bitmap[start..][..(span.right - span.left) as usize].fill(1);
    }
    bitmap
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

/// The first pixel, of `side`, whose centre lies at or after `edge`.
fn first_centre_from(edge: f64, side: u32) -> u32 {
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
        return fill_mapped(&outline(spans), map, size);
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

/// One polygon along the spans' pixel edges. Bridges of no width join its parts and holes.
pub(crate) fn outline(spans: &[Span]) -> Polygon {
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
pub(crate) fn coarse_outline(spans: &[Span]) -> Polygon {
    const STEP: u32 = 4;
    let blocks = spans.iter().map(|span| Span {
        y: span.y / STEP,
        left: span.left / STEP,
        right: span.right.div_ceil(STEP),
    });
    let corners = outline(&union(blocks.collect())).into_iter();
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
