//! COCO JSON.

use std::collections::BTreeMap;
use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::contents::{Contents, Part, Written};
use super::files::create;
use super::loss::{Loss, Losses};
use crate::dataset::{Class, ImageId, segmentation};
use crate::{Mask, Object, Result, Size};

/// The keys of [`Annotation`], which no attribute may repeat.
const OWN_KEYS: [&str; 9] = [
    "id",
    "image_id",
    "category_id",
    "bbox",
    "area",
    "iscrowd",
    "difficult",
    "segmentation",
    "segmentation_is_bbox",
];

#[derive(Serialize)]
struct Document<'a> {
    /// pycocotools needs this key to load results.
    info: Value,
    categories: Vec<Value>,
    images: Vec<Image>,
    annotations: Vec<Annotation<'a>>,
}

#[derive(Serialize)]
struct Image {
    id: ImageId,
    file_name: String,
    width: u32,
    height: u32,
}

#[derive(Serialize)]
struct Annotation<'a> {
    id: usize,
    image_id: ImageId,
    category_id: i64,
    bbox: [f32; 4],
    area: f32,
    iscrowd: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    difficult: Option<u8>,
    /// pycocotools fails on an empty list, so a file has a mask for every object or for none.
    #[serde(skip_serializing_if = "Option::is_none")]
    segmentation: Option<Shape<'a>>,
    #[serde(skip_serializing_if = "std::ops::Not::not")]
    segmentation_is_bbox: bool,
    #[serde(flatten)]
    attributes: BTreeMap<&'a String, &'a Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shape<'a> {
    Polygons(Vec<&'a [f32]>),
    Rectangle([[f32; 8]; 1]),
    Runs { size: [u32; 2], counts: String },
}

pub(super) fn write(
    root: &Path,
    contents: &Contents<'_>,
    losses: &mut Losses,
) -> Result<&'static [&'static str]> {
    for part in contents.parts {
        let name = match &part.folder[..] {
            "" => "annotations.json".to_owned(),
            folder => format!("annotations/{folder}.json"),
        };
        let document = document(part, contents.classes, losses);
        create(&root.join(name), |file| {
            Ok(serde_json::to_writer(file, &document)?)
        })?;
    }
    Ok(match contents.parts {
        [_] => &["annotations.json"],
        _ => &["annotations"],
    })
}

fn document<'a>(part: &'a Part, classes: &[Class], losses: &mut Losses) -> Document<'a> {
    let mut objects = part.images.iter().flat_map(|image| &image.objects);
    let has_masks = objects.any(|object| object.mask.is_some());
    let mut images = Vec::with_capacity(part.images.len());
    let mut annotations = Vec::new();
    for (position, image) in (1..).zip(&part.images) {
        let image_id = image.id.clone().unwrap_or(ImageId::Number(position));
        for object in &image.objects {
            let mask = object
                .mask
                .as_ref()
                .and_then(|mask| shape(mask, image.size));
            let segmentation_is_bbox = has_masks && mask.is_none();
            losses.note(Loss::AbsentMask, segmentation_is_bbox);
            let attributes: BTreeMap<_, _> = (object.attributes.iter())
                .filter(|(key, _)| !OWN_KEYS.contains(&key.as_str()))
                .collect();
            losses.add(Loss::Attribute, object.attributes.len() - attributes.len());
            annotations.push(Annotation {
                id: annotations.len() + 1,
                image_id: image_id.clone(),
                category_id: classes[object.class as usize].id,
                bbox: object.bbox.xywh(),
                area: object.area(image.size),
                iscrowd: object.crowd.into(),
                difficult: object.difficult.then_some(1),
                segmentation: mask.or_else(|| has_masks.then(|| rectangle(object))),
                segmentation_is_bbox,
                attributes,
            });
        }
        images.push(entry(image_id, image));
    }
    let category = |class: &Class| json!({"id": class.id, "name": class.name});
    Document {
        info: json!({"description": "Written by bgmix"}),
        categories: classes.iter().map(category).collect(),
        images,
        annotations,
    }
}

fn entry(id: ImageId, image: &Written) -> Image {
    Image {
        id,
        file_name: image.name(),
        width: image.size[0],
        height: image.size[1],
    }
}

fn shape(mask: &Mask, size: Size) -> Option<Shape<'_>> {
    match mask.polygons() {
        Some([]) => None,
        Some(polygons) => {
            let flat = polygons.iter().map(|polygon| polygon.as_flattened());
            Some(Shape::Polygons(flat.collect()))
        }
        None => {
            let [w, h] = size;
            let counts = segmentation::to_counts(mask, size);
            Some(Shape::Runs {
                size: [h, w],
                counts: hotcoco::mask::rle_to_string(&hotcoco::Rle { h, w, counts }),
            })
        }
    }
}

fn rectangle(object: &Object) -> Shape<'static> {
    let [x1, y1, x2, y2] = object.bbox.xyxy();
    Shape::Rectangle([[x1, y1, x2, y1, x2, y2, x1, y2]])
}
