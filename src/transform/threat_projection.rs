//! Threat Image Projection.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Counts, Degrees, Exponents, Factors, Fraction, checked};
use super::patch_size::anywhere;
use super::{Transform, WhiteUse, has_pixels};
use crate::Result;
use crate::geometry::{FreeSpace, Size};
use crate::plan::{Needs, Op, PowerFusion, Scene, pose};
use crate::random::Draws;
use crate::sample::{Bag, DrawnItem};

/// Air is taken to be at least this fraction of white, since power fusion divides by it.
const DARKEST_AIR: f32 = 0.01;

/// Threat Image Projection: multiplies items from other scans into the bag, with tight new labels.
///
/// An item is cut by its mask, or found in its box, and its surroundings are divided out, so no
/// rectangle shows. One that cannot be told from its clutter is not used.
///
/// By default 1 or 2 items are scaled by 0.8 to 1.2, turned any way, flipped half
/// the time, and plainly multiplied. [`Bank`](crate::Bank) has an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThreatProjection {
    items: Counts,
    scale: Factors,
    angle: Degrees,
    flip_probability: Fraction,
    balanced: bool,
    power: Option<Exponents>,
}

impl Default for ThreatProjection {
    fn default() -> Self {
        Self {
            items: Counts([1, 2]),
            scale: Factors([0.8, 1.2]),
            angle: Degrees([-180.0, 180.0]),
            flip_probability: Fraction(0.5),
            balanced: false,
            power: None,
        }
    }
}

impl ThreatProjection {
    /// Sets the number of items.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_items(self, items: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            items: checked("items", items)?,
            ..self
        })
    }

    /// Sets their magnification. An item that would not fit the image is made smaller.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_scale(self, scale: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            scale: checked("scale", scale)?,
            ..self
        })
    }

    /// Sets their anticlockwise turn in degrees.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_angle(self, angle: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            angle: checked("angle", angle)?,
            ..self
        })
    }

    /// Sets how often an item is flipped.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_flip_probability(self, probability: f32) -> Result<Self> {
        Ok(Self {
            flip_probability: checked("flip_probability", probability)?,
            ..self
        })
    }

    /// Makes every class equally likely, however few items it has.
    pub fn with_balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Uses power fusion, `item^w · bag^(2 − w)`, with `w` drawn per channel from a range near 1.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_power(self, item_weight: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            power: Some(checked("power", item_weight)?),
            ..self
        })
    }
}

/// A centre that keeps `extent` inside the image, and as much of it as fits inside the bag.
fn draw_center(extent: [f32; 2], bag: &FreeSpace, image: Size, draws: &mut Draws<'_>) -> [f32; 2] {
    let wanted = [0, 1].map(|axis| (extent[axis].ceil() as u32).clamp(1, image[axis]));
    let core = bag.shrink_to_fit(wanted).map(|fitted| {
        if fitted == wanted {
            wanted
        } else {
            fitted.map(|side| side.div_ceil(2))
        }
    });
    let rect = core
        .and_then(|core| bag.place(core, draws))
        .unwrap_or_else(|| anywhere(wanted, image, draws));
    [0, 1].map(|axis| {
        let middle = [rect.x, rect.y][axis] as f32 + rect.size()[axis] as f32 / 2.0;
        let half = wanted[axis] as f32 / 2.0;
        middle.clamp(half, image[axis] as f32 - half)
    })
}

impl Transform for ThreatProjection {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "threat_projection") {
            return Ok(());
        }
        let size = scene.size();
        let bank = scene.bank()?;
        let Bag { air, belt } = Bag::find(scene.view());
        let air = f32::max(air / scene.white(), DARKEST_AIR).min(1.0);
        let bag = FreeSpace::new(size, belt);
        for _ in 0..self.items.draw(draws) {
            let format = scene.format();
            let drawn =
                bank.draw_item(self.balanced, format, draws, |reason| scene.skip(reason))?;
            let Some(DrawnItem {
                key: image,
                object,
                item,
            }) = drawn
            else {
                scene.skip(
                    "threat_projection: no object that was tried can be told from its surroundings",
                );
                continue;
            };
            let flip = draws.chance(self.flip_probability.0);
            let angle = self.angle.draw(draws);
            let [_, _, width, height] = item.bounds(pose(flip, angle, 1.0)).xywh();
            let scale = self
                .scale
                .draw(draws)
                .min(size[0] as f32 / width)
                .min(size[1] as f32 / height);
            let center = draw_center([width * scale, height * scale], &bag, size, draws);
            let power = self.power.map(|weights| PowerFusion {
                item_weights: [(); 3].map(|()| weights.draw(draws)),
                air,
            });
            scene.paint_item(
                Op::Project {
                    image,
                    object,
                    flip,
                    angle,
                    scale,
                    center,
                    power,
                },
                item,
            )?;
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.power.is_some())
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("threat_projection", self)
    }
}
