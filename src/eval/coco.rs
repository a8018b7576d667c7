//! COCO's figures, computed by hotcoco.

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use hotcoco::{Annotation, COCO, COCOeval, Category, Image, IouType, Segmentation};
use serde::Serialize;

use super::{Detection, Labelled};
use crate::dataset::segmentation::to_counts;
use crate::{BBox, Error, Mask, Object, Result, Size};

/// hotcoco takes about 0.2 MB for each class that it is given, so it gets this many at a time.
const CLASSES_AT_ONCE: usize = 128;

/// COCO's axes. The IoU thresholds run from 0.50 to 0.95.
const IOUS: Range<usize> = 0..10;
const IOU_50: Range<usize> = 0..1;
const IOU_75: Range<usize> = 5..6;
const RECALL_STEPS: usize = 101;
const ANY_SIZE: usize = 0;
const SIZES: [usize; 3] = [1, 2, 3];
/// At most 1, 10 and 100 detections an image.
const LIMITS: [usize; 3] = [0, 1, 2];
const LIMIT_100: usize = 2;

/// Outside every size, which makes COCO ignore an object and the detection that matches it.
const IGNORED_AREA: f64 = -1.0;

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

/// One image's objects and detections, of some of the classes.
#[derive(Default)]
struct Selection<'a> {
    size: Size,
    objects: Vec<&'a Object>,
    detections: Vec<&'a Detection>,
}

/// Every figure is a mean over the classes that have objects, so no other class is scored.
pub(super) fn score(images: &[Labelled<'_>], class_count: usize, masks: bool) -> Result<Coco> {
    let objects = images.iter().flat_map(|image| image.objects);
    let present = Vec::from_iter(BTreeSet::from_iter(objects.map(|object| object.class)));
    let batch_of = |class| Some(present.binary_search(&class).ok()? / CLASSES_AT_ONCE);

    // Images are numbered by position, so splits whose ids restart stay apart when pooled.
    let mut batches: Vec<BTreeMap<u64, Selection<'_>>> = Vec::new();
    batches.resize_with(present.len().div_ceil(CLASSES_AT_ONCE), BTreeMap::new);
    for (id, image) in (1..).zip(images) {
        let empty = || Selection {
            size: image.size,
            ..Selection::default()
        };
        for object in image.objects {
            if let Some(batch) = batch_of(object.class) {
                batches[batch]
                    .entry(id)
                    .or_insert_with(empty)
                    .objects
                    .push(object);
            }
        }
        for detection in image.detections {
            if let Some(batch) = batch_of(detection.class) {
                batches[batch]
                    .entry(id)
                    .or_insert_with(empty)
                    .detections
                    .push(detection);
            }
        }
    }

    let mut by_class = Vec::with_capacity(present.len());
    for (classes, images) in present.chunks(CLASSES_AT_ONCE).zip(&batches) {
        by_class.extend(score_classes(images, classes, masks)?);
    }
    let mut ap_by_class = vec![None; class_count];
    for (&class, scores) in present.iter().zip(&by_class) {
        ap_by_class[class as usize] = scores.ap;
    }
    Ok(Coco {
        ap_by_class,
        ..Coco::mean(&Vec::from_iter(&by_class))
    })
}

/// The figures of each of `classes`, which are in ascending order.
fn score_classes(
    images: &BTreeMap<u64, Selection<'_>>,
    classes: &[u32],
    masks: bool,
) -> Result<Vec<Coco>> {
    let mut truth = Vec::new();
    let mut found = Vec::new();
    for (&image_id, image) in images {
        let annotation = |bbox: BBox, class: u32, mask: &Option<Mask>| {
            let [x1, y1, x2, y2] = bbox.xyxy().map(f64::from);
            let mask = mask.as_ref().filter(|_| masks);
            Annotation {
                image_id,
                category_id: class.into(),
                bbox: Some([x1, y1, x2 - x1, y2 - y1]),
                segmentation: mask.map(|mask| segmentation(mask, image.size)),
                ..Annotation::default()
            }
        };
        for object in &image.objects {
            let (area, copies) = if object.difficult {
                (IGNORED_AREA, detections_near(object, &image.detections))
            } else {
                (object.area(image.size).into(), 1)
            };
            let annotation = Annotation {
                area: Some(area),
                iscrowd: object.crowd,
                ..annotation(object.bbox, object.class, &object.mask)
            };
            truth.extend(std::iter::repeat_n(annotation, copies));
        }
        for detection in &image.detections {
            let area = match (detection.area, &detection.mask) {
                (Some(area), _) => area,
                (None, Some(mask)) if masks => mask.area(image.size) as f64,
                (None, _) => detection.bbox.area().into(),
            };
            found.push(Annotation {
                area: Some(area),
                score: Some(detection.score),
                ..annotation(detection.bbox, detection.class, &detection.mask)
            });
        }
    }

    let kind = if masks { IouType::Segm } else { IouType::Bbox };
    let mut evaluation = COCOeval::new(
        dataset(images, classes, truth),
        dataset(images, classes, found),
        kind,
    );
    evaluation
        .evaluate()
        .map_err(|cause| Error::invalid("evaluation", cause))?;
    evaluation.accumulate();
    let curves = evaluation
        .accumulated()
        .ok_or_else(|| Error::invalid("evaluation", "there is nothing to score"))?;

    let is_defined = |value: &f64| *value >= 0.0;
    let figures = |class| {
        let precision = |ious: Range<usize>, size| {
            let points = ious.flat_map(|iou| (0..RECALL_STEPS).map(move |step| (iou, step)));
            let indices =
                points.map(|(iou, step)| curves.precision_idx(iou, step, class, size, LIMIT_100));
            mean(
                indices
                    .map(|index| curves.precision[index])
                    .filter(is_defined),
            )
        };
        let recall = |size, limit| {
            let indices = IOUS.map(|iou| curves.recall_idx(iou, class, size, limit));
            mean(indices.map(|index| curves.recall[index]).filter(is_defined))
        };
        Coco {
            ap: precision(IOUS, ANY_SIZE),
            ap50: precision(IOU_50, ANY_SIZE),
            ap75: precision(IOU_75, ANY_SIZE),
            ap_by_size: SIZES.map(|size| precision(IOUS, size)),
            ap_by_class: Vec::new(),
            ar: LIMITS.map(|limit| recall(ANY_SIZE, limit)),
            ar_by_size: SIZES.map(|size| recall(size, LIMIT_100)),
        }
    };
    Ok((0..classes.len()).map(figures).collect())
}

/// VOC ignores every detection of a difficult object, but COCO only one for each ignored object.
/// So the object is given once for each detection that could match it.
fn detections_near(object: &Object, detections: &[&Detection]) -> usize {
    /// COCO scores no more of one class in an image.
    const MAX_DETECTIONS: usize = 100;
    let is_near = |found: &&&Detection| {
        found.class == object.class && BBox::iou(found.bbox, object.bbox) > 0.0
    };
    detections
        .iter()
        .filter(is_near)
        .take(MAX_DETECTIONS)
        .count()
}

fn dataset(
    images: &BTreeMap<u64, Selection<'_>>,
    classes: &[u32],
    mut annotations: Vec<Annotation>,
) -> COCO {
    for (id, annotation) in (1..).zip(&mut annotations) {
        annotation.id = id;
    }
    let images = images.iter().map(|(&id, image)| Image {
        id,
        width: image.size[0],
        height: image.size[1],
        ..Image::default()
    });
    let categories = classes.iter().map(|&class| Category {
        id: class.into(),
        name: class.to_string(),
        ..Category::default()
    });
    COCO::from_dataset(hotcoco::Dataset {
        images: images.collect(),
        annotations,
        categories: categories.collect(),
        ..Default::default()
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
