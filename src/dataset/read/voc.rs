//! Pascal VOC XML.

use roxmltree::{Document, Node, ParsingOptions};
use serde_json::Value;
use serde_json::map::Entry;

use super::files::{File, MAX_LABEL_BYTES};
use super::findings::{Findings, Repair, line};
use super::json::Number;
use super::parsed::Parsed;
use crate::dataset::decode;
use crate::{Attributes, Error, Mask, Object, Result, Size, text};

/// The most XML nodes in one file: some 40,000 objects.
const MAX_NODES: u32 = 1_000_000;

/// How deep an object's attributes may nest.
const MAX_ATTRIBUTE_DEPTH: usize = 8;

/// The elements of an `<object>` that are not attributes.
const OWN_TAGS: [&str; 5] = ["name", "bndbox", "polygon", "difficult", "object"];

#[derive(Debug, thiserror::Error)]
#[error("not valid XML: {0}")]
struct InvalidXml(#[source] roxmltree::Error);

pub(super) fn read(
    label: &File,
    image: &File,
    one_based: bool,
    findings: &mut Findings,
) -> Result<Parsed> {
    let bytes = text::read_bytes(&label.path, MAX_LABEL_BYTES)?;
    let encoding = declared_encoding(&bytes);
    let text = text::decode(&label.path, bytes, encoding)?;
    let options = ParsingOptions {
        allow_dtd: true,
        nodes_limit: MAX_NODES,
        ..ParsingOptions::default()
    };
    let xml = text.trim_start();
    let document = Document::parse_with_options(xml, options)
        .map_err(|cause| Error::file_caused_by(&label.path, InvalidXml(cause)))?;
    let root = document.root_element();
    if !is(root, "annotation") {
        return Err(Error::file(
            &label.path,
            format!(
                "its root is <{}>, not VOC's <annotation>",
                root.tag_name().name()
            ),
        ));
    }

    let side = |name| {
        Number::parse(&value(children(root, "size").next()?, name)?)
            .ok()?
            .whole()
            .filter(|&side: &u32| side > 0)
    };
    let stated = side("width").zip(side("height")).map(Size::from);
    let mut parsed = Parsed {
        size: decode::read_size(&image.path, stated)?,
        ..Parsed::default()
    };
    // Lines are counted as the objects pass, since counting from the top for each is quadratic.
    let mut number = 1;
    let mut counted = 0;
    for node in root.descendants().filter(|&node| is(node, "object")) {
        let start = (text.len() - xml.len() + node.range().start).max(counted);
        number += text[counted..start].matches('\n').count();
        counted = start;
        if let Err(cause) = object(node, one_based, &mut parsed, findings) {
            findings.refuse(&label.path, line(number), cause);
        }
    }
    Ok(parsed)
}

fn declared_encoding(bytes: &[u8]) -> &'static encoding_rs::Encoding {
    let declared = match quick_xml::Reader::from_reader(bytes).read_event() {
        Ok(quick_xml::events::Event::Decl(declaration)) => declaration
            .encoding()
            .and_then(|label| encoding_rs::Encoding::for_label(label.ok()?.as_bytes())),
        _ => None,
    };
    // A declaration that could be read as ASCII is not in UTF-16, whatever it says.
    declared.map_or(encoding_rs::UTF_8, |encoding| encoding.output_encoding())
}

fn object(
    node: Node<'_, '_>,
    one_based: bool,
    parsed: &mut Parsed,
    findings: &mut Findings,
) -> Result<(), String> {
    let boxes: Vec<_> = children(node, "bndbox")
        .filter(|bndbox| bndbox.children().any(|edge| content(edge).is_some()))
        .collect();
    let mask = mask(node, findings)?;
    let name = match (value(node, "name"), boxes.is_empty() && mask.is_none()) {
        (Some(name), false) => name,
        (Some(name), true) => return Err(format!("object {name:?} has no <bndbox> or <polygon>")),
        (None, false) => return Err("an object has a box but no <name>".into()),
        (None, true) if node.has_attribute("name") => {
            return Err("an object is written as attributes, not as VOC's elements".into());
        }
        (None, true) => {
            findings.repaired(Repair::EmptyObject, 1);
            return Ok(());
        }
    };
    let difficult = value(node, "difficult").is_some_and(|flag| {
        flag.eq_ignore_ascii_case("true") || Number::parse(&flag).is_ok_and(|flag| flag.0 != 0.0)
    });
    let mut corners = Vec::new();
    for bndbox in boxes {
        let edge = |tag| number(bndbox, tag).map_err(|cause| format!("object {name:?}: {cause}"));
        let origin = f64::from(u8::from(one_based));
        corners.push([
            edge("xmin")? - origin,
            edge("ymin")? - origin,
            edge("xmax")?,
            edge("ymax")?,
        ]);
    }
    if corners.is_empty() {
        let bounds = mask.as_ref().and_then(Mask::bounds);
        corners.extend(bounds.map(|bounds| bounds.xyxy().map(f64::from)));
    }
    // Several boxes are several objects, and the mask cannot be each one's.
    let mask = mask.filter(|_| corners.len() == 1);
    let attributes = attributes(node);
    for corners in corners {
        parsed.objects.push(Object {
            difficult,
            mask: mask.clone(),
            attributes: attributes.clone(),
            ..Object::new(findings.bbox(corners, parsed.size)?, 0)
        });
        parsed.names.push(name.clone());
    }
    Ok(())
}

/// The object's polygons: `<x1>`, `<y1>`, `<x2>` and so on, or LabelMe's `<pt>` with `<x>` and
/// `<y>`.
fn mask(object: Node<'_, '_>, findings: &mut Findings) -> Result<Option<Mask>, String> {
    let mut polygons = Vec::new();
    for polygon in children(object, "polygon") {
        let mut axes: [Vec<f32>; 2] = Default::default();
        for node in polygon.descendants() {
            let tag = node.tag_name().name();
            let axis = match tag.trim_end_matches(|c: char| c.is_ascii_digit()) {
                "x" | "X" => &mut axes[0],
                "y" | "Y" => &mut axes[1],
                _ => continue,
            };
            let value = Number::parse(&content(node).unwrap_or_default());
            axis.push(
                value
                    .map_err(|cause| format!("<{tag}> of a polygon: {cause}"))?
                    .f32(),
            );
        }
        let [xs, ys] = axes;
        if xs.len() != ys.len() {
            return Err(format!(
                "a polygon has {} x and {} y values",
                xs.len(),
                ys.len()
            ));
        } else if xs.len() >= 3 {
            polygons.push(xs.into_iter().zip(ys).map(Into::into).collect());
        } else if !xs.is_empty() {
            findings.repaired(Repair::DegeneratePolygon, 1);
        }
    }
    let mask = (!polygons.is_empty()).then(|| Mask::from_polygons(polygons));
    mask.transpose().map_err(|error| error.to_string())
}

/// The object's other elements, but for the two values that labelling tools write for "not set".
fn attributes(object: Node<'_, '_>) -> Attributes {
    let is_attribute = |node: &Node<'_, '_>| {
        let is_unset =
            |tag, unset| is(*node, tag) && node.text().is_some_and(|text| text.trim() == unset);
        !OWN_TAGS.iter().any(|tag| is(*node, tag))
            && !is_unset("pose", "Unspecified")
            && !is_unset("truncated", "0")
    };
    to_map(object.children().filter(is_attribute), MAX_ATTRIBUTE_DEPTH)
}

/// Elements by tag. One with children is a map itself, and a repeated one a list.
fn to_map<'a, 'input: 'a>(
    nodes: impl Iterator<Item = Node<'a, 'input>>,
    depth: usize,
) -> Attributes {
    let mut map = Attributes::new();
    for node in nodes.filter(Node::is_element) {
        let value = if node.first_element_child().is_some() && depth > 0 {
            Value::Object(to_map(node.children(), depth - 1))
        } else if let Some(text) = content(node) {
            to_scalar(text)
        } else {
            continue;
        };
        match map.entry(node.tag_name().name()) {
            Entry::Vacant(entry) => drop(entry.insert(value)),
            Entry::Occupied(entry) => match entry.into_mut() {
                Value::Array(values) => values.push(value),
                first => *first = Value::Array(vec![first.take(), value]),
            },
        }
    }
    map
}

/// A number only if it would be written the same again, so that `007` stays text.
fn to_scalar(text: String) -> Value {
    match text.parse::<serde_json::Number>() {
        Ok(number) if number.to_string() == text => number.into(),
        _ => text.into(),
    }
}

fn number(node: Node<'_, '_>, tag: &str) -> Result<f64, String> {
    let text = value(node, tag).ok_or_else(|| format!("it has no <{tag}>"))?;
    let number = Number::parse_with_comma(&text).map_err(|cause| format!("<{tag}>: {cause}"))?;
    Ok(number.0)
}

fn is(node: Node<'_, '_>, tag: &str) -> bool {
    node.tag_name().name().eq_ignore_ascii_case(tag)
}

/// Direct children only: `<owner>` and `<part>` have a `<name>` of their own.
fn children<'a, 'input>(
    node: Node<'a, 'input>,
    tag: &'a str,
) -> impl Iterator<Item = Node<'a, 'input>> {
    node.children().filter(move |&child| is(child, tag))
}

fn value(node: Node<'_, '_>, tag: &str) -> Option<String> {
    children(node, tag).find_map(content)
}

/// An element's trimmed text, comments left out, unless it is blank.
fn content(node: Node<'_, '_>) -> Option<String> {
    let text: String = node
        .children()
        .filter(Node::is_text)
        .filter_map(|part| part.text())
        .collect();
    Some(text.trim().to_owned()).filter(|text| !text.is_empty())
}
