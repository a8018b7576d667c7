use std::ops::RangeInclusive;

use serde::Deserialize;

use super::param::{Counts, Integers, Share, checked};
use super::{PatchSize, Transform, has_pixels};
use crate::Result;
use crate::pixels::Color;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Random Erasing: fills rectangles, and drops objects that are nearly gone. In the paper it gives
/// 68.7 AP, against 68.4 without augmentation.
///
/// By default 1 to 5 rectangles of 0.02 to 0.2 of each side are filled with 128, and an object that
/// is 90% erased is dropped. Masks are cut; boxes stay.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct RandomErasing {
    patches: Counts,
    size: PatchSize,
    fill: Color,
    min_visible: Share,
}

impl Default for RandomErasing {
    fn default() -> Self {
        Self {
            patches: Integers([1, 5]),
            size: PatchSize::default_sides(0.02, 0.2),
            fill: [128; 3],
            min_visible: Share(0.1),
        }
    }
}

impl RandomErasing {
    /// Sets the number of rectangles.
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

    /// Drops objects with no more than this share of their pixels left.
    pub fn with_min_visible(self, share: f32) -> Result<Self> {
        Ok(Self {
            min_visible: checked("min_visible", share)?,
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
}
