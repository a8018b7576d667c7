//! Sets of pixels as horizontal runs. A slice of spans is sorted and free of overlaps.

use std::collections::BTreeMap;

use super::{Polygon, Rect, Size};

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

pub(crate) fn of_rect(rect: Rect) -> impl Iterator<Item = Span> {
    (rect.y..rect.bottom()).map(move |y| Span { y, left: rect.x, right: rect.right() })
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
        let passed = holes.iter().take_while(|hole| (hole.y, hole.right) <= (span.y, span.left)).count();
        holes = &holes[passed..];
        for hole in holes.iter().take_while(|hole| hole.y == span.y && hole.left < span.right) {
            if hole.left > span.left {
                rest.push(Span { right: hole.left, ..span });
            }
            span.left = hole.right;
        }
        if span.left < span.right {
            rest.push(span);
        }
    }
    rest
}

/// Moves the spans, and keeps what then lies inside an image of this size.
pub(crate) fn shift(spans: &[Span], [dx, dy]: [i64; 2], [width, height]: Size) -> Vec<Span> {
    let column = |x: u32| (i64::from(x) + dx).clamp(0, width.into()) as u32;
    let moved = spans.iter().filter_map(|span| {
        let y = u32::try_from(i64::from(span.y) + dy).ok().filter(|&y| y < height)?;
        Some(Span { y, left: column(span.left), right: column(span.right) })
    });
    moved.filter(|span| span.left < span.right).collect()
}

pub(crate) fn area(spans: &[Span]) -> u64 {
    spans.iter().map(|span| u64::from(span.right - span.left)).sum()
}

pub(crate) fn bounds(spans: &[Span]) -> Option<Rect> {
    let left = spans.iter().map(|span| span.left).min()?;
    let right = spans.iter().map(|span| span.right).max()?;
    Rect::between(left, spans.first()?.y, right, spans.last()?.y + 1)
}

/// One byte per pixel of `rect`, row by row: 1 inside the spans, which must lie in `rect`.
pub(crate) fn bitmap(spans: &[Span], rect: Rect) -> Vec<u8> {
    let mut bitmap = vec![0; rect.area() as usize];
    for span in spans {
        let start = (span.y - rect.y) as usize * rect.width as usize + (span.left - rect.x) as usize;
        bitmap[start..][..(span.right - span.left) as usize].fill(1);
    }
    bitmap
}

/// The same pixels with x and y swapped.
#[cfg(feature = "dataset")]
pub(crate) fn transpose(spans: &[Span]) -> Vec<Span> {
    let rect = bounds(spans).unwrap_or_default();
    let inside = bitmap(spans, rect);
    select(Rect::new(rect.y, rect.x, rect.height, rect.width), |y, x| {
        inside[(y - rect.y) as usize * rect.width as usize + (x - rect.x) as usize] != 0
    })
}

/// The pixels of an image whose centres lie inside the polygon, by the even-odd rule.
pub(crate) fn fill(polygon: &Polygon, [width, height]: Size) -> Vec<Span> {
    let first_centre_from = |edge: f64, side: u32| ((edge - 0.5).ceil() as u32).min(side);
    let mut crossings = Vec::new();
    for (a, b) in polygon.iter().zip(polygon.iter().cycle().skip(1)) {
        // Always top to bottom, so that an edge walked both ways cancels exactly.
        let [[x1, y1], [x2, y2]] = if a[1] < b[1] { [a, b] } else { [b, a] }.map(|point| point.map(f64::from));
        for y in first_centre_from(y1, height)..first_centre_from(y2, height) {
            let x = x1 + (f64::from(y) + 0.5 - y1) * (x2 - x1) / (y2 - y1);
            crossings.push((y, first_centre_from(x, width)));
        }
    }
    crossings.sort_unstable();
    let spans = crossings.as_chunks().0.iter().map(|&[(y, left), (_, right)]| Span { y, left, right });
    spans.filter(|span| span.left < span.right).collect()
}

/// The closed paths along the spans' pixel edges: outer borders and holes alike.
pub(crate) fn borders(spans: &[Span]) -> Vec<Polygon> {
    let one_lower: Vec<Span> = spans.iter().map(|&span| Span { y: span.y + 1, ..span }).collect();
    let mut edges: BTreeMap<[u32; 2], Vec<[u32; 2]>> = BTreeMap::new();
    let mut add = |from, to| edges.entry(from).or_default().push(to);
    for &Span { y, left, right } in spans {
        add([left, y + 1], [left, y]);
        add([right, y], [right, y + 1]);
    }
    subtract(spans, &one_lower).iter().for_each(|top| add([top.left, top.y], [top.right, top.y]));
    subtract(&one_lower, spans).iter().for_each(|end| add([end.right, end.y], [end.left, end.y]));

    let mut paths = Vec::new();
    for mut at in edges.keys().copied().collect::<Vec<_>>() {
        let mut path = Polygon::new();
        while let Some(next) = edges.get_mut(&at).and_then(Vec::pop) {
            let straight_on = path.last().is_some_and(|last| last[0] == at[0] as f32 && at[0] == next[0]);
            if !straight_on {
                path.push(at.map(|value| value as f32));
            }
            at = next;
        }
        if !path.is_empty() {
            paths.push(path);
        }
    }
    paths
}
