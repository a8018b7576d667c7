//! Compositors. They take any transform, users' own included, and nest freely.

use std::sync::Arc;

use super::param::{Share, checked};
use super::{InPlace, Transform};
use crate::plan::{Needs, Scene};
use crate::random::Draws;
use crate::{Error, Result};

/// The deepest that compositors nest.
pub const MAX_DEPTH: usize = 32;

/// Any transform, with its type erased: a compositor's child, or a whole config. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Pipeline {
    transform: Arc<dyn Transform>,
    needs: Needs,
    depth: usize,
}

impl Pipeline {
    pub(super) fn new(transform: impl Transform + 'static) -> Self {
        Self {
            needs: transform.needs(),
            depth: transform.depth(),
            transform: Arc::new(transform),
        }
    }
}

impl Transform for Pipeline {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        self.transform.draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.needs
    }

    fn depth(&self) -> usize {
        self.depth
    }

    fn boxed(self) -> Pipeline {
        self
    }
}

impl InPlace for Pipeline {}

fn shallow<T: Transform>(compositor: T) -> Result<T> {
    if compositor.depth() > MAX_DEPTH {
        return Err(Error::invalid(
            "nesting",
            format!("compositors are more than {MAX_DEPTH} deep"),
        ));
    }
    Ok(compositor)
}

/// Transforms in order, each on what the one before left. With no steps it changes nothing.
///
/// ```
/// use bgmix::prelude::*;
///
/// let pipeline = Sequence::new([
///     BackgroundMixup::default().boxed(),
///     HorizontalFlip.with_probability(0.5)?.boxed(),
///     Resize::fit(512, 512)?.boxed(),
/// ])?;
/// let mut sample = Sample::new(image::RgbImage::new(200, 100), Vec::new())?;
/// pipeline.apply_sample(&mut sample, &mut Seed::new(1).rng(0, 0))?;
/// assert_eq!(sample.image.size(), [512, 256]);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Sequence(pub(super) Vec<Pipeline>);

impl Sequence {
    /// From its steps.
    pub fn new(steps: impl IntoIterator<Item = Pipeline>) -> Result<Self> {
        shallow(Self(steps.into_iter().collect()))
    }
}

impl Transform for Sequence {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        self.0.iter().try_for_each(|step| step.draw(scene, draws))
    }

    fn needs(&self) -> Needs {
        self.0
            .iter()
            .map(Transform::needs)
            .max()
            .unwrap_or_default()
    }

    fn depth(&self) -> usize {
        1 + self.0.iter().map(Transform::depth).max().unwrap_or(0)
    }
}

impl InPlace for Sequence {}

/// Exactly one of several transforms, chosen by weight.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mostly_spm = RandomChoice::weighted([
///     (3.0, SelfPatchMixup::default().boxed()),
///     (1.0, ColorPatchMixup::default().boxed()),
/// ])?;
/// mostly_spm.apply(&mut image::RgbImage::new(64, 64), &[], &mut Seed::new(1).rng(0, 0))?;
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct RandomChoice {
    choices: Sequence,
    /// The sum of the weights up to and including each choice.
    running_totals: Vec<f64>,
}

impl RandomChoice {
    /// Each choice as likely as the others.
    pub fn new(choices: impl IntoIterator<Item = Pipeline>) -> Result<Self> {
        Self::weighted(choices.into_iter().map(|choice| (1.0, choice)))
    }

    /// Each choice in proportion to its weight, which must be positive and finite.
    pub fn weighted(choices: impl IntoIterator<Item = (f32, Pipeline)>) -> Result<Self> {
        let (weights, choices): (Vec<f32>, Vec<Pipeline>) = choices.into_iter().unzip();
        if choices.is_empty() {
            return Err(Error::invalid("choices", "the list is empty"));
        }
        if let Some(index) = weights
            .iter()
            .position(|weight| !(weight.is_finite() && *weight > 0.0))
        {
            return Err(Error::invalid(
                format_args!("choices[{index}].weight"),
                format!("{} is not a positive, finite number", weights[index]),
            ));
        }
        shallow(Self::from_valid(&weights, choices))
    }

    pub(super) fn from_valid(weights: &[f32], choices: Vec<Pipeline>) -> Self {
        let running_totals = weights.iter().scan(0.0, |total, &weight| {
            *total += f64::from(weight);
            Some(*total)
        });
        Self {
            choices: Sequence(choices),
            running_totals: running_totals.collect(),
        }
    }
}

impl Transform for RandomChoice {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        let last = self.running_totals.len() - 1;
        let point = draws.unit() * self.running_totals[last];
        self.choices.0[self.running_totals[..last].partition_point(|&total| total <= point)]
            .draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.choices.needs()
    }

    fn depth(&self) -> usize {
        self.choices.depth()
    }
}

impl InPlace for RandomChoice {}

/// A transform that applies only with some probability; see [`Transform::with_probability`].
#[derive(Clone, Debug)]
pub struct Sometimes<T> {
    pub(super) transform: T,
    pub(super) probability: Share,
}

impl<T: Transform> Sometimes<T> {
    pub(super) fn new(transform: T, probability: f32) -> Result<Self> {
        shallow(Self {
            transform,
            probability: checked("probability", probability)?,
        })
    }
}

impl<T: Transform> Transform for Sometimes<T> {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if draws.chance(self.probability.0) {
            self.transform.draw(scene, draws)
        } else {
            Ok(())
        }
    }

    fn needs(&self) -> Needs {
        self.transform.needs()
    }

    fn depth(&self) -> usize {
        1 + self.transform.depth()
    }
}

impl<T: InPlace> InPlace for Sometimes<T> {}

/// A transform for images whose white is not their type's; see [`Transform::with_white_level`].
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut scan = image::ImageBuffer::from_pixel(50, 50, image::Luma([4095u16]));
/// let twelve_bit = ColorPatchMixup::default().with_white_level(4095.0)?;
/// twelve_bit.apply(&mut scan, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert!(scan.iter().all(|&value| value <= 4095));
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WhiteLevel<T> {
    transform: T,
    level: f32,
}

impl<T: Transform> WhiteLevel<T> {
    pub(super) fn new(transform: T, level: f32) -> Result<Self> {
        crate::plan::check_white_level(level)?;
        shallow(Self { transform, level })
    }
}

impl<T: Transform> Transform for WhiteLevel<T> {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        scene.set_white_level(self.level)?;
        self.transform.draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.transform.needs()
    }

    fn depth(&self) -> usize {
        1 + self.transform.depth()
    }
}

impl<T: InPlace> InPlace for WhiteLevel<T> {}
