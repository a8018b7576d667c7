//! Painting a threat item into a scan.

use std::sync::Arc;

use super::composite::Projection;
use super::{ItemOutline, Op, Scene};
use crate::geometry::{Affine, BBox, Mask, span};
use crate::kernel::{self, Fusion};
use crate::sample::Item;
use crate::{Error, Result};

/// Flips, then turns and scales about the origin.
pub(crate) fn pose(flip: bool, angle: f32, scale: f32) -> Affine {
    let scale = f64::from(scale);
    Affine::scale(if flip { -scale } else { scale }, scale).then(Affine::rotate(angle.into()))
}

/// The luminance loss of RWSC-Fusion (equations 19 and 20 of its supplement), for local means on
/// a scale where air is 1. Power fusion, `item^w1 · bag^w2`, is the `fused` that minimises it.
///
/// ```
/// let loss = |fused| bgmix::luminance_loss(0.5, 0.8, fused, [1.0, 1.0]);
/// assert!(loss(0.4) < loss(0.39) && loss(0.4) < loss(0.41));
/// ```
pub fn luminance_loss(item: f64, bag: f64, fused: f64, [w1, w2]: [f64; 2]) -> f64 {
    const EPSILON: f64 = 1e-12;
    let likeness = |mean: f64, weight: f64| {
        (2.0 * mean * fused + EPSILON) / (libm::pow(mean, 4.0 * weight) + fused * fused + EPSILON)
    };
    1.0 - libm::log(likeness(item, w1)) - libm::log(likeness(bag, w2))
}

impl Scene<'_> {
    /// Paints an [`Op::Project`] of an item that is cut already, and records the item's outline.
    pub(crate) fn paint_item(&mut self, op: Op, item: Arc<Item>) -> Result<()> {
        let outline = ItemOutline {
            op: self.plan.ops.len(),
            cutout: Arc::clone(&item.cutout),
        };
        self.drawn_item = Some(item);
        let outcome = self.paint(op);
        self.drawn_item = None;
        outcome?;
        self.plan.outlines.push(outline);
        Ok(())
    }

    /// The item that was just drawn, or else the one that the replayed plan outlines.
    fn item(&mut self, key: &str, object: usize) -> Result<Arc<Item>> {
        if let Some(item) = self.drawn_item.take() {
            return Ok(item);
        }
        let donor = self.bank()?.donor(key)?;
        let op = self.plan.ops.len();
        let outlines = self.replayed.map_or(&[][..], |plan| &plan.outlines);
        let target = donor.donated(key, object)?;
        let item = match outlines.iter().find(|outline| outline.op == op) {
            Some(outline) => {
                Item::outlined(&donor, target, Arc::clone(&outline.cutout), self.format())
            }
            None => Item::version_1(&donor, target, self.format()),
        };
        item.map(Arc::new).ok_or_else(|| {
            Error::invalid(
                "bank",
                format!("image {key:?} has no object {object} that can be cut out"),
            )
        })
    }

    pub(super) fn project(&mut self, projection: Projection<'_>) -> Result<()> {
        let Projection {
            key,
            object,
            flip,
            angle,
            scale,
            center,
            power,
        } = projection;
        let item = self.item(key, object)?;
        let size = self.size();
        let pose = pose(flip, angle, scale);
        let posed = item.bounds(pose);
        let [x, y, width, height] = posed.xywh().map(f64::from);
        let to_center = Affine::translate(
            f64::from(center[0]) - x - width / 2.0,
            f64::from(center[1]) - y - height / 2.0,
        );
        let map = pose.then(to_center);

        let white = self.white();
        let fusion = power.map_or(Fusion::Multiply, |power| {
            Fusion::power(power.item_weights, power.air * white)
        });
        let region = span::fill_mapped(&item.reach, map, size);
        for (band, pixels) in item.bands.iter().enumerate() {
            kernel::project(
                self.canvas(),
                band,
                &region,
                pixels,
                item.size,
                map.inverse(),
                &fusion,
            );
        }

        for part in &item.parts {
            let tight = BBox::around(part.outline.iter().map(|&corner| pose.point(corner)));
            let Some(bbox) = tight.and_then(|tight| to_center.bbox(tight).clipped(size)) else {
                continue;
            };
            let Some(mut object) = part.label.clone() else {
                self.labels.remains.push(bbox);
                continue;
            };
            // An object without a mask keeps its shape too, so that later cuts are measured on that.
            let shape = match object.mask {
                Some(_) => Mask::from_spans(span::fill_mapped(&part.outline, map, size)),
                None => Mask::from_polygons(vec![part.outline.clone()])?.mapped(map, size),
            };
            object.reshape(bbox, Some(shape));
            self.labels.objects.push(object);
        }
        Ok(())
    }
}
