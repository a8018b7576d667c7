//! Which samples an epoch has, and in what order.

use std::collections::{BTreeMap, BTreeSet};

use super::LoaderOptions;
use crate::{Cause, Draws, Error, Result, Source};

/// One epoch's samples over all ranks. A *position* counts through them.
pub(super) struct Order {
    visits: Vec<Visit>,
    /// This rank's positions: every `world_size`th.
    pub positions: Vec<usize>,
}

#[derive(Clone, Copy)]
pub(super) struct Visit {
    /// The sample's index in the source.
    pub index: usize,
    /// The index that [`Seed::rng`](crate::Seed::rng) gets. A sample's repeats have their own.
    pub stream: u64,
}

impl Order {
    pub fn new(options: &LoaderOptions, weights: Option<&[f64]>, epoch: u64, len: usize) -> Self {
        let mut visits = match weights {
            Some(weights) => resample(
                weights,
                Draws::new(&mut options.seed.sampling(epoch)).unit(),
            ),
            None => (0..len)
                .map(|index| Visit {
                    index,
                    stream: index as u64,
                })
                .collect(),
        };
        if options.shuffle && !options.evaluation {
            let shuffled = options.seed.order(epoch, len).into_iter();
            visits = shuffled.map(|position| visits[position]).collect();
        }
        let position = |step: usize| (step * options.world_size + options.rank) % len;
        Self {
            visits,
            positions: (0..options.samples(len)).map(position).collect(),
        }
    }

    pub fn len(&self) -> usize {
        self.visits.len()
    }

    pub fn at(&self, position: usize) -> Visit {
        self.visits[position]
    }
}

/// Systematic resampling: as many visits as weights, and each sample's number of them is its
/// expected one, rounded up or down. Independent draws would leave a third of the images out.
fn resample(weights: &[f64], offset: f64) -> Vec<Visit> {
    let len = weights.len();
    let total: f64 = weights.iter().sum();
    let mut visits = Vec::with_capacity(len);
    let mut so_far = 0.0;
    for (index, weight) in weights.iter().enumerate() {
        so_far += weight;
        let due = ((so_far / total * len as f64 + offset) as usize).min(len);
        let visit = |repeat: usize| Visit {
            index,
            stream: index as u64 + repeat as u64 * len as u64,
        };
        visits.extend((0..due - visits.len()).map(visit));
    }
    visits
}

/// Each sample's relative chance, unless all come once.
pub(super) fn weights(options: &LoaderOptions, source: &dyn Source) -> Result<Option<Vec<f64>>> {
    if options.evaluation || (options.weights.is_none() && !options.balanced) {
        return Ok(None);
    }
    let mut weights = if options.balanced {
        balancing(source)?
    } else {
        vec![1.0; source.len()]
    };
    if let Some(stated) = &options.weights {
        check(stated, source.len()).map_err(|cause| Error::invalid("weights", cause))?;
        for (weight, stated) in weights.iter_mut().zip(stated) {
            *weight *= f64::from(*stated);
        }
    }
    Ok(Some(weights))
}

fn check(weights: &[f32], len: usize) -> Result<(), String> {
    if weights.len() != len {
        return Err(format!(
            "there are {} for {len} samples; give one for each",
            weights.len()
        ));
    }
    if let Some(index) = weights
        .iter()
        .position(|weight| !(0.0..=f32::MAX).contains(weight))
    {
        return Err(format!(
            "{}, at index {index}, is negative or not finite",
            weights[index]
        ));
    }
    if weights.iter().all(|&weight| weight == 0.0) {
        return Err("all are 0".into());
    }
    Ok(())
}

/// The chances of drawing a class, and then an image that has it. An image without objects keeps a
/// weight of 1, and the others' mean is 1.
fn balancing(source: &dyn Source) -> Result<Vec<f64>> {
    let classes_of = |index: usize| match source.objects(index) {
        Ok(objects) => Ok(BTreeSet::from_iter(
            objects.iter().map(|object| object.class),
        )),
        Err(error) => Err(Error::Sample {
            key: source.key(index),
            cause: Cause::from_error(error),
        }),
    };
    let images = (0..source.len())
        .map(classes_of)
        .collect::<Result<Vec<_>>>()?;
    let mut images_with = BTreeMap::<u32, f64>::new();
    for &class in images.iter().flatten() {
        *images_with.entry(class).or_default() += 1.0;
    }
    if images_with.is_empty() {
        return Err(Error::invalid(
            "balanced",
            "the source has no objects, and so no classes to balance",
        ));
    }
    let labelled = images.iter().filter(|classes| !classes.is_empty()).count();
    let per_class = labelled as f64 / images_with.len() as f64;
    let weight = |classes: &BTreeSet<u32>| match classes.is_empty() {
        true => 1.0,
        false => classes
            .iter()
            .map(|class| per_class / images_with[class])
            .sum(),
    };
    Ok(images.iter().map(weight).collect())
}
