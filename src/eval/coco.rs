//! COCO's figures, computed by hotcoco.

use hotcoco::{Annotation, COCO, COCOeval, Category, Image, IouType, Segmentation};
use serde::Serialize;

use super::Labelled;
use crate::dataset::segmentation::to_counts;
use crate::{BBox, Error, Mask, Result, Size};

/// COCO's figures from 0 to 1. One is `None` where there is no object to find.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Coco {
    /// Average precision over IoU 0.50, 0.55, … 0.95.
    pub ap: Option<f64>,
    /// At IoU 0.50.
    pub ap50: Option<f64>,
    /// At IoU 0.75.
    pub ap75: Option<f64>,
    /// For small, medium and large objects, divided at 32² and 96² pixels.
    pub ap_by_size: [Option<f64>; 3],
    /// For each class.
    pub ap_by_class: Vec<Option<f64>>,
    /// Average recall with 1, 10 and 100 detections an image.
    pub ar: [Option<f64>; 3],
    /// Average recall for small, medium and large objects.
    pub ar_by_size: [Option<f64>; 3],
}

fn mean(values: impl Iterator<Item = f64>) -> Option<f64> {
    let (sum, count) = values.fold((0.0, 0u32), |(sum, count), value| (sum + value, count + 1));
    (count > 0).then(|| sum / f64::from(count))
}

impl Coco {
    pub(super) fn mean(all: &[&Self]) -> Self {
        let of = |figure: &dyn Fn(&Self) -> Option<f64>| {
            mean(all.iter().filter_map(|scores| figure(scores)))
        };
        Self {
            ap: of(&|scores| scores.ap),
            ap50: of(&|scores| scores.ap50),
            ap75: of(&|scores| scores.ap75),
            ap_by_size: std::array::from_fn(|size| of(&|scores| scores.ap_by_size[size])),
            ap_by_class: (0..all.first().map_or(0, |scores| scores.ap_by_class.len()))
                .map(|class| of(&|scores| scores.ap_by_class[class]))
                .collect(),
            ar: std::array::from_fn(|limit| of(&|scores| scores.ar[limit])),
            ar_by_size: std::array::from_fn(|size| of(&|scores| scores.ar_by_size[size])),
        }
    }
}

/// Images are numbered by position, so splits whose ids restart stay apart when pooled.
pub(super) fn score(images: &[Labelled<'_>], classes: usize, masks: bool) -> Result<Coco> {
    let mut truth = Vec::new();
    let mut found = Vec::new();
    for (image_id, image) in (1..).zip(images) {
        let entry = |id: usize, bbox: BBox, class: u32, mask: &Option<Mask>| {
            let [x1, y1, x2, y2] = bbox.xyxy().map(f64::from);
            let segmentation = mask
                .as_ref()
                .filter(|_| masks)
                .map(|mask| segmentation(mask, image.size));
            Annotation {
                id: id as u64 + 1,
                image_id,
                category_id: class.into(),
                bbox: Some([x1, y1, x2 - x1, y2 - y1]),
                segmentation,
                ..Annotation::default()
            }
        };
        for object in image.objects {
            truth.push(Annotation {
                area: Some(object.area(image.size).into()),
                iscrowd: object.crowd,
                ..entry(truth.len(), object.bbox, object.class, &object.mask)
            });
        }
        for detection in image.detections {
            let area = detection
                .mask
                .as_ref()
                .filter(|_| masks)
                .map_or(detection.bbox.area().into(), |mask| {
                    mask.area(image.size) as f64
                });
            found.push(Annotation {
                area: Some(area),
                score: Some(detection.score),
                ..entry(
                    found.len(),
                    detection.bbox,
                    detection.class,
                    &detection.mask,
                )
            });
        }
    }
    let dataset = |annotations| {
        let images = (1..).zip(images).map(|(id, image)| Image {
            id,
            width: image.size[0],
            height: image.size[1],
            ..Image::default()
        });
        let categories = (0..classes as u64).map(|id| Category {
            id,
            name: id.to_string(),
            ..Category::default()
        });
        COCO::from_dataset(hotcoco::Dataset {
            images: images.collect(),
            annotations,
            categories: categories.collect(),
            ..Default::default()
        })
    };
    let mut evaluation = COCOeval::new(
        dataset(truth),
        dataset(found),
        if masks { IouType::Segm } else { IouType::Bbox },
    );
    evaluation
        .evaluate()
        .map_err(|cause| Error::invalid("evaluation", cause))?;
    evaluation.accumulate();
    let curves = evaluation
        .accumulated()
        .ok_or_else(|| Error::invalid("evaluation", "there is nothing to score"))?;

    // Axes: 10 IoU thresholds, 101 recalls, classes, 4 sizes (all first), 3 limits on detections.
    let grid = |ious: std::ops::Range<usize>, classes: std::ops::Range<usize>| {
        ious.flat_map(move |iou| classes.clone().map(move |class| (iou, class)))
    };
    let defined = |value: &f64| *value >= 0.0;
    let precision = |ious, classes, size| {
        let curve = |(iou, class)| {
            (0..101).map(move |recall| {
                curves.precision[curves.precision_idx(iou, recall, class, size, 2)]
            })
        };
        mean(grid(ious, classes).flat_map(curve).filter(defined))
    };
    let recall = |size, limit| {
        mean(
            grid(0..10, 0..classes)
                .map(|(iou, class)| curves.recall[curves.recall_idx(iou, class, size, limit)])
                .filter(defined),
        )
    };
    Ok(Coco {
        ap: precision(0..10, 0..classes, 0),
        ap50: precision(0..1, 0..classes, 0),
        ap75: precision(5..6, 0..classes, 0),
        ap_by_size: [1, 2, 3].map(|size| precision(0..10, 0..classes, size)),
        ap_by_class: (0..classes)
            .map(|class| precision(0..10, class..class + 1, 0))
            .collect(),
        ar: [0, 1, 2].map(|limit| recall(0, limit)),
        ar_by_size: [1, 2, 3].map(|size| recall(size, 2)),
    })
}

/// Polygons are passed on as they are, so that they are filled as pycocotools fills them.
fn segmentation(mask: &Mask, size: Size) -> Segmentation {
    match mask.polygons() {
        Some(polygons) => Segmentation::Polygon(
            polygons
                .iter()
                .map(|polygon| {
                    polygon
                        .as_flattened()
                        .iter()
                        .map(|&value| decimal(value))
                        .collect()
                })
                .collect(),
        ),
        None => Segmentation::UncompressedRle {
            size: [size[1], size[0]],
            counts: to_counts(mask, size),
        },
    }
}

/// The shortest decimal that rounds to `value`: what a file said, before it became an `f32`.
/// COCO's filling rounds at multiples of 0.1, just where such decimals lie.
fn decimal(value: f32) -> f64 {
    value.to_string().parse().unwrap_or(value.into())
}
