//! Sets of pixels as horizontal runs. A slice of spans is sorted and free of overlaps.

use serde::{Deserialize, Deserializer, Serialize, Serializer};

use super::{Rect, Size};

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

/// All pixels if there are no more than `count`, or else that many from all over the spans.
pub(crate) fn spread(spans: &[Span], count: u64) -> Vec<[u32; 2]> {
    /// The fractional part of the golden ratio, in 32 bits. A fixed step could fall on one column.
    const GOLDEN: u32 = 0x9e37_79b9;
    let total = area(spans);
    let count = count.min(total);
    let mut picked = Vec::with_capacity(count as usize);
    let mut passed = 0;
    let mut rest = spans;
    for index in 0..count {
        let start = index * total / count;
        let step = (index + 1) * total / count - start;
        let at = start + ((u64::from((index as u32).wrapping_mul(GOLDEN)) * step) >> 32);
        while at - passed >= u64::from(rest[0].right - rest[0].left) {
            passed += u64::from(rest[0].right - rest[0].left);
            rest = &rest[1..];
        }
        picked.push([rest[0].left + (at - passed) as u32, rest[0].y]);
    }
    picked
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
