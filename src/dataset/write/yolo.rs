//! YOLO's text files and `data.yaml`, as Ultralytics reads them.

use std::path::Path;

use super::contents::{Contents, Part, Written};
use super::files::{create_list, create_text};
use super::loss::{Loss, Losses};
use crate::dataset::role::Role;
use crate::{BBox, Object, Polygon, Result, Size};

/// A split's folder may become a key of `data.yaml`, where these mean something else. Ultralytics
/// also takes the last folder called `images` for the one beside `labels`.
pub(super) const RESERVED_NAMES: [&str; 10] = [
    "images",
    "path",
    "names",
    "nc",
    "channels",
    "download",
    "kpt_shape",
    "kpt_names",
    "flip_idx",
    "masks_dir",
];

/// How many pixels a box may differ from its mask's bounds by rounding alone.
const BOX_TOLERANCE: f32 = 1.0;

pub(super) fn write(
    root: &Path,
    contents: &Contents<'_>,
    losses: &mut Losses,
    notes: &mut Vec<String>,
) -> Result<&'static [&'static str]> {
    for part in contents.parts {
        for image in &part.images {
            let path = root.join(format!("labels/{}.txt", part.stem_path(image)));
            create_list(&path, rows(image, losses))?;
        }
    }
    create_text(&root.join("data.yaml"), &data_yaml(contents, notes))?;
    Ok(&["data.yaml", "labels"])
}

/// Ultralytics needs the keys `train` and `val`, whatever the splits are called.
fn data_yaml(contents: &Contents<'_>, notes: &mut Vec<String>) -> String {
    let parts: Vec<&Part> = contents
        .parts
        .iter()
        .filter(|part| !part.images.is_empty())
        .collect();
    let first_found = |rules: &[&dyn Fn(&Part) -> bool]| -> Vec<&Part> {
        let matching = |rule: &&dyn Fn(&Part) -> bool| {
            Vec::from_iter(parts.iter().copied().filter(|part| rule(part)))
        };
        rules
            .iter()
            .map(matching)
            .find(|found| !found.is_empty())
            .unwrap_or_default()
    };
    let is_training = |part: &Part| {
        part.role
            .map_or(part.is_augmented, |role| role == Role::Training)
    };
    let is_validation = |part: &Part| part.role == Some(Role::Validation);
    let is_test = |part: &Part| part.role == Some(Role::Test);
    let train = first_found(&[&is_training, &|part| part.is_augmented]);
    let val = first_found(&[
        &is_validation,
        &is_test,
        &|part| !part.is_augmented,
        &|_| true,
    ]);
    let test = first_found(&[&is_test]);
    if !val.iter().all(|part| is_validation(part)) {
        notes.push(format!(
            "there is no validation split, and Ultralytics needs one, so `val` in data.yaml is {}",
            places(&val)
        ));
    }

    let mut yaml = format!("train: {}\nval: {}\n", places(&train), places(&val));
    if !test.is_empty() {
        yaml += &format!("test: {}\n", places(&test));
    }
    // Any other split gets a key of its own, by which it opens and can be validated.
    for part in &parts {
        let keys = [("train", &train), ("val", &val), ("test", &test)];
        let has_key = keys.iter().any(|(key, members)| {
            let is_alone = matches!(members[..], [only] if only.folder == part.folder);
            part.folder == *key || (is_alone && part.folder.starts_with(key))
        });
        if !has_key && !part.folder.is_empty() {
            yaml += &format!("{}: {}\n", quoted(&part.folder), places(&[part]));
        }
    }
    let names: Vec<String> = contents
        .classes
        .iter()
        .map(|class| quoted(&class.name))
        .collect();
    yaml + &format!("names: [{}]\n", names.join(", "))
}

fn places(parts: &[&Part]) -> String {
    let place = |part: &&Part| quoted(format!("images/{}", part.folder).trim_end_matches('/'));
    match &Vec::from_iter(parts.iter().map(place))[..] {
        [] => "null".to_owned(),
        [only] => only.clone(),
        several => format!("[{}]", several.join(", ")),
    }
}

/// A JSON string is a YAML string too, but for some characters that YAML takes as line breaks or
/// forbids.
fn quoted(text: &str) -> String {
    let escape = |character: char| {
        let is_special = matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        );
        if character.is_control() || is_special {
            format!("\\u{:04x}", u32::from(character))
        } else {
            character.into()
        }
    };
    serde_json::Value::from(text)
        .to_string()
        .chars()
        .map(escape)
        .collect()
}

/// Ultralytics refuses a file that mixes boxes and polygons, so one object without a mask makes
/// boxes of all.
fn rows(image: &Written, losses: &mut Losses) -> Vec<String> {
    let outlines: Option<Vec<_>> = (image.objects.iter())
        .map(|object| outline(object, image.size))
        .collect();
    let mut outlines = outlines.into_iter().flatten();
    let row = |object: &Object| {
        losses.note(Loss::CrowdFlag, object.crowd);
        losses.note(Loss::DifficultFlag, object.difficult);
        losses.add(Loss::Attribute, object.attributes.len());
        let points = match outlines.next() {
            Some((outline, bounds)) => {
                let mut edges = bounds.xyxy().into_iter().zip(object.bbox.xyxy());
                losses.note(
                    Loss::BoxBesideMask,
                    edges.any(|(a, b)| (a - b).abs() > BOX_TOLERANCE),
                );
                outline
            }
            None => {
                losses.note(Loss::Mask, object.mask.is_some());
                let [x, y, width, height] = object
                    .bbox
                    .clipped(image.size)
                    .unwrap_or(object.bbox)
                    .xywh();
                vec![[x + width / 2.0, y + height / 2.0], [width, height]]
            }
        };
        let fractions = points
            .iter()
            .flat_map(|point| [0, 1].map(|axis| point[axis] / image.size[axis] as f32))
            .map(|fraction| format!(" {}", fraction.clamp(0.0, 1.0)));
        format!("{}{}", object.class, String::from_iter(fractions))
    };
    image.objects.iter().map(row).collect()
}

/// The object's mask as one polygon, and its bounds in the image.
fn outline(object: &Object, size: Size) -> Option<(Polygon, BBox)> {
    let outline = object.mask.as_ref()?.outline(size);
    let bounds = BBox::around(outline.iter().copied())?.clipped(size)?;
    Some((outline, bounds))
}
