//! Mixup.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Factors, Fraction, Fractions, checked};
use super::patch_size::anywhere;
use super::{Transform, WhiteUse, has_pixels};
use crate::Result;
use crate::geometry::{fit_factor, scaled};
use crate::pixels::Color;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Mixup: blends in a whole donor image, and joins the labels. It is **harmful** in the paper:
/// 16.4 AP, against 68.4 without augmentation.
///
/// By default the donor image is fitted to this one, scaled by 0.5 to 1.5, flipped half the time,
/// cropped or padded with 114, and blended half and half.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mixup {
    scale: Factors,
    flip_probability: Fraction,
    alpha: Fractions,
    fill: Color,
}

impl Default for Mixup {
    fn default() -> Self {
        Self {
            scale: Factors([0.5, 1.5]),
            flip_probability: Fraction(0.5),
            alpha: Fractions([0.5; 2]),
            fill: [114; 3],
        }
    }
}

impl Mixup {
    /// Sets the donor image's scale, once it is fitted to this one.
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

    /// Sets how often the donor image is flipped.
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

    /// Sets the donor image's weight in the blend.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_alpha(self, alpha: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            alpha: checked("alpha", alpha)?,
            ..self
        })
    }

    /// Sets the colour that pads a smaller donor image. White stands for air.
    pub fn with_fill(self, fill: Color) -> Self {
        Self { fill, ..self }
    }
}

impl Transform for Mixup {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "mixup") {
            return Ok(());
        }
        let drawn = scene.draw_alike("mixup", |scene, is_alike| {
            scene.draw_donor(draws, |donor| is_alike(donor) && donor.is_all_labelled())
        })?;
        let Some((image, donor)) = drawn else {
            return Ok(());
        };
        let own = scene.size();
        let second = donor.image.size();
        let size = scaled(
            second,
            fit_factor(second, own) * f64::from(self.scale.draw(draws)),
        );
        let flip = draws.chance(self.flip_probability.0);
        let from = anywhere([size[0].min(own[0]), size[1].min(own[1])], size, draws);
        scene.paint(Op::Mixup {
            image,
            size,
            flip,
            from,
            alpha: self.alpha.draw(draws),
            fill: self.fill,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::Needed
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("mixup", self)
    }
}
