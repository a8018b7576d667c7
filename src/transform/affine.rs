//! Turning, scaling, shifting and shearing.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Degrees, Factors, Fraction, Shears, Shifts, Side, checked};
use super::{BoxRule, Transform, WhiteUse, has_pixels};
use crate::geometry::{Affine as Map, Size};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::{Color, Result};

/// The matrix is rounded to this many steps, so that a quarter turn is exactly one.
const MATRIX_STEPS: f64 = (1u64 << 30) as f64;

/// Turns, scales, shears and shifts the image about its centre. What comes into view is the scan's
/// own air.
///
/// By default the angle is any, the scale 0.8 to 1.2, and the shift up to a tenth of each side.
/// New boxes are tight around masks, or else follow a [`BoxRule`].
///
/// ```
/// use bgmix::{prelude::*, synthetic::Bags};
///
/// let mut sample = Bags::new(1, [200, 160], Seed::new(1))?.load(0)?;
/// let affine = Affine::default().with_angle(-30.0..=30.0)?.with_size(128, 128)?;
/// affine.apply_sample(&mut sample, &mut Seed::new(1).rng(0, 0))?;
/// assert_eq!(sample.image.size(), [128, 128]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Affine {
    angle: Degrees,
    scale: Factors,
    translate: Shifts,
    shear: Shears,
    width: Option<Side>,
    height: Option<Side>,
    boxes: BoxRule,
    min_visible: Fraction,
    #[serde(skip_serializing_if = "Option::is_none")]
    fill: Option<Color>,
}

impl Default for Affine {
    fn default() -> Self {
        Self {
            angle: Degrees([-180.0, 180.0]),
            scale: Factors([0.8, 1.2]),
            translate: Shifts([-0.1, 0.1]),
            shear: Shears([0.0; 2]),
            width: None,
            height: None,
            boxes: BoxRule::default(),
            min_visible: Fraction(0.0),
            fill: None,
        }
    }
}

impl Affine {
    /// Sets the anticlockwise turn, in degrees.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_angle(self, angle: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            angle: checked("angle", angle)?,
            ..self
        })
    }

    /// Sets the magnification.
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

    /// Sets the shift along each axis, as a fraction of the output's side.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_translate(self, translate: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            translate: checked("translate", translate)?,
            ..self
        })
    }

    /// Sets the shear along each axis, in degrees.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_shear(self, shear: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            shear: checked("shear", shear)?,
            ..self
        })
    }

    /// Sets the output's size, which is otherwise the image's. It does not scale the image.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn with_size(self, width: u32, height: u32) -> Result<Self> {
        Ok(Self {
            width: Some(checked("width", width)?),
            height: Some(checked("height", height)?),
            ..self
        })
    }

    /// Sets how an object without a mask gets its new box.
    pub fn with_boxes(self, boxes: BoxRule) -> Self {
        Self { boxes, ..self }
    }

    /// Brings a colour into view in place of air. Right after a [`Mosaic`](super::Mosaic), it also
    /// lies around the four scans.
    pub fn with_fill(self, fill: Color) -> Self {
        Self {
            fill: Some(fill),
            ..self
        }
    }

    /// Drops objects with no more than this fraction left.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_min_visible(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            min_visible: checked("min_visible", fraction)?,
            ..self
        })
    }

    fn draw_map(&self, from: Size, to: Size, draws: &mut Draws<'_>) -> Map {
        let angle = self.angle.draw(draws).into();
        let scale = self.scale.draw(draws).into();
        let [lean_x, lean_y] =
            [(); 2].map(|()| libm::tan(f64::from(self.shear.draw(draws)).to_radians()));
        let [x, y] = to.map(|side| f64::from(side) * (0.5 + f64::from(self.translate.draw(draws))));

        // One shear after the other keeps the area, whereas both at once can flatten the image.
        let linear = Map::rotate(angle)
            .then(Map::scale(scale, scale))
            .then(Map([[1.0, lean_x, 0.0], [0.0, 1.0, 0.0]]))
            .then(Map([[1.0, 0.0, 0.0], [lean_y, 1.0, 0.0]]));
        let round = |entry: f64| libm::round(entry * MATRIX_STEPS) / MATRIX_STEPS;
        let [half_width, half_height] = from.map(|side| f64::from(side) / 2.0);
        Map::translate(-half_width, -half_height)
            .then(Map(linear.0.map(|row| row.map(round))))
            .then(Map::translate(x, y))
    }
}

impl Transform for Affine {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "affine") {
            return Ok(());
        }
        let from = scene.size();
        let size = Side::or([self.width, self.height], from);
        let map = self.draw_map(from, size, draws);
        // The scene remembers its air, which the colour would hide from a later look.
        let air = scene.air();
        let values_of = |color| scene.format().values_of(color, scene.white());
        let fill = self.fill.map_or(air, values_of);
        let shapes = if map.keeps_boxes() {
            Vec::new()
        } else {
            self.boxes.shapes(scene)?
        };
        scene.paint(Op::Affine {
            matrix: map.0,
            size,
            fill,
            min_visible: self.min_visible.0,
            shapes,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.fill.is_some())
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("affine", self)
    }
}
