//! Random Erasing.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Counts, Fraction, checked};
use super::{PatchSize, Transform, WhiteUse, has_pixels};
use crate::Result;
use crate::pixels::Color;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Random Erasing: fills rectangles, and drops objects that are nearly gone. In the paper it gives
/// 68.7 AP, against 68.4 without augmentation.
///
/// By default 1 to 5 rectangles of 0.02 to 0.2 of each side are filled with 128, and an object that
/// is 90% erased is dropped. Masks are cut; boxes stay.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomErasing {
    patches: Counts,
    size: PatchSize,
    fill: Color,
    min_visible: Fraction,
}

impl Default for RandomErasing {
    fn default() -> Self {
        Self {
            patches: Counts([1, 5]),
            size: PatchSize::default_sides(0.02, 0.2),
            fill: [128; 3],
            min_visible: Fraction(0.1),
        }
    }
}

impl RandomErasing {
    /// Sets the number of rectangles.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_patches(self, patches: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            patches: checked("patches", patches)?,
            ..self
        })
    }

    /// Sets their size.
    pub fn with_size(self, size: PatchSize) -> Self {
        Self { size, ..self }
    }

    /// Sets their colour.
    pub fn with_fill(self, fill: Color) -> Self {
        Self { fill, ..self }
    }

    /// Drops objects with no more than this fraction of their pixels left.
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

impl Transform for RandomErasing {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "random_erasing") {
            return Ok(());
        }
        let rects = (0..self.patches.draw(draws))
            .map(|_| self.size.draw_rect(scene.size(), draws))
            .collect();
        scene.paint(Op::Erase {
            rects,
            fill: self.fill,
            min_visible: self.min_visible.0,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.fill != [0; 3])
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("random_erasing", self)
    }
}
