//! Painting a threat item into a scan.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

use super::composite::Projection;
use super::{Op, Scene, is_default};
use crate::geometry::{Affine, BBox, Mask, raster};
use crate::kernel::{self, Fusion, Texture};
use crate::sample::Palette;
use crate::sample::bank::{DrawnItem, ItemSource};
use crate::sample::item::{Item, Part, ShowThrough};
use crate::{Error, Result};

/// What an [`Op::Project`] paints: the pixels of a donor that were cut out, or an item of a
/// library.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct ItemOutline {
    /// The operation's index in the plan.
    pub op: usize,
    item: ItemSource,
    #[serde(default, skip_serializing_if = "Option::is_none")]
    bag: Option<BagWeights>,
    #[serde(default, skip_serializing_if = "is_default")]
    grey: bool,
}

/// How an item's colours are fitted to the bag's.
#[derive(Clone, Copy, Debug)]
pub(super) struct Colouring {
    bag: Option<BagWeights>,
    /// Whether a coloured item is painted grey, for a grey scan that is stored as RGB.
    grey: bool,
}

/// How the bag shows through the item, where the scanner does not simply multiply.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct BagWeights {
    weights: ShowThrough,
    /// The value of air, in the image's own scale.
    air: f32,
}

/// Where an item goes: it is posed about the origin, and then moved.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pose: Affine,
    to_center: Affine,
}

impl Placement {
    pub fn map(self) -> Affine {
        self.pose.then(self.to_center)
    }
}

impl Projection<'_> {
    /// `bounds` gives the item's tight box under a map.
    pub(super) fn placement(self, bounds: impl FnOnce(Affine) -> BBox) -> Placement {
        let pose = pose(self.flip, self.angle, self.scale);
        let [x, y, width, height] = bounds(pose).xywh().map(f64::from);
        let [center_x, center_y] = self.center.map(f64::from);
        let to_center = Affine::translate(center_x - x - width / 2.0, center_y - y - height / 2.0);
        Placement { pose, to_center }
    }
}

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
    /// Paints an [`Op::Project`] of a drawn item, and records which pixels that is. `air` is the
    /// value of air in this image.
    pub(crate) fn paint_item(&mut self, op: Op, drawn: DrawnItem, air: f32) -> Result<()> {
        let weights = drawn
            .show_through
            .filter(|_| self.palette == Palette::Colour && air.is_finite());
        let bag = weights.map(|weights| BagWeights { weights, air });
        let grey =
            self.palette == Palette::Grey && self.format().colors() == 3 && !drawn.item.is_grey;
        let outline = ItemOutline {
            op: self.plan.ops.len(),
            item: drawn.source,
            bag,
            grey,
        };
        self.drawn_item = Some((drawn.item, Colouring { bag, grey }));
        let outcome = self.paint(op);
        self.drawn_item = None;
        outcome?;
        self.plan.outlines.push(outline);
        Ok(())
    }

    /// The item that was just drawn, or else the one that the replayed plan outlines, if it does.
    fn item(&mut self, key: &str, object: usize) -> Result<Option<(Arc<Item>, Colouring)>> {
        if let Some(drawn) = self.drawn_item.take() {
            return Ok(Some(drawn));
        }
        let op = self.plan.ops.len();
        let outlines = self.replayed.map_or(&[][..], |plan| &plan.outlines);
        let Some(outline) = outlines.iter().find(|outline| outline.op == op) else {
            return Ok(None);
        };
        let item = self
            .bank()?
            .item(key, object, &outline.item, self.format())?;
        let ItemOutline { bag, grey, .. } = *outline;
        Ok(Some((item, Colouring { bag, grey })))
    }

    pub(super) fn project(&mut self, projection: Projection<'_>) -> Result<()> {
        let Some((item, Colouring { bag, grey })) = self.item(projection.key, projection.object)?
        else {
            return self.project_version_1(projection);
        };
        if item.bands.len() != self.format().bands() {
            return Err(Error::invalid(
                "projected item",
                "it has other channels than the image",
            ));
        }
        let fusion = match (projection.power, bag) {
            (Some(power), _) => Fusion::Power {
                item_weights: power.item_weights,
                air: power.air * self.white(),
            },
            (None, Some(BagWeights { weights, air })) => Fusion::Weighted {
                bag_weights: weights.0,
                air,
            },
            (None, None) => Fusion::Multiply,
        };
        let placement = projection.placement(|pose| item.bounds(pose));
        let region = raster::fill_mapped(&item.reach, placement.map(), self.size());
        for (band, texels) in item.bands.iter().enumerate() {
            let greyed = grey.then(|| Vec::from_iter(texels.iter().map(|texel| texel.grey())));
            let texture = Texture {
                texels: greyed.as_ref().unwrap_or(texels),
                size: item.size,
                from_canvas: placement.map().inverse(),
            };
            kernel::project(self.canvas(), band, &region, texture, fusion);
        }
        self.label_parts(&item.parts, placement)
    }

    /// Adds a tight label for each object in a painted item.
    pub(super) fn label_parts(&mut self, parts: &[Part], placement: Placement) -> Result<()> {
        let size = self.size();
        for part in parts {
            let posed = placement.pose.around(&part.hull);
            let Some(bbox) = placement.to_center.bbox(posed).clipped(size) else {
                continue;
            };
            let Some(mut object) = part.label.clone() else {
                self.labels.remains.push(bbox);
                continue;
            };
            // An object without a mask keeps its shape too, so that later cuts are measured on
            // that.
            object.reshape(
                bbox,
                Some(Mask::from_outline(&part.outline, placement.map())),
            );
            object.class = self.bank()?.class_of_item(object.class)?;
            self.labels.objects.push(object);
        }
        Ok(())
    }
}
