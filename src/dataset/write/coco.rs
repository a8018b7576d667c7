use std::path::Path;

use serde::Serialize;
use serde_json::{Value, json};

use super::{Part, Written, create};
use crate::dataset::{Class, segmentation};
use crate::{Object, Result};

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
    id: usize,
    file_name: String,
    width: u32,
    height: u32,
}

#[derive(Serialize)]
struct Annotation<'a> {
    id: usize,
    image_id: usize,
    category_id: i64,
    bbox: [f32; 4],
    area: f32,
    iscrowd: u8,
    #[serde(skip_serializing_if = "Option::is_none")]
    difficult: Option<u8>,
    segmentation: Shape<'a>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Shape<'a> {
    Polygons(Vec<&'a [f32]>),
    Runs { size: [u32; 2], counts: String },
}

pub(super) fn write(
    root: &Path,
    classes: &[Class],
    parts: &[Part],
) -> Result<&'static [&'static str]> {
    for part in parts {
        let numbered = || (1..).zip(&part.images);
        let objects = numbered().flat_map(|(image_id, image)| {
            image
                .objects
                .iter()
                .map(move |object| (image_id, image, object))
        });
        let document = Document {
            info: json!({"description": "Written by bgmix"}),
            categories: classes
                .iter()
                .map(|class| json!({"id": class.id, "name": class.name}))
                .collect(),
            images: numbered()
                .map(|(id, image)| Image {
                    id,
                    file_name: image.name(),
                    width: image.size[0],
                    height: image.size[1],
                })
                .collect(),
            annotations: (1..)
                .zip(objects)
                .map(|(id, (image_id, image, object))| Annotation {
                    id,
                    image_id,
                    category_id: classes[object.class as usize].id,
                    bbox: object.bbox.xywh(),
                    area: object.area(image.size),
                    iscrowd: object.crowd.into(),
                    difficult: object.difficult.then_some(1),
                    segmentation: shape(object, image),
                })
                .collect(),
        };
        let name = if part.folder.is_empty() {
            "annotations.json".into()
        } else {
            format!("annotations/{}.json", part.folder)
        };
        create(&root.join(name), |file| {
            Ok(serde_json::to_writer(file, &document)?)
        })?;
    }
    Ok(if parts.len() == 1 {
        &["annotations.json"]
    } else {
        &["annotations"]
    })
}

fn shape<'a>(object: &'a Object, image: &Written) -> Shape<'a> {
    let Some(mask) = &object.mask else {
        return Shape::Polygons(Vec::new());
    };
    match mask.polygons() {
        Some(polygons) => Shape::Polygons(
            polygons
                .iter()
                .map(|polygon| polygon.as_flattened())
                .collect(),
        ),
        None => {
            let [w, h] = image.size;
            let counts = segmentation::to_counts(mask, image.size);
            Shape::Runs {
                size: [h, w],
                counts: hotcoco::mask::rle_to_string(&hotcoco::Rle { h, w, counts }),
            }
        }
    }
}
