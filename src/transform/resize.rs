//! Resizing.

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::Transform;
use crate::geometry::{MAX_SIDE, Size, check_size, fit_factor, scaled};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::{Error, Result};

/// Bilinear resizing as OpenCV's `INTER_LINEAR` does it, or [with
/// antialiasing](Self::with_antialias). Sizes round half up.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut sample = Sample::new(image::RgbImage::new(300, 400), Vec::new())?;
/// Resize::short_side([600], 1333)?.apply_sample(&mut sample, &mut Seed::new(0).rng(0, 0))?;
/// assert_eq!(sample.image.size(), [600, 800]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(try_from = "Keys", into = "Keys")]
pub struct Resize {
    rule: Rule,
    antialias: bool,
}

#[derive(Clone, Debug, PartialEq)]
enum Rule {
    Exact(Size),
    Fit(Size),
    ShortSide {
        choices: Vec<u32>,
        max_long_side: u32,
    },
}

impl Resize {
    fn by(rule: Rule) -> Self {
        Self {
            rule,
            antialias: false,
        }
    }

    /// To exactly this size, whatever that does to the aspect.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn exact(width: u32, height: u32) -> Result<Self> {
        Ok(Self::by(Rule::Exact(checked_size([width, height])?)))
    }

    /// To the largest size that keeps the aspect and fits in this one.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn fit(width: u32, height: u32) -> Result<Self> {
        Ok(Self::by(Rule::Fit(checked_size([width, height])?)))
    }

    /// Keeps the aspect, and brings the short side to one of `choices`, or lower if the long side
    /// would pass `max_long_side`.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits.
    pub fn short_side(choices: impl Into<Vec<u32>>, max_long_side: u32) -> Result<Self> {
        let choices = choices.into();
        if choices.is_empty() {
            return Err(Error::invalid("short_side", "the list is empty"));
        }
        choices
            .iter()
            .try_for_each(|&side| checked_size([side, side]).map(drop))?;
        checked_size([max_long_side, 1])?;
        Ok(Self::by(Rule::ShortSide {
            choices,
            max_long_side,
        }))
    }

    /// Averages all pixels that a reduction passes over, as Pillow and torchvision do, so that no
    /// wire or blade falls between two samples.
    pub fn with_antialias(self, antialias: bool) -> Self {
        Self { antialias, ..self }
    }
}

pub(super) fn checked_size(size: Size) -> Result<Size> {
    check_size(size)
        .map(|()| size)
        .map_err(|cause| Error::invalid("size", cause))
}

#[derive(Default, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
struct Keys {
    width: Option<u32>,
    height: Option<u32>,
    keep_aspect: Option<bool>,
    short_side: Option<Vec<u32>>,
    max_long_side: Option<u32>,
    #[serde(default)]
    antialias: bool,
}

impl From<Resize> for Keys {
    fn from(resize: Resize) -> Self {
        let keep_aspect = Some(matches!(resize.rule, Rule::Fit(_)));
        let antialias = resize.antialias;
        match resize.rule {
            Rule::Exact([width, height]) | Rule::Fit([width, height]) => Self {
                width: Some(width),
                height: Some(height),
                keep_aspect,
                antialias,
                ..Self::default()
            },
            Rule::ShortSide {
                choices,
                max_long_side,
            } => Self {
                short_side: Some(choices),
                max_long_side: Some(max_long_side),
                antialias,
                ..Self::default()
            },
        }
    }
}

impl TryFrom<Keys> for Resize {
    type Error = Error;

    fn try_from(keys: Keys) -> Result<Self> {
        let resize = match (
            keys.width.zip(keys.height),
            keys.keep_aspect,
            keys.short_side,
            keys.max_long_side,
        ) {
            (Some((width, height)), Some(true), None, None) => Self::fit(width, height),
            (Some((width, height)), _, None, None) => Self::exact(width, height),
            (_, None | Some(true), Some(choices), most) if keys.width.or(keys.height).is_none() => {
                Self::short_side(choices, most.unwrap_or(MAX_SIDE))
            }
            _ => Err(Error::invalid(
                "resize",
                "give `width`, `height` and perhaps `keep_aspect`, or `short_side` and perhaps `max_long_side`",
            )),
        };
        Ok(resize?.with_antialias(keys.antialias))
    }
}

impl Transform for Resize {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        let old @ [width, height] = scene.size();
        let size = match &self.rule {
            Rule::Exact(size) => *size,
            Rule::Fit(frame) => scaled(old, fit_factor(old, *frame)),
            Rule::ShortSide {
                choices,
                max_long_side,
            } => {
                let short_side = choices[draws.below(choices.len() as u64) as usize];
                scaled(
                    old,
                    fit_factor(
                        [width.min(height), width.max(height)],
                        [short_side, *max_long_side],
                    ),
                )
            }
        };
        scene.paint(if self.antialias {
            Op::ResizeAntialiased { size }
        } else {
            Op::Resize { size }
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("resize", self)
    }
}
