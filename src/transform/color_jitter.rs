//! Colour jitter.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Degrees, Factors, Gains, checked};
use super::{InPlace, Transform, WhiteUse, has_pixels};
use crate::Result;
use crate::plan::air::evened;
use crate::plan::{Op, Scene};
use crate::random::Draws;

/// Changes gamma, contrast and brightness, and then hue and saturation.
///
/// By default air stays air, and the changes are small enough for materials to keep their colour:
/// 5° of hue, a fifth of saturation and brightness, a tenth of contrast, and a gamma of 0.8 to 1.25.
/// Grey scans and energies have no hue or saturation to change.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut image = image::RgbImage::from_pixel(90, 60, [240; 3].into());
/// image.put_pixel(40, 30, [40, 95, 205].into());
/// ColorJitter::default().apply(&mut image, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert_eq!(image[(0, 0)].0, [240; 3]);
/// assert_ne!(image[(40, 30)].0, [40, 95, 205]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColorJitter {
    hue: Degrees,
    saturation: Gains,
    brightness: Factors,
    contrast: Gains,
    gamma: Factors,
    keep_air: bool,
}

impl Default for ColorJitter {
    fn default() -> Self {
        Self {
            hue: Degrees([-5.0, 5.0]),
            saturation: Gains([0.8, 1.2]),
            brightness: Factors([0.8, 1.2]),
            contrast: Gains([0.9, 1.1]),
            gamma: Factors([0.8, 1.25]),
            keep_air: true,
        }
    }
}

impl ColorJitter {
    /// Sets the turn of the hue, in degrees.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_hue(self, hue: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            hue: checked("hue", hue)?,
            ..self
        })
    }

    /// Sets the factor on saturation.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_saturation(self, saturation: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            saturation: checked("saturation", saturation)?,
            ..self
        })
    }

    /// Sets the factor on brightness.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_brightness(self, brightness: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            brightness: checked("brightness", brightness)?,
            ..self
        })
    }

    /// Sets the factor on contrast.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_contrast(self, contrast: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            contrast: checked("contrast", contrast)?,
            ..self
        })
    }

    /// Sets the exponent. Above 1 it darkens.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_gamma(self, gamma: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            gamma: checked("gamma", gamma)?,
            ..self
        })
    }

    /// Sets whether air stays as it is. If not, it dims and brightens as in a photograph.
    pub fn with_keep_air(self, keep_air: bool) -> Self {
        Self { keep_air, ..self }
    }
}

impl Transform for ColorJitter {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "color_jitter") {
            return Ok(());
        }
        let air = self.keep_air.then(|| evened(scene.air()));
        scene.paint(Op::ColorJitter {
            hue: self.hue.draw(draws),
            saturation: self.saturation.draw(draws),
            brightness: self.brightness.draw(draws),
            contrast: self.contrast.draw(draws),
            gamma: self.gamma.draw(draws),
            air,
        })
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(!self.keep_air)
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("color_jitter", self)
    }
}

impl InPlace for ColorJitter {}
