//! The sizes and places of patches.

use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, de};

use super::param::{Factors, Lengths, Portions, checked};
use crate::Result;
use crate::geometry::{Rect, Size};
use crate::random::Draws;

/// From twice as tall as wide to twice as wide as tall.
const DEFAULT_ASPECT: Factors = Factors([0.5, 2.0]);

/// How large patches are. A patch is at least one pixel, and at most the image.
///
/// In a config: `[0.2, 0.4]`, `{"area": [0.1, 0.2], "aspect": [0.5, 2]}` or `{"pixels": [32, 64]}`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
pub struct PatchSize(Measure);

#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[serde(untagged)]
enum Measure {
    Sides(Portions),
    Area { area: Portions, aspect: Factors },
    Pixels { pixels: Lengths },
}

impl PatchSize {
    /// A fraction of each side, drawn separately for width and height.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn sides(fractions: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self(Measure::Sides(checked("size", fractions)?)))
    }

    /// A fraction of the image's area, with a ratio of width to height that is log-uniform in
    /// `aspect`.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn area(fractions: RangeInclusive<f32>, aspect: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self(Measure::Area {
            area: checked("area", fractions)?,
            aspect: checked("aspect", aspect)?,
        }))
    }

    /// A number of pixels, drawn separately for width and height.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn pixels(sides: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self(Measure::Pixels {
            pixels: checked("pixels", sides)?,
        }))
    }

    pub(super) const fn default_sides(low: f32, high: f32) -> Self {
        Self(Measure::Sides(Portions([low, high])))
    }

    /// A size for an image that has pixels.
    pub(super) fn draw(self, image: Size, draws: &mut Draws<'_>) -> Size {
        let wanted = match self.0 {
            Measure::Sides(fractions) => {
                image.map(|side| f64::from(fractions.draw(draws)) * f64::from(side))
            }
            Measure::Pixels { pixels: sides } => image.map(|_| sides.draw(draws).into()),
            Measure::Area {
                area: fractions,
                aspect: aspects,
            } => {
                let area = f64::from(fractions.draw(draws)) * Rect::whole(image).area() as f64;
                let aspect =
                    libm::expf(draws.real(libm::logf(aspects.0[0]), libm::logf(aspects.0[1])));
                // Where that shape would stick out, give way in shape rather than in area.
                let width = (area * f64::from(aspect))
                    .sqrt()
                    .max(area / f64::from(image[1]))
                    .min(image[0].into());
                [width, area / width]
            }
        };
        [0, 1].map(|axis| ((wanted[axis] + 0.5) as u32).clamp(1, image[axis]))
    }

    /// A rectangle anywhere in an image that has pixels.
    pub(super) fn draw_rect(self, image: Size, draws: &mut Draws<'_>) -> Rect {
        anywhere(self.draw(image, draws), image, draws)
    }
}

/// A rectangle of this size, uniform over all positions wholly inside the image.
pub(super) fn anywhere([width, height]: Size, image: Size, draws: &mut Draws<'_>) -> Rect {
    Rect::new(
        draws.integer(0, image[0] - width),
        draws.integer(0, image[1] - height),
        width,
        height,
    )
}

impl<'de> Deserialize<'de> for PatchSize {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        #[derive(Deserialize)]
        #[serde(deny_unknown_fields)]
        struct Keys {
            area: Option<Portions>,
            aspect: Option<Factors>,
            pixels: Option<Lengths>,
        }

        let value = serde_json::Value::deserialize(deserializer)?;
        let measure = if value.is_object() {
            match Keys::deserialize(&value).map_err(de::Error::custom)? {
                Keys {
                    area: Some(area),
                    aspect,
                    pixels: None,
                } => Measure::Area {
                    area,
                    aspect: aspect.unwrap_or(DEFAULT_ASPECT),
                },
                Keys {
                    area: None,
                    aspect: None,
                    pixels: Some(sides),
                } => Measure::Pixels { pixels: sides },
                _ => {
                    return Err(de::Error::custom(format!(
                        "{value} must have either `pixels`, or `area` and perhaps `aspect`"
                    )));
                }
            }
        } else {
            Measure::Sides(Portions::deserialize(&value).map_err(de::Error::custom)?)
        };
        Ok(Self(measure))
    }
}
