//! Labels under a map that may turn and shear them, and may move them out of view.

use super::DropReason;
use super::labels::{Labels, sticks_out};
use crate::geometry::{Affine, BBox, Mask, Polygon, Size, outline, raster, span};
use crate::sample::Object;

/// A whole box, in fractions of itself.
const CORNERS: [[f32; 2]; 4] = [[0.0, 0.0], [1.0, 0.0], [1.0, 1.0], [0.0, 1.0]];

/// Areas before and after are counted on different grids, yet a cut never keeps all.
const MOST_KEPT: f32 = 0.999;

impl Labels {
    /// Moves everything by `map`, with tight new boxes, and cuts off what then lies outside.
    /// `shapes` are those of [`Op::Affine`](super::Op::Affine).
    pub fn resample(
        &mut self,
        map: Affine,
        from: Size,
        to: Size,
        min_visible: f32,
        shapes: &[Polygon],
    ) {
        let warp = LabelWarp { map, from, to };
        self.trim_masks(from);
        let remains = self.remains.iter().filter_map(|&bbox| warp.corners(bbox));
        self.remains = remains.collect();

        let mut shapes = shapes.iter();
        let mut leftovers = Vec::new();
        self.cut_each(min_visible, DropReason::Cropped, |object| {
            let shape = shapes.next().filter(|shape| shape.len() >= 3);
            let Some(bbox) = object.bbox.clipped(from) else {
                return Some(0.0);
            };
            if let Some(mask) = object.shape().filter(|mask| !mask.is_empty()) {
                let moved = warp.masked(bbox, mask);
                object.reshape(moved.bbox, Some(moved.mask));
                return moved.kept;
            }
            let kept = warp.boxed(object, bbox, shape.map_or(&CORNERS[..], Vec::as_slice));
            // The shape is a guess, so any of the box that is in view may show the object.
            if kept.is_some_and(|kept| kept * object.visible.fraction() <= min_visible) {
                leftovers.extend(warp.corners(bbox));
            }
            kept
        });
        self.remains.append(&mut leftovers);
    }
}

struct LabelWarp {
    map: Affine,
    from: Size,
    to: Size,
}

struct Moved {
    bbox: BBox,
    mask: Mask,
    /// The fraction that stays in view, unless all does.
    kept: Option<f32>,
}

impl LabelWarp {
    /// The box around all of a box that is in view.
    fn corners(&self, bbox: BBox) -> Option<BBox> {
        self.map.bbox(bbox).clipped(self.to)
    }

    fn masked(&self, bbox: BBox, mask: &Mask) -> Moved {
        let moved = mask.mapped(self.map, self.to);
        let whole = match mask.polygons() {
            _ if self.map.keeps_boxes() => self.map.bbox(bbox),
            Some(_) => moved.bounds().unwrap_or(self.map.bbox(bbox)),
            None => self.map.around(&outline::hull(&mask.spans(self.from))),
        };
        if !sticks_out(whole, self.to) {
            return Moved {
                bbox: whole.clipped(self.to).unwrap_or(whole),
                mask: moved,
                kept: None,
            };
        }
        let Some(clipped) = whole.clipped(self.to) else {
            return Moved {
                bbox: whole,
                mask: moved,
                kept: Some(0.0),
            };
        };

        let before = mask.area(self.from) as f32 * self.map.zoom().powi(2);
        let pixels = moved.spans(self.to).into_owned();
        // A shape too thin to hold a pixel is measured by its box.
        let kept = if before > 0.0 {
            span::area(&pixels) as f32 / before
        } else {
            self.fraction(clipped, whole)
        };
        Moved {
            bbox: span::bounds(&pixels).map_or(clipped, BBox::from),
            mask: Mask::from_spans(pixels),
            kept: Some(kept.min(MOST_KEPT)),
        }
    }

    /// Moves an object of which only the box is known, and returns the fraction that stays in view,
    /// unless all does.
    fn boxed(&self, object: &mut Object, bbox: BBox, shape: &[[f32; 2]]) -> Option<f32> {
        let (moved, kept) = if self.map.keeps_boxes() {
            let whole = self.map.bbox(bbox);
            let clipped = whole.clipped(self.to);
            let kept = || clipped.map_or(0.0, |clipped| self.fraction(clipped, whole));
            (
                clipped.unwrap_or(whole),
                sticks_out(whole, self.to).then(kept),
            )
        } else {
            let [x, y, width, height] = bbox.xywh().map(f64::from);
            let from_fractions = Affine::scale(width, height).then(Affine::translate(x, y));
            let moved = self.masked(bbox, &Mask::from_outline(shape, from_fractions));
            (moved.bbox, moved.kept)
        };
        let empty_mask = object.shape().cloned();
        object.reshape(moved, empty_mask);
        kept
    }

    /// How much of a box its clipped part is. A sliver that covers no pixel's centre is nothing.
    fn fraction(&self, clipped: BBox, whole: BBox) -> f32 {
        let along = |axis: usize| {
            let [start, end] = [axis, axis + 2].map(|edge| clipped.xyxy()[edge]);
            let length = whole.xywh()[axis + 2];
            let centre = |edge: f32| raster::first_centre_from(edge.into(), self.to[axis]);
            match end - start < length {
                false => 1.0,
                true if centre(start) == centre(end) => 0.0,
                true => (end - start) / length,
            }
        };
        along(0) * along(1)
    }
}
