//! Pascal VOC XML, with its lists of images.

use std::collections::HashSet;
use std::path::Path;

use quick_xml::escape::escape;
use serde_json::Value;

use super::contents::{Contents, Written};
use super::files::{create_list, create_text};
use super::loss::{Loss, Losses};
use crate::dataset::Class;
use crate::{Error, Mask, Object, Polygon, Result};

pub(super) const LISTS: &str = "ImageSets/Main";

/// The elements of an `<object>` that no attribute may repeat.
const OWN_TAGS: [&str; 5] = ["name", "bndbox", "polygon", "difficult", "object"];

/// The elements that VOC's own tools expect, and their values where nothing is known.
const EXPECTED_TAGS: [(&str, &str); 2] = [("pose", "Unspecified"), ("truncated", "0")];

/// VOC tells classes apart by their trimmed names alone.
pub(super) fn check_classes(classes: &[Class]) -> Result<()> {
    let mut names = HashSet::new();
    for Class { name, .. } in classes {
        if name.contains(char::is_control) || name.trim().is_empty() || !names.insert(name.trim()) {
            return Err(Error::invalid(
                format_args!("class {name:?}"),
                "VOC cannot hold a name that is blank, repeated or has control characters",
            ));
        }
    }
    Ok(())
}

pub(super) fn write(
    root: &Path,
    contents: &Contents<'_>,
    losses: &mut Losses,
) -> Result<&'static [&'static str]> {
    for part in contents.parts {
        for image in &part.images {
            let path = root.join(format!("Annotations/{}.xml", part.stem_path(image)));
            create_text(&path, &document(image, contents.classes, losses))?;
        }
        let names: &[&str] = match &part.folder[..] {
            "" => &["train", "all"],
            folder => &[folder],
        };
        for name in names {
            let images = part.images.iter().map(|image| part.stem_path(image));
            create_list(&root.join(format!("{LISTS}/{name}.txt")), images)?;
        }
    }
    // This keeps the classes' order, and those without objects.
    let names = contents.classes.iter().map(|class| &class.name);
    create_list(&root.join("classes.txt"), names)?;
    Ok(&["classes.txt", "ImageSets", "Annotations"])
}

fn document(image: &Written, classes: &[Class], losses: &mut Losses) -> String {
    let file = escape(image.name());
    let [width, height] = image.size;
    let depth = image.channels;
    let objects: String = (image.objects.iter())
        .map(|object| object_element(object, &classes[object.class as usize], losses))
        .collect();
    format!(
        "<annotation>
  <filename>{file}</filename>
  <size><width>{width}</width><height>{height}</height><depth>{depth}</depth></size>
{objects}</annotation>
"
    )
}

fn object_element(object: &Object, class: &Class, losses: &mut Losses) -> String {
    let [x1, y1, x2, y2] = object.bbox.xyxy();
    let mut children = vec![
        format!("<name>{}</name>", escape(&class.name)),
        format!("<difficult>{}</difficult>", u8::from(object.difficult)),
        format!(
            "<bndbox><xmin>{x1}</xmin><ymin>{y1}</ymin><xmax>{x2}</xmax><ymax>{y2}</ymax></bndbox>"
        ),
    ];
    for (tag, unset) in EXPECTED_TAGS {
        if !object.attributes.contains_key(tag) {
            children.push(format!("<{tag}>{unset}</{tag}>"));
        }
    }
    for (key, value) in &object.attributes {
        let is_free = !OWN_TAGS.iter().any(|tag| tag.eq_ignore_ascii_case(key));
        let element = attribute_element(key, value).filter(|_| is_free);
        losses.note(Loss::Attribute, element.is_none());
        children.extend(element);
    }
    let polygons = object.mask.as_ref().and_then(Mask::polygons);
    losses.note(Loss::Mask, object.mask.is_some() && polygons.is_none());
    losses.note(Loss::CrowdFlag, object.crowd);
    children.extend(polygons.unwrap_or_default().iter().map(polygon_element));
    format!("  <object>\n    {}\n  </object>\n", children.join("\n    "))
}

fn polygon_element(polygon: &Polygon) -> String {
    let corner = |(n, [x, y]): (usize, &[f32; 2])| format!("<x{n}>{x}</x{n}><y{n}>{y}</y{n}>");
    let corners: String = (1..).zip(polygon).map(corner).collect();
    format!("<polygon>{corners}</polygon>")
}

/// A list repeats its tag. `None` if XML cannot hold the key or the value.
fn attribute_element(key: &str, value: &Value) -> Option<String> {
    let is_tag = key.starts_with(|c: char| c.is_ascii_alphabetic() || c == '_')
        && key
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "_-.".contains(c))
        && !key.eq_ignore_ascii_case("object");
    let is_forbidden =
        |c: char| (c.is_control() && !"\t\n".contains(c)) || matches!(c, '\u{fffe}' | '\u{ffff}');
    let content = match value {
        _ if !is_tag => return None,
        Value::Null => return None,
        Value::Array(values) if values.is_empty() || values.iter().any(Value::is_array) => {
            return None;
        }
        Value::Array(values) => {
            return values
                .iter()
                .map(|value| attribute_element(key, value))
                .collect();
        }
        Value::Object(entries) => (entries.iter())
            .map(|(key, value)| attribute_element(key, value))
            .collect::<Option<_>>()?,
        Value::String(text) if text.contains(is_forbidden) => return None,
        Value::String(text) => escape(text).into_owned(),
        Value::Bool(flag) => u8::from(*flag).to_string(),
        Value::Number(number) => number.to_string(),
    };
    Some(format!("<{key}>{content}</{key}>"))
}
