//! The rule for labels: an object that can be seen has a label, and a label has an object that can
//! be seen.
//!
//! Every step changes labels through these few methods. Cuts add up in [`Object::visible`]. Where
//! an object is dropped with a little of it left, that place is kept as *remains*, which no patch
//! takes as its source.

use super::{DropReason, Dropped};
use crate::geometry::{Affine, BBox, Mask, Rect, Size, Span, span};
use crate::sample::{Object, Sample};

/// Coordinates may pass an image's edge by this many pixels through rounding alone.
const ROUNDING: f32 = 0.01;

/// An image's labels.
#[derive(Debug, Default)]
pub(super) struct Labels {
    pub objects: Vec<Object>,
    pub remains: Vec<BBox>,
    /// What the current operation has dropped.
    pub dropped: Vec<Dropped>,
}

impl Labels {
    pub fn new(objects: Vec<Object>, remains: Vec<BBox>) -> Self {
        Self {
            objects,
            remains,
            dropped: Vec::new(),
        }
    }

    /// The labels of a donor that touch `rect`, of the objects that are `wanted`.
    pub fn near(donor: &Sample, rect: Rect, wanted: impl Fn(&Object) -> bool) -> Self {
        let size = donor.image.size();
        let objects = donor
            .objects
            .iter()
            .filter(|object| object.bbox.touches(rect, size) && wanted(object));
        let remains = donor
            .image
            .remains
            .iter()
            .filter(|bbox| bbox.touches(rect, size));
        Self::new(objects.cloned().collect(), remains.copied().collect())
    }

    /// Takes in the labels of something that is put over the image.
    pub fn append(&mut self, mut other: Self) {
        self.objects.append(&mut other.objects);
        self.remains.append(&mut other.remains);
        self.dropped.append(&mut other.dropped);
    }

    /// Moves everything by a map that keeps all of the image in view.
    pub fn warp(&mut self, map: Affine, to: Size) {
        self.remains
            .iter_mut()
            .for_each(|bbox| *bbox = map.bbox(*bbox));
        let mut scraps = Vec::new();
        self.cut_each(0.0, DropReason::Shrunk, |object| {
            object.warp(map, to);
            // A whole object is still there, however thin. A scrap may fall between two pixels.
            let is_scrap = object.visible.fraction() < 1.0;
            let is_lost = is_scrap && object.shape().is_some_and(Mask::is_empty);
            scraps.extend(is_lost.then_some(object.bbox));
            is_lost.then_some(0.0)
        });
        // Interpolation leaves a trace of them.
        self.remains.append(&mut scraps);
    }

    /// Moves everything by whole pixels into an image of the size `to`, and cuts off what then lies
    /// outside.
    pub fn shift(&mut self, shift: [i64; 2], from: Size, to: Size, min_visible: f32) {
        let map = Affine::translate(shift[0] as f64, shift[1] as f64);
        self.remains.retain_mut(|bbox| {
            let inside = map.bbox(*bbox).clipped(to);
            inside.inspect(|inside| *bbox = *inside).is_some()
        });
        self.cut_each(min_visible, DropReason::Cropped, |object| {
            let moved = map.bbox(object.bbox);
            let (Some(shown), Some(clipped)) = (object.bbox.clipped(from), moved.clipped(to))
            else {
                return Some(0.0);
            };
            if clipped == moved {
                object.warp(map, to);
                return None;
            }
            let pixels = object.shape().map(|shape| shape.spans(from));
            if let Some(before) = pixels.filter(|pixels| !pixels.is_empty()) {
                let after = span::shift(&before, shift, to);
                let kept = fraction(&after, &before);
                let tight = span::bounds(&after).map_or(clipped, BBox::from);
                object.reshape(tight, Some(Mask::from_spans(after)));
                return Some(kept);
            }
            let shape = object.shape().map(|shape| shape.mapped(map, to));
            object.reshape(clipped, shape);
            (shown.area() > 0.0).then(|| clipped.area() / shown.area())
        });
    }

    /// Whether a box passes the edge of an image of this size.
    pub fn stick_out(&self, size: Size) -> bool {
        self.objects
            .iter()
            .any(|object| sticks_out(object.bbox, size))
    }

    /// Cuts off what passes the image's edge, before a step brings that place into view.
    pub fn trim(&mut self, size: Size) {
        if self.stick_out(size) {
            self.shift([0, 0], size, size, 0.0);
        }
        self.trim_masks(size);
    }

    pub fn trim_masks(&mut self, size: Size) {
        for mask in self
            .objects
            .iter_mut()
            .filter_map(|object| object.mask.as_mut())
        {
            // Pixels come from a bitmap of the image, so only polygons pass its edge.
            let bounds = mask.polygons().and_then(|_| mask.bounds());
            if bounds.is_some_and(|bounds| sticks_out(bounds, size)) {
                *mask = Mask::from_spans(mask.spans(size).into_owned());
            }
        }
    }

    /// Cuts `holes` out of the objects. Covered objects get tight new boxes; erased ones keep
    /// theirs.
    pub fn cover(&mut self, holes: &[Span], size: Size, min_visible: f32, reason: DropReason) {
        let Some(reach) = span::bounds(holes) else {
            return;
        };
        self.cut_each(min_visible, reason, |object| {
            object.bbox.pixels(size)?.intersection(reach)?;
            let tighten = reason != DropReason::Erased;
            let rest = |pixels: &[Span]| {
                span::overlap(pixels, holes).then(|| span::subtract(pixels, holes))
            };
            cut_pixels(object, size, tighten, rest)
        });
    }

    /// [`cover`](Self::cover) for rectangles.
    pub fn cover_rects(
        &mut self,
        rects: &[Rect],
        size: Size,
        min_visible: f32,
        reason: DropReason,
    ) {
        // Only rows and columns near an object matter, and listing the others takes time.
        let boxes = self.objects.iter().map(|object| object.bbox.xyxy());
        let corners = boxes.flat_map(|[x1, y1, x2, y2]| [[x1, y1], [x2, y2]]);
        let Some(near) = BBox::around(corners).and_then(|all| all.pixels(size)) else {
            return;
        };
        let parts = rects.iter().filter_map(|rect| rect.intersection(near));
        let holes = span::union(parts.flat_map(span::of_rect).collect());
        self.cover(&holes, size, min_visible, reason);
    }

    /// Keeps only what lies in `region`.
    pub fn keep_within(&mut self, region: &[Span], size: Size, min_visible: f32) {
        self.cut_each(min_visible, DropReason::Cropped, |object| {
            cut_pixels(object, size, true, |pixels| {
                Some(span::intersect(pixels, region)).filter(|part| part != pixels)
            })
        });
    }

    /// Drops one object, whose pixels stay.
    pub fn remove(&mut self, index: usize) {
        let object = self.objects.remove(index);
        self.remains.push(object.bbox);
        self.dropped
            .push(Dropped::new(&object, object.bbox, DropReason::Removed));
    }

    /// Drops the objects that `cut` leaves no more than `min_visible` of, earlier cuts counted in.
    /// `cut` returns the fraction that it keeps of an object, or `None` if it cuts nothing off.
    pub fn cut_each(
        &mut self,
        min_visible: f32,
        reason: DropReason,
        mut cut: impl FnMut(&mut Object) -> Option<f32>,
    ) {
        self.objects.retain_mut(|object| {
            let before = object.bbox;
            let Some(kept) = cut(object).filter(|&kept| kept < 1.0) else {
                return true;
            };
            object.visible.reduce(kept);
            if object.visible.fraction() > min_visible {
                return true;
            }
            self.remains.extend((kept > 0.0).then_some(object.bbox));
            self.dropped.push(Dropped::new(object, before, reason));
            false
        });
    }
}

/// Replaces an object's pixels with a part of them, if `part` gives one, and returns the fraction
/// that this keeps.
fn cut_pixels(
    object: &mut Object,
    size: Size,
    tighten: bool,
    part: impl Fn(&[Span]) -> Option<Vec<Span>>,
) -> Option<f32> {
    let before = object.visible_spans(size);
    let after = part(&before)?;
    let kept = fraction(&after, &before);
    let tight = tighten.then(|| span::bounds(&after)).flatten();
    let tight = tight.filter(|&tight| Some(tight) != span::bounds(&before));
    object.reshape(
        tight.map_or(object.bbox, BBox::from),
        Some(Mask::from_spans(after)),
    );
    Some(kept)
}

fn fraction(part: &[Span], whole: &[Span]) -> f32 {
    (span::area(part) as f64 / span::area(whole).max(1) as f64) as f32
}

pub(super) fn sticks_out(bbox: BBox, [width, height]: Size) -> bool {
    let [x1, y1, x2, y2] = bbox.xyxy();
    let overhang = [-x1, -y1, x2 - width as f32, y2 - height as f32];
    overhang.iter().any(|&pixels| pixels > ROUNDING) || bbox.clipped([width, height]).is_none()
}
