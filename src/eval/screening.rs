//! What checkpoint operators ask: how much is found, if few harmless bags may raise an alarm.

use serde::Serialize;

use super::{Detection, Labelled};
use crate::BBox;

/// A detection matches a threat from this IoU on.
const MATCHING_IOU: f32 = 0.5;

/// Keeps a product such as 0.29 × 100 from being rounded down to 28.
const ROUNDING: f64 = 1e-9;

/// One operating point. A bag raises an alarm if any detection scores above the threshold.
#[derive(Clone, Copy, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Screening {
    /// The fraction of bags without a threat that may raise an alarm.
    pub false_alarm_rate: f64,
    /// The lowest threshold that keeps to that rate; `None` if every detection may count.
    pub threshold: Option<f64>,
    /// The fraction of threats that a detection of their class matches, at a box IoU of 0.5 or
    /// more.
    pub threats_found: f64,
    /// The fraction of bags with a threat that raise an alarm, for whatever reason.
    pub bags_flagged: f64,
}

pub(super) fn score(images: &[Labelled<'_>], rates: &[f64]) -> Vec<Screening> {
    let top_score = |image: &Labelled<'_>| {
        image
            .detections
            .iter()
            .map(|found| found.score)
            .fold(f64::NEG_INFINITY, f64::max)
    };
    // A bag whose objects are all difficult is neither.
    let harmless = images.iter().filter(|image| image.objects.is_empty());
    let dangerous: Vec<_> = images
        .iter()
        .filter(|image| image.objects.iter().any(|object| !object.difficult))
        .collect();
    let mut alarms: Vec<f64> = harmless.map(top_score).collect();
    alarms.sort_by(|a, b| b.total_cmp(a));
    let threats: Vec<f64> = dangerous
        .iter()
        .flat_map(|image| match_scores(image))
        .collect();
    let bags: Vec<f64> = dangerous.into_iter().map(top_score).collect();
    if alarms.is_empty() || threats.is_empty() {
        return Vec::new();
    }
    let point = |&false_alarm_rate: &f64| {
        let allowed = (false_alarm_rate * alarms.len() as f64 + ROUNDING) as usize;
        let threshold = alarms.get(allowed).copied().unwrap_or(f64::NEG_INFINITY);
        let fraction_above = |scores: &[f64]| {
            scores.iter().filter(|&&score| score > threshold).count() as f64 / scores.len() as f64
        };
        Screening {
            false_alarm_rate,
            threshold: threshold.is_finite().then_some(threshold),
            threats_found: fraction_above(&threats),
            bags_flagged: fraction_above(&bags),
        }
    };
    rates.iter().map(point).collect()
}

/// For each threat, the score of the detection that claims it. The surest claims first.
fn match_scores(image: &Labelled<'_>) -> Vec<f64> {
    let mut unclaimed: Vec<_> = image
        .objects
        .iter()
        .filter(|object| !object.crowd && !object.difficult)
        .collect();
    let mut detections: Vec<&Detection> = image.detections.iter().collect();
    detections.sort_by(|a, b| b.score.total_cmp(&a.score));
    let mut scores = Vec::new();
    for found in detections {
        let overlaps = unclaimed
            .iter()
            .enumerate()
            .filter(|(_, object)| object.class == found.class)
            .map(|(index, object)| (index, BBox::iou(object.bbox, found.bbox)));
        if let Some((index, _)) = overlaps
            .filter(|&(_, iou)| iou >= MATCHING_IOU)
            .max_by(|a, b| a.1.total_cmp(&b.1))
        {
            unclaimed.swap_remove(index);
            scores.push(found.score);
        }
    }
    scores.extend(unclaimed.iter().map(|_| f64::NEG_INFINITY));
    scores
}
