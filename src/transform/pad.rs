//! Padding.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::resize::checked_size;
use super::{Transform, WhiteUse};
use crate::geometry::Size;
use crate::pixels::Color;
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::{Error, Result};

/// Pads to at least some size. By default the image stays top left and the border is white, as air.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub struct Pad {
    size: Size,
    position: Position,
    fill: Color,
}

/// Where an image lies in its padding.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum Position {
    /// In the top left corner, so that boxes stay as they are.
    #[default]
    TopLeft,
    /// In the middle.
    Center,
    /// Anywhere, uniformly.
    Random,
}

impl Pad {
    /// To this size. A side that is longer already stays as it is.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn new(width: u32, height: u32) -> Result<Self> {
        Ok(Self {
            size: checked_size([width, height])?,
            position: Position::TopLeft,
            fill: [255; 3],
        })
    }

    /// Sets where the image lies.
    pub fn with_position(self, position: Position) -> Self {
        Self { position, ..self }
    }

    /// Sets the colour of the border.
    pub fn with_fill(self, fill: Color) -> Self {
        Self { fill, ..self }
    }
}

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    width: u32,
    height: u32,
    #[serde(default)]
    position: Position,
    fill: Option<Color>,
}

impl From<Pad> for Keys {
    fn from(pad: Pad) -> Self {
        let [width, height] = pad.size;
        Self {
            width,
            height,
            position: pad.position,
            fill: Some(pad.fill),
        }
    }
}

impl TryFrom<Keys> for Pad {
    type Error = Error;

    fn try_from(keys: Keys) -> Result<Self> {
        let pad = Self::new(keys.width, keys.height)?;
        Ok(Self {
            position: keys.position,
            fill: keys.fill.unwrap_or(pad.fill),
            ..pad
        })
    }
}

impl Transform for Pad {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        let image = scene.size();
        let size = [0, 1].map(|axis| image[axis].max(self.size[axis]));
        let at = [0, 1]
            .map(|axis| size[axis] - image[axis])
            .map(|room| match self.position {
                Position::TopLeft => 0,
                Position::Center => room / 2,
                Position::Random => draws.integer(0, room),
            });
        scene.paint(Op::Pad {
            size,
            at,
            fill: self.fill,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.fill != [0; 3])
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("pad", self)
    }
}
