//! The symmetries of a rectangle. A bag may lie any way on the belt, so all are plausible.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transform;
use super::param::{Quarters, checked};
use crate::Result;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Swaps left and right: x becomes W − x. It always applies, unless given a probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct HorizontalFlip;

impl Transform for HorizontalFlip {
    fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> Result<()> {
        scene.paint(Op::HorizontalFlip {})
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("horizontal_flip", &())
    }
}

/// Swaps top and bottom: y becomes H − y. It always applies, unless given a probability.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct VerticalFlip;

impl Transform for VerticalFlip {
    fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> Result<()> {
        scene.paint(Op::VerticalFlip {})
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("vertical_flip", &())
    }
}

/// Turns anticlockwise by a number of quarters: by default 0 to 3, each as likely as the others.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct QuarterTurn {
    turns: Quarters,
}

impl Default for QuarterTurn {
    fn default() -> Self {
        Self {
            turns: Quarters([0, 3]),
        }
    }
}

impl QuarterTurn {
    /// With a number of quarters from this range, within 0 to 3.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn new(turns: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            turns: checked("turns", turns)?,
        })
    }
}

impl Transform for QuarterTurn {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        scene.paint(Op::QuarterTurn {
            turns: self.turns.draw(draws),
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("quarter_turn", self)
    }
}
