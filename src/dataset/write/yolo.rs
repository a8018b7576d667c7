use std::path::Path;

use super::{Loss, Losses, Part, create_text};
use crate::dataset::Class;
use crate::{Object, Result, Size};

pub(super) fn write(
    root: &Path,
    classes: &[Class],
    parts: &[Part],
    losses: &mut Losses,
) -> Result<&'static [&'static str]> {
    for part in parts {
        for image in &part.images {
            let rows: String = image
                .objects
                .iter()
                .map(|object| row(object, image.size, losses))
                .collect();
            create_text(
                &root
                    .join("labels")
                    .join(&part.folder)
                    .join(format!("{}.txt", image.stem)),
                &rows,
            )?;
        }
    }
    // Every name is a JSON string, which is a YAML string too, whatever it holds.
    let quoted = |text: &str| {
        serde_json::Value::from(text)
            .to_string()
            .chars()
            .map(escape_for_yaml)
            .collect::<String>()
    };
    let key = |folder: &str| {
        quoted(match folder {
            "" => "train",
            "valid" if parts.iter().all(|part| part.folder != "val") => "val",
            other => other,
        })
    };
    let splits = parts
        .iter()
        .filter(|part| part.folder != "names")
        .map(|part| {
            format!(
                "{}: {}\n",
                key(&part.folder),
                quoted(&format!("images/{}", part.folder))
            )
        });
    let names: Vec<String> = classes.iter().map(|class| quoted(&class.name)).collect();
    create_text(
        &root.join("data.yaml"),
        &format!(
            "{}names: [{}]\n",
            String::from_iter(splits),
            names.join(", ")
        ),
    )?;
    Ok(&["data.yaml", "labels"])
}

/// JSON allows some characters in a string that YAML takes as line breaks or forbids.
fn escape_for_yaml(character: char) -> String {
    if character.is_control()
        || matches!(
            character,
            '\u{2028}' | '\u{2029}' | '\u{feff}' | '\u{fffe}' | '\u{ffff}'
        )
    {
        format!("\\u{:04x}", u32::from(character))
    } else {
        character.into()
    }
}

fn row(object: &Object, size: Size, losses: &mut Losses) -> String {
    losses.note(Loss::CrowdFlag, object.crowd);
    losses.note(Loss::DifficultFlag, object.difficult);
    let mut points = object
        .mask
        .as_ref()
        .map(|mask| mask.outline(size))
        .unwrap_or_default();
    match crate::BBox::around(points.iter().copied()).and_then(|bounds| bounds.clipped(size)) {
        Some(bounds) => losses.note(
            Loss::BoxBesideMask,
            bounds
                .xyxy()
                .iter()
                .zip(object.bbox.xyxy())
                .any(|(a, b)| (a - b).abs() > 1.0),
        ),
        None => {
            losses.note(Loss::Mask, object.mask.is_some());
            let [x, y, width, height] = object.bbox.clipped(size).unwrap_or(object.bbox).xywh();
            points = vec![[x + width / 2.0, y + height / 2.0], [width, height]];
        }
    }
    let shares = points
        .iter()
        .flat_map(|point| [0, 1].map(|axis| (point[axis] / size[axis] as f32).clamp(0.0, 1.0)));
    format!(
        "{}{}\n",
        object.class,
        String::from_iter(shares.map(|share| format!(" {share}")))
    )
}
