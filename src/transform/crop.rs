//! Cropping.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Fraction, Lengths, checked};
use super::patch_size::anywhere;
use super::{Transform, has_pixels};
use crate::Result;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Keeps a rectangle at a uniform position. Boxes and masks are clipped, and by default only
/// objects wholly outside are dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RandomCrop {
    width: Lengths,
    height: Lengths,
    #[serde(default)]
    min_visible: Fraction,
}

impl RandomCrop {
    /// With sides from these ranges, whose ends are first cut to the image's sides.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn new(width: RangeInclusive<u32>, height: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            width: checked("width", width)?,
            height: checked("height", height)?,
            min_visible: Fraction(0.0),
        })
    }

    /// Drops objects with no more than this fraction left.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_min_visible(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            min_visible: checked("min_visible", fraction)?,
            ..self
        })
    }
}

impl Transform for RandomCrop {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "random_crop") {
            return Ok(());
        }
        let image = scene.size();
        let size = [(self.width.0, image[0]), (self.height.0, image[1])]
            .map(|([low, high], side)| draws.integer(low.min(side), high.min(side)));
        scene.paint(Op::Crop {
            rect: anywhere(size, image, draws),
            min_visible: self.min_visible.0,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("random_crop", self)
    }
}
