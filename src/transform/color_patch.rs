//! Color Patch Mixup.

use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use serde_json::Value;

use super::param::{Counts, Fraction, Fractions, checked};
use super::patch::Patch;
use super::{InPlace, PatchSize, Transform, WhiteUse, has_pixels};
use crate::kernel::Blend;
use crate::pixels::Color;
use crate::plan::{Op, Scene};
use crate::random::Draws;
use crate::{Error, Result};

/// Color Patch Mixup: blends rectangles of flat colour in anywhere, as stand-ins for materials.
///
/// The defaults are the paper's: 1 to 5 patches, α 0.7 to 0.9, 0.2 to 0.4 of each side, and
/// uniform colours. Labels never change.
///
/// ```
/// use bgmix::{Blend, Colors, prelude::*};
///
/// let cpm = ColorPatchMixup::default().with_colors(Colors::materials()).with_blend(Blend::Transmit);
/// let mut image = image::RgbImage::from_pixel(90, 60, [200; 3].into());
/// cpm.apply(&mut image, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert!(image.iter().all(|&value| value <= 200));
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ColorPatchMixup {
    patches: Counts,
    alpha: Fractions,
    size: PatchSize,
    blend: Blend,
    colors: Colors,
    feather: Fraction,
    max_occlusion: Fraction,
}

/// The colours of patches. In a config: `"uniform"`, `"materials"`, or a list of `[r, g, b]`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Colors {
    /// Empty for uniform colours.
    palette: Vec<Color>,
}

impl Colors {
    /// The paper's: each channel uniform on 0 to 255.
    pub fn uniform() -> Self {
        Self::default()
    }

    /// What dual-energy scanners show: organic orange, mixed green and metal blue.
    pub fn materials() -> Self {
        Self {
            palette: vec![[235, 140, 40], [80, 175, 70], [40, 95, 205]],
        }
    }

    /// One of these, each as likely as the others.
    ///
    /// # Errors
    ///
    /// If the list is empty.
    pub fn palette(colors: impl Into<Vec<Color>>) -> Result<Self> {
        let palette = colors.into();
        if palette.is_empty() {
            Err(Error::invalid("palette", "the list is empty"))
        } else {
            Ok(Self { palette })
        }
    }

    fn draw(&self, draws: &mut Draws<'_>) -> Color {
        let bits = draws.below(1 << 24);
        let [red, green, blue, ..] = bits.to_le_bytes();
        self.palette
            .get(((bits * self.palette.len() as u64) >> 24) as usize)
            .copied()
            .unwrap_or([red, green, blue])
    }
}

impl Serialize for Colors {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        if self.palette.is_empty() {
            "uniform".serialize(serializer)
        } else {
            self.palette.serialize(serializer)
        }
    }
}

impl<'de> Deserialize<'de> for Colors {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let value = Value::deserialize(deserializer)?;
        match (value.as_str(), Vec::<Color>::deserialize(&value)) {
            (Some("uniform"), _) => Ok(Self::uniform()),
            (Some("materials"), _) => Ok(Self::materials()),
            (_, Ok(colors)) => Self::palette(colors).map_err(de::Error::custom),
            _ => Err(de::Error::custom(format!(
                r#"{value} is not "uniform", "materials" or a list of [r, g, b] from 0 to 255"#
            ))),
        }
    }
}

impl Default for ColorPatchMixup {
    fn default() -> Self {
        Self {
            patches: Counts([1, 5]),
            alpha: Fractions([0.7, 0.9]),
            size: PatchSize::default_sides(0.2, 0.4),
            blend: Blend::Alpha,
            colors: Colors::uniform(),
            feather: Fraction(0.0),
            max_occlusion: Fraction(1.0),
        }
    }
}

impl ColorPatchMixup {
    /// Sets the number of patches.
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

    /// Sets a colour's weight in the blend.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_alpha(self, alpha: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            alpha: checked("alpha", alpha)?,
            ..self
        })
    }

    /// Sets the size of patches.
    pub fn with_size(self, size: PatchSize) -> Self {
        Self { size, ..self }
    }

    /// Sets how patches are blended.
    pub fn with_blend(self, blend: Blend) -> Self {
        Self { blend, ..self }
    }

    /// Softens the edges: a patch reaches its full weight this fraction of its shorter side in.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_feather(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            feather: checked("feather", fraction)?,
            ..self
        })
    }

    /// Sets the most of an object's contrast that this and earlier capped steps may take together.
    /// 1 is no cap.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_max_occlusion(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            max_occlusion: checked("max_occlusion", fraction)?,
            ..self
        })
    }

    /// Sets the colours.
    pub fn with_colors(self, colors: Colors) -> Self {
        Self { colors, ..self }
    }
}

impl Transform for ColorPatchMixup {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "color_patch_mixup") {
            return Ok(());
        }
        for _ in 0..self.patches.draw(draws) {
            let to = self.size.draw_rect(scene.size(), draws);
            let color = self.colors.draw(draws);
            let patch = Patch {
                to,
                alpha: self.alpha.draw(draws),
                blend: self.blend,
            };
            let white = scene.white();
            let alpha = patch.capped_alpha(scene, self.max_occlusion, |image, _| {
                Some(image.format().shown(color, white))
            });
            let Some(alpha) = alpha else { continue };
            let op = Op::ColorPatch {
                to,
                color,
                alpha,
                blend: self.blend,
            };
            patch.paint(scene, op, self.feather)?;
        }
        Ok(())
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::Needed
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("color_patch_mixup", self)
    }
}

impl InPlace for ColorPatchMixup {}
