//! Background Mixup.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Fraction, checked};
use super::{
    ColorPatchMixup, InPlace, RandomChoice, SelfPatchMixup, Sequence, Sometimes, Transform,
    WhiteUse,
};
use crate::Result;
use crate::plan::{Needs, Scene};
use crate::random::Draws;

/// Background Mixup: with equal chance [`SelfPatchMixup`], [`ColorPatchMixup`], or one after the
/// other.
///
/// Each part then runs only with its own probability, 0.4 and 0.2 in the paper. So **by default
/// 63% of images stay as they are**: SPM runs on 27% and CPM on 13%. [`ungated`](Self::ungated)
/// changes every image.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut image = image::RgbImage::from_pixel(440, 448, [250, 210, 150].into());
/// let boxes = [BBox::from_xyxy(120.0, 80.0, 180.0, 220.0)?];
/// let mut rng = Seed::new(42).rng(0, 0);
///
/// let plan = BackgroundMixup::default().ungated().apply(&mut image, &boxes, &mut rng)?;
/// assert!(!plan.ops.is_empty());
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, Deserialize)]
#[serde(from = "Parts")]
pub struct BackgroundMixup {
    parts: Parts,
    choice: RandomChoice,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
struct Parts {
    self_patch: SelfPatchMixup,
    self_patch_probability: Fraction,
    color_patch: ColorPatchMixup,
    color_patch_probability: Fraction,
}

impl Default for Parts {
    fn default() -> Self {
        Self {
            self_patch: SelfPatchMixup::default(),
            self_patch_probability: Fraction(0.4),
            color_patch: ColorPatchMixup::default(),
            color_patch_probability: Fraction(0.2),
        }
    }
}

impl From<Parts> for BackgroundMixup {
    fn from(parts: Parts) -> Self {
        let spm = Sometimes {
            transform: parts.self_patch.clone(),
            probability: parts.self_patch_probability,
        }
        .boxed();
        let cpm = Sometimes {
            transform: parts.color_patch.clone(),
            probability: parts.color_patch_probability,
        }
        .boxed();
        let both = Sequence::without_levels(vec![spm.clone(), cpm.clone()]).boxed();
        Self {
            parts,
            choice: RandomChoice::from_valid(
                &[1.0; 3],
                Sequence::without_levels(vec![spm, cpm, both]),
            ),
        }
    }
}

impl Default for BackgroundMixup {
    fn default() -> Self {
        Parts::default().into()
    }
}

impl BackgroundMixup {
    /// From its two parts, with the paper's probabilities.
    pub fn new(self_patch: SelfPatchMixup, color_patch: ColorPatchMixup) -> Self {
        Parts {
            self_patch,
            color_patch,
            ..Parts::default()
        }
        .into()
    }

    /// Sets the probability with which each part runs once it is chosen.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_probabilities(self, self_patch: f32, color_patch: f32) -> Result<Self> {
        let self_patch_probability = checked("self_patch_probability", self_patch)?;
        let color_patch_probability = checked("color_patch_probability", color_patch)?;
        Ok(Parts {
            self_patch_probability,
            color_patch_probability,
            ..self.parts
        }
        .into())
    }

    /// Always runs what is chosen, as the paper's Algorithm 1 reads.
    pub fn ungated(self) -> Self {
        Parts {
            self_patch_probability: Fraction(1.0),
            color_patch_probability: Fraction(1.0),
            ..self.parts
        }
        .into()
    }
}

impl Transform for BackgroundMixup {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        self.choice.draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.choice.needs()
    }

    fn white_use(&self) -> WhiteUse {
        self.choice.white_use()
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("background_mixup", &self.parts)
    }
}

impl InPlace for BackgroundMixup {}
