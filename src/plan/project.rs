//! Painting a threat item into a scan.

use super::{PowerFusion, Scene};
use crate::geometry::{Affine, BBox, Mask, span};
use crate::kernel::{self, Fusion};
use crate::sample::{Item, Object};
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

impl Item {
    /// The item's tight box under `map`.
    pub(crate) fn bounds(&self, map: Affine) -> BBox {
        BBox::around(self.outline.iter().map(|&point| map.point(point))).unwrap_or(self.object.bbox)
    }
}

impl Scene<'_> {
    pub(super) fn project(
        &mut self,
        item: &Item,
        pose: Affine,
        center: [f32; 2],
        power: Option<PowerFusion>,
    ) -> Result<()> {
        let size = self.size();
        let white = self.white();
        let posed = item.bounds(pose);
        let [x, y, width, height] = posed.xywh().map(f64::from);
        let to_center = Affine::translate(
            f64::from(center[0]) - x - width / 2.0,
            f64::from(center[1]) - y - height / 2.0,
        );
        let map = pose.then(to_center);
        let bbox = to_center
            .bbox(posed)
            .clipped(size)
            .ok_or_else(|| Error::invalid("projected item", "it lies outside the image"))?;
        let fusion = power.map_or(Fusion::Multiply, |power| {
            Fusion::power(power.item_weights, power.air * white)
        });
        let (figure, objects) = self.owned()?;
        let region = span::fill_mapped(&item.reach, map, size);
        kernel::project(
            figure.canvas(),
            &region,
            &item.pixels,
            item.size,
            map.inverse(),
            &fusion,
        );
        let mask = item
            .object
            .mask
            .as_ref()
            .map(|_| Mask::from_spans(span::fill_mapped(&item.outline, map, size)));
        objects.push(Object {
            bbox,
            mask,
            stated_area: None,
            ..item.object.clone()
        });
        Ok(())
    }
}
