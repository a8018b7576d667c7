//! Sensor noise.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Fractions, checked};
use super::{InPlace, Transform, has_pixels};
use crate::Result;
use crate::plan::air::evened;
use crate::plan::{Op, Scene};
use crate::random::Draws;

/// Adds noise that grows where less of the beam gets through. Air stays as it is, and a picture
/// keeps its hue.
///
/// The standard deviation is `strength` times a value's distance from air: by default 0.01 to 0.05.
///
/// ```
/// use bgmix::prelude::*;
///
/// let clean = image::GrayImage::from_fn(90, 60, |x, _| [if x < 30 { 100 } else { 250 }].into());
/// let mut image = clean.clone();
/// Noise::default().apply(&mut image, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert_ne!(image, clean);
/// assert_eq!(image[(80, 30)].0, [250]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Noise {
    strength: Fractions,
}

impl Default for Noise {
    fn default() -> Self {
        Self {
            strength: Fractions([0.01, 0.05]),
        }
    }
}

impl Noise {
    /// With a strength from this range.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn new(strength: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            strength: checked("strength", strength)?,
        })
    }
}

impl Transform for Noise {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "noise") {
            return Ok(());
        }
        let air = evened(scene.air());
        scene.paint(Op::Noise {
            strength: self.strength.draw(draws),
            air,
            seed: draws.integer(0, u32::MAX),
        })
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("noise", self)
    }
}

impl InPlace for Noise {}
