//! Scoring several splits: each alone, their subsets, their mean, and all pooled.

use std::collections::HashMap;
use std::path::Path;

use super::{Coco, Detection, Evaluation, Evaluator, Labelled, SplitScores};
use crate::dataset::{Class, Dataset, Record, Split};
use crate::{Error, Result, Source};

/// An image with its detections.
type Detected<'a> = (&'a Record, &'a [Detection]);

impl Evaluator {
    /// Scores splits, each with a list of detections for each of its images, in order.
    ///
    /// # Errors
    ///
    /// As for [`score`](Self::score), and unless there is one list for each image.
    pub fn evaluate(
        &self,
        classes: &[Class],
        splits: &[(&Split, &[Vec<Detection>])],
    ) -> Result<Evaluation> {
        self.evaluate_all(classes, splits, &[])
    }

    /// Like [`evaluate`](Self::evaluate), and also scores each of the dataset's subsets whose
    /// images are all among those of the splits.
    ///
    /// # Errors
    ///
    /// As for [`evaluate`](Self::evaluate).
    pub fn evaluate_with_subsets(
        &self,
        dataset: &Dataset,
        splits: &[(&Split, &[Vec<Detection>])],
    ) -> Result<Evaluation> {
        self.evaluate_all(dataset.classes(), splits, dataset.subsets())
    }

    /// Scores any source as one split called `all`, with a list of detections for each of its
    /// samples. Each sample is loaded, for its size.
    ///
    /// # Errors
    ///
    /// As for [`evaluate`](Self::evaluate), or if a sample cannot be read.
    pub fn evaluate_source(
        &self,
        source: &dyn Source,
        detections: &[Vec<Detection>],
    ) -> Result<Evaluation> {
        check_counts("source", source.len(), detections.len())?;
        let labels_of = |index| {
            let sample = source.load(index)?;
            Ok((sample.image.size(), sample.objects))
        };
        let truths: Vec<_> = (0..source.len()).map(labels_of).collect::<Result<_>>()?;
        let images = truths.iter().zip(detections);
        let images = images.map(|((size, objects), detections)| Labelled {
            size: *size,
            objects,
            detections,
        });
        let classes = Class::numbered(source.class_names());
        let scores = self.score(&classes, &Vec::from_iter(images))?;
        Ok(Evaluation {
            classes: source.class_names().to_vec(),
            splits: vec![SplitScores {
                name: "all".into(),
                scores: scores.clone(),
            }],
            subsets: Vec::new(),
            mean: scores.coco.clone(),
            pooled: scores,
        })
    }

    fn evaluate_all(
        &self,
        classes: &[Class],
        splits: &[(&Split, &[Vec<Detection>])],
        subsets: &[Split],
    ) -> Result<Evaluation> {
        let mut scored = Vec::new();
        let mut images_of_splits = Vec::new();
        for &(split, detections) in splits {
            let name = format!("split {}", split.name());
            check_counts(&name, split.records().len(), detections.len())?;
            let images = in_id_order(
                split
                    .records()
                    .iter()
                    .zip(detections.iter().map(Vec::as_slice)),
            );
            scored.push(self.score_split(classes, split, &images)?);
            images_of_splits.push(images);
        }

        // The largest go first, so that a split which lies in another adds nothing.
        let mut by_size: Vec<usize> = (0..splits.len()).collect();
        by_size.sort_by_key(|&split| std::cmp::Reverse(images_of_splits[split].len()));
        let mut pool = Pool::default();
        let mut new_images = vec![Vec::new(); splits.len()];
        for split in by_size {
            new_images[split] = pool.add(&images_of_splits[split]);
        }
        let distinct = scored
            .iter()
            .zip(&new_images)
            .filter(|(_, images)| !images.is_empty());
        let mut distinct: Vec<&SplitScores> = distinct.map(|(scores, _)| scores).collect();
        if distinct.is_empty() {
            distinct.extend(scored.first());
        }
        let pooled = match distinct[..] {
            [] => return Err(Error::invalid("evaluation", "there is no split to score")),
            [only] => only.scores.clone(),
            _ => self.score(classes, &labelled(&new_images.concat()))?,
        };
        let mean = Coco::mean(&Vec::from_iter(
            distinct.iter().map(|split| &split.scores.coco),
        ));

        let mut subset_scores = Vec::new();
        for subset in subsets {
            let is_scored = splits
                .iter()
                .any(|(split, _)| split.name() == subset.name());
            let images: Option<Vec<Detected<'_>>> = (subset.records().iter())
                .map(|record| Some((record, pool.find(record)?)))
                .collect();
            if let Some(images) = images.filter(|_| !is_scored) {
                subset_scores.push(self.score_split(classes, subset, &in_id_order(images))?);
            }
        }
        Ok(Evaluation {
            classes: classes.iter().map(|class| class.name.clone()).collect(),
            splits: scored,
            subsets: subset_scores,
            mean,
            pooled,
        })
    }

    fn score_split(
        &self,
        classes: &[Class],
        split: &Split,
        images: &[Detected<'_>],
    ) -> Result<SplitScores> {
        let name = split.name().to_owned();
        match self.score(classes, &labelled(images)) {
            Ok(scores) => Ok(SplitScores { name, scores }),
            Err(error) => Err(Error::invalid(format_args!("split {name}"), error)),
        }
    }
}

fn check_counts(what: &str, images: usize, detected: usize) -> Result<()> {
    if images == detected {
        return Ok(());
    }
    let cause = format!("it has {images} images, but there are detections for {detected}");
    Err(Error::invalid(what, cause))
}

/// pycocotools breaks ties of score by image id.
fn in_id_order<'a>(images: impl IntoIterator<Item = Detected<'a>>) -> Vec<Detected<'a>> {
    let mut images = Vec::from_iter(images);
    images.sort_by_key(|(record, _)| &record.id);
    images
}

fn labelled<'a>(images: &[Detected<'a>]) -> Vec<Labelled<'a>> {
    let label = |&(record, detections): &Detected<'a>| Labelled {
        size: record.size,
        objects: &record.objects,
        detections,
    };
    images.iter().map(label).collect()
}

/// The images of all splits, each once.
#[derive(Default)]
struct Pool<'a> {
    by_file: HashMap<(&'a Path, &'a str), Vec<Detected<'a>>>,
}

impl<'a> Pool<'a> {
    /// Adds a split's images, and returns those that are new.
    fn add(&mut self, images: &[Detected<'a>]) -> Vec<Detected<'a>> {
        let mut new = images.to_vec();
        new.retain(|(record, _)| self.find(record).is_none());
        for &(record, detections) in &new {
            let namesakes = self.by_file.entry((&record.path, &record.key)).or_default();
            namesakes.push((record, detections));
        }
        new
    }

    /// Where there are only labels, files of different splits may well share their names.
    fn find(&self, record: &'a Record) -> Option<&'a [Detection]> {
        let namesakes = self
            .by_file
            .get(&(record.path.as_path(), record.key.as_str()))?;
        let same = namesakes
            .iter()
            .find(|(other, _)| *other == record || record.path.exists());
        same.map(|&(_, detections)| detections)
    }
}
