//! From predictions to detections in the original scans, their scores, and a picture.

use std::path::Path;

use anyhow::Result;
use bgmix::dataset::Split;
use bgmix::eval::Detection;
use bgmix::loader::{Batch, Loader};
use bgmix::preview::Sheet;
use bgmix::{BBox, Object, Sample, Source};
use burn::prelude::*;
use burn::tensor::activation::sigmoid;

use crate::model::Detector;

const MIN_SCORE: f32 = 0.02;
const MAX_OVERLAP: f32 = 0.6;
const MAX_DETECTIONS: usize = 100;

/// All that connects bgmix's batches to burn.
pub fn to_tensor(batch: &Batch, device: &Device) -> Tensor<4> {
    Tensor::from_data(TensorData::new(batch.pixels.to_vec(), batch.shape), device)
}

/// Non-maximum suppression: drops what overlaps a surer detection of its class.
fn suppress(mut candidates: Vec<Detection>) -> Vec<Detection> {
    candidates.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut kept: Vec<Detection> = Vec::new();
    for candidate in candidates {
        if kept.len() < MAX_DETECTIONS
            && kept.iter().all(|surer| {
                surer.class != candidate.class || surer.bbox.iou(candidate.bbox) <= MAX_OVERLAP
            })
        {
            kept.push(candidate);
        }
    }
    kept
}

/// The detections in each image of a loader that is in evaluation mode.
pub fn detect(model: &Detector, loader: &Loader, device: &Device) -> Result<Vec<Vec<Detection>>> {
    let model = model.valid();
    let device = device.clone().without_autodiff();
    let mut all = Vec::new();
    for batch in loader.epoch(0)? {
        let batch = batch?;
        let predictions = model.forward(to_tensor(&batch, &device));
        let [_, cells, classes] = predictions.logits.dims();
        let scores = sigmoid(predictions.logits).try_into_vec_as::<f32>()?;
        let boxes = predictions.boxes.try_into_vec_as::<f32>()?;
        for ((item, scores), boxes) in batch
            .items
            .iter()
            .zip(scores.chunks(cells * classes))
            .zip(boxes.as_chunks::<4>().0.chunks(cells))
        {
            let candidates = scores
                .iter()
                .enumerate()
                .filter(|&(_, &score)| score > MIN_SCORE)
                .filter_map(|(at, &score)| {
                    let bbox = item
                        .plan
                        .to_original(BBox::try_from(boxes[at / classes]).ok()?)?;
                    Some(Detection::new(bbox, (at % classes) as u32, score.into()))
                });
            all.push(suppress(candidates.collect()));
        }
    }
    Ok(all)
}

/// Draws some scans with their labels, each beside what was found in it.
pub fn draw(
    split: &Split,
    detections: &[Vec<Detection>],
    class_names: &[String],
    path: &Path,
) -> Result<()> {
    const SHOWN_SCORE: f64 = 0.3;
    let mut sheet = Sheet::new(4)
        .with_panel_size([400, 400])
        .with_class_names(class_names);
    for index in bgmix::Seed::new(0)
        .order(0, split.len())
        .into_iter()
        .take(6)
    {
        let sample = split.load(index)?;
        sheet.add("labels", &sample, None);
        let sure = detections[index]
            .iter()
            .filter(|found| found.score > SHOWN_SCORE);
        sheet.add(
            "detections",
            &Sample {
                objects: sure
                    .map(|found| Object::new(found.bbox, found.class))
                    .collect(),
                ..sample
            },
            None,
        );
    }
    let mut encoded = std::io::Cursor::new(Vec::new());
    sheet
        .render()
        .write_to(&mut encoded, image::ImageFormat::Png)?;
    crate::common::write(path, encoded.get_ref(), true)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn suppression_keeps_the_surest_of_each_class_and_place() {
        let at = |x: f32, class, score| {
            Detection::new(BBox::from_xywh(x, 0.0, 10.0, 10.0).unwrap(), class, score)
        };
        let kept = suppress(vec![
            at(1.0, 0, 0.5),
            at(0.0, 0, 0.9),
            at(1.0, 1, 0.4),
            at(3.0, 0, 0.3),
        ]);
        assert_eq!(kept, [at(0.0, 0, 0.9), at(1.0, 1, 0.4), at(3.0, 0, 0.3)]);
    }
}
