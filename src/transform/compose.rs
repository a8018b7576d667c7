//! Compositors. They take any transform, users' own included, and nest freely.

use std::sync::Arc;

use serde_json::{Value, json};

use super::param::{Fraction, checked};
use super::{InPlace, Transform, WhiteUse, config_with};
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
    white_use: WhiteUse,
    depth: usize,
}

impl Pipeline {
    pub(super) fn new(transform: impl Transform + 'static) -> Self {
        Self {
            needs: transform.needs(),
            white_use: transform.white_use(),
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

    fn white_use(&self) -> WhiteUse {
        self.white_use
    }

    fn to_config(&self) -> Result<Value> {
        self.transform.to_config()
    }

    fn boxed(self) -> Pipeline {
        self
    }
}

impl InPlace for Pipeline {}

/// Refuses a compositor that nests too deep.
pub(super) fn shallow<T: Transform>(compositor: T) -> Result<T> {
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
pub struct Sequence {
    steps: Vec<Pipeline>,
    white_use: WhiteUse,
}

impl Sequence {
    /// From its steps.
    ///
    /// # Errors
    ///
    /// If they nest too deep, or state different white levels.
    pub fn new(steps: impl IntoIterator<Item = Pipeline>) -> Result<Self> {
        let steps: Vec<Pipeline> = steps.into_iter().collect();
        let white_use = WhiteUse::of_all(steps.iter().map(Transform::white_use))?;
        shallow(Self { steps, white_use })
    }

    /// From shallow steps that state no white level.
    pub(super) fn without_levels(steps: Vec<Pipeline>) -> Self {
        let needed = steps
            .iter()
            .any(|step| step.white_use() == WhiteUse::Needed);
        Self {
            steps,
            white_use: WhiteUse::needed_if(needed),
        }
    }
}

impl Transform for Sequence {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        self.steps
            .iter()
            .try_for_each(|step| step.draw(scene, draws))
    }

    fn needs(&self) -> Needs {
        self.steps
            .iter()
            .map(Transform::needs)
            .max()
            .unwrap_or_default()
    }

    fn white_use(&self) -> WhiteUse {
        self.white_use
    }

    fn depth(&self) -> usize {
        1 + self.steps.iter().map(Transform::depth).max().unwrap_or(0)
    }

    fn to_config(&self) -> Result<Value> {
        let steps: Result<Vec<Value>> = self.steps.iter().map(Transform::to_config).collect();
        Ok(json!({"type": "sequence", "steps": steps?}))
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
    weights: Vec<f32>,
    /// The sum of the weights up to and including each choice.
    running_totals: Vec<f64>,
}

impl RandomChoice {
    /// Each choice as likely as the others.
    ///
    /// # Errors
    ///
    /// If there are none, they nest too deep, or they state different white levels.
    pub fn new(choices: impl IntoIterator<Item = Pipeline>) -> Result<Self> {
        Self::weighted(choices.into_iter().map(|choice| (1.0, choice)))
    }

    /// Each choice in proportion to its weight.
    ///
    /// # Errors
    ///
    /// As for [`new`](Self::new), or unless every weight is positive and finite.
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
        shallow(Self::from_valid(&weights, Sequence::new(choices)?))
    }

    pub(super) fn from_valid(weights: &[f32], choices: Sequence) -> Self {
        let running_totals = weights.iter().scan(0.0, |total, &weight| {
            *total += f64::from(weight);
            Some(*total)
        });
        Self {
            choices,
            weights: weights.to_vec(),
            running_totals: running_totals.collect(),
        }
    }
}

impl Transform for RandomChoice {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        let last = self.running_totals.len() - 1;
        let point = draws.unit() * self.running_totals[last];
        let chosen = self.running_totals[..last].partition_point(|&total| total <= point);
        self.choices.steps[chosen].draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.choices.needs()
    }

    fn depth(&self) -> usize {
        self.choices.depth()
    }

    fn white_use(&self) -> WhiteUse {
        self.choices.white_use()
    }

    fn to_config(&self) -> Result<Value> {
        let weighted = self.choices.steps.iter().zip(&self.weights);
        let choices =
            weighted.map(|(choice, &weight)| config_with(choice.to_config()?, "weight", weight));
        Ok(json!({"type": "random_choice", "choices": choices.collect::<Result<Vec<_>>>()?}))
    }
}

impl InPlace for RandomChoice {}

/// A transform that applies only with some probability; see [`Transform::with_probability`].
#[derive(Clone, Debug)]
pub struct Sometimes<T> {
    pub(super) transform: T,
    pub(super) probability: Fraction,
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

    fn white_use(&self) -> WhiteUse {
        self.transform.white_use()
    }

    fn to_config(&self) -> Result<Value> {
        let mut config = self.transform.to_config()?;
        // A node has room for one probability.
        if config.get("probability").is_some() {
            config = json!({"type": "sequence", "steps": [config]});
        }
        config_with(config, "probability", self.probability.0)
    }
}

impl<T: InPlace> InPlace for Sometimes<T> {}
