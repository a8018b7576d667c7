use std::path::Path;

use quick_xml::escape::escape;

use super::{Loss, Losses, Part, Written, create_text};
use crate::dataset::Class;
use crate::{Error, Result};

pub(super) fn write(
    root: &Path,
    classes: &[Class],
    parts: &[Part],
    losses: &mut Losses,
) -> Result<&'static [&'static str]> {
    // VOC tells classes apart by their trimmed names alone.
    let mut names = std::collections::HashSet::new();
    if let Some(class) = classes.iter().find(|class| {
        class.name.contains(char::is_control)
            || class.name.trim().is_empty()
            || !names.insert(class.name.trim())
    }) {
        return Err(Error::invalid(
            format_args!("class {:?}", class.name),
            "VOC cannot hold a name that is blank, repeated or has control characters",
        ));
    }
    for part in parts {
        for image in &part.images {
            let path = root
                .join("Annotations")
                .join(&part.folder)
                .join(format!("{}.xml", image.stem));
            create_text(&path, &document(image, classes, losses))?;
        }
    }
    // This keeps the classes' order, and those without objects.
    create_text(
        &root.join("classes.txt"),
        &String::from_iter(classes.iter().map(|class| format!("{}\n", class.name))),
    )?;
    Ok(&["classes.txt", "Annotations"])
}

fn document(image: &Written, classes: &[Class], losses: &mut Losses) -> String {
    let file = escape(image.name());
    let [width, height] = image.size;
    let depth = image.channels;
    let objects = image.objects.iter().map(|object| {
        losses.note(Loss::Mask, object.mask.is_some());
        losses.note(Loss::CrowdFlag, object.crowd);
        let name = escape(&classes[object.class as usize].name);
        let difficult = u8::from(object.difficult);
        let [x1, y1, x2, y2] = object.bbox.xyxy();
        format!(
            "  <object>
    <name>{name}</name>
    <difficult>{difficult}</difficult>
    <bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>
  </object>
"
        )
    });
    let objects = String::from_iter(objects);
    format!(
        "<annotation>
  <filename>{file}</filename>
  <size><width>{width}</width><height>{height}</height><depth>{depth}</depth></size>
{objects}</annotation>
"
    )
}
