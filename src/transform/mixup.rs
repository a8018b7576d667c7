use std::ops::RangeInclusive;

use serde::Deserialize;

use super::param::{Factors, Reals, Share, Shares, checked};
use super::patch_size::anywhere;
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{fit_factor, scaled};
use crate::pixels::Color;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Mixup: blends in a whole second image, and joins the labels. It is **harmful** in the paper:
/// 16.4 AP, against 68.4 without augmentation.
///
/// By default the second image is fitted to this one, scaled by 0.5 to 1.5, flipped half the time,
/// cropped or padded with 114, and blended half and half.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mixup {
    scale: Factors,
    flip_probability: Share,
    alpha: Shares,
    fill: Color,
}

impl Default for Mixup {
    fn default() -> Self {
        Self {
            scale: Reals([0.5, 1.5]),
            flip_probability: Share(0.5),
            alpha: Reals([0.5; 2]),
            fill: [114; 3],
        }
    }
}

impl Mixup {
    /// Sets the second image's scale, once it is fitted to this one.
    pub fn with_scale(self, scale: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            scale: checked("scale", scale)?,
            ..self
        })
    }

    /// Sets how often the second image is flipped.
    pub fn with_flip_probability(self, probability: f32) -> Result<Self> {
        Ok(Self {
            flip_probability: checked("flip_probability", probability)?,
            ..self
        })
    }

    /// Sets the second image's share of the blend.
    pub fn with_alpha(self, alpha: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            alpha: checked("alpha", alpha)?,
            ..self
        })
    }

    /// Sets the colour that pads a smaller second image. White stands for air.
    pub fn with_fill(self, fill: Color) -> Self {
        Self { fill, ..self }
    }
}

impl Transform for Mixup {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "mixup") {
            return Ok(());
        }
        let image = scene.bank()?.draw_key(draws)?;
        let own = scene.size();
        let second = scene.second(&image)?.image.size();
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
}
