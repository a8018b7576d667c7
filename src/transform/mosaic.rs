//! Mosaic.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Fraction, Side, checked};
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{Size, fit_factor, scaled};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::sample::{Bag, Sample};

/// Mosaic: lays the image and three donor images around a point, and joins their labels.
///
/// Each is fitted to half the output's width and height, and the point lies in the middle half of
/// each side, as in YOLO. The rest is the scan's own air, and a donor's belt is brought to that
/// too. By default the output has twice the image's sides.
///
/// An [`Affine`](super::Affine) right after it paints only what stays in view.
///
/// ```
/// use bgmix::{prelude::*, synthetic::Bags};
///
/// let bags = Bags::new(8, [200, 160], Seed::new(1))?;
/// let mut sample = bags.load(0)?;
/// Mosaic::new(320, 320)?.apply_with(&mut sample, &Bank::new(bags), &mut Seed::new(1).rng(0, 0))?;
/// assert_eq!(sample.image.size(), [320, 320]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Mosaic {
    width: Option<Side>,
    height: Option<Side>,
    min_visible: Fraction,
}

impl Mosaic {
    /// With an output of this size.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn new(width: u32, height: u32) -> Result<Self> {
        Ok(Self {
            width: Some(checked("width", width)?),
            height: Some(checked("height", height)?),
            ..Self::default()
        })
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
}

impl Transform for Mosaic {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "mosaic") {
            return Ok(());
        }
        let size = Side::or([self.width, self.height], scaled(scene.size(), 2.0));
        let half = size.map(|side| side.div_ceil(2));
        let fitted = |scan: Size| scaled(scan, fit_factor(scan, half));

        let fill = scene.air();
        let mut airs: [Vec<f32>; 3] = Default::default();
        let mut images: [String; 3] = Default::default();
        let mut sizes = [fitted(scene.size()); 4];
        for index in 0..images.len() {
            let drawn = scene.draw_partner(draws, &images[..index], Sample::is_all_labelled)?;
            let Some((key, donor)) = drawn else {
                scene.skip(
                    "mosaic: every donor that was drawn shows an object that would get no label",
                );
                return Ok(());
            };
            images[index] = key;
            let air = Bag::air_by_channel(donor.image.view(), &donor.boxes());
            let is_same = air
                .iter()
                .zip(&fill)
                .all(|(&air, &own)| Bag::is_same_belt(air, own));
            airs[index] = if is_same { fill.clone() } else { air };
            sizes[index + 1] = fitted(donor.image.size());
        }
        let center = size.map(|side| draws.integer(side / 4, side - side / 4));

        scene.paint(Op::Mosaic {
            size,
            center,
            images,
            sizes,
            fill,
            airs,
            min_visible: self.min_visible.0,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("mosaic", self)
    }
}
