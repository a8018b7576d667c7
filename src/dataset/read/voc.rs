//! Pascal VOC XML.

use roxmltree::{Document, Node, ParsingOptions};

use super::files::{File, MAX_LABEL_BYTES};
use super::findings::{Findings, Repair, line};
use super::json::Number;
use super::per_image::Parsed;
use crate::dataset::decode;
use crate::{Error, Object, Result, Size, text};

/// The most XML nodes in one file: some 40,000 objects.
const MAX_NODES: u32 = 1_000_000;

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
        .map_err(|cause| Error::file(&label.path, format!("not valid XML: {cause}")))?;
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
        (number, counted) = (number + text[counted..start].matches('\n').count(), start);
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
            .and_then(|label| encoding_rs::Encoding::for_label(&label.ok()?)),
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
    let name = match (value(node, "name"), boxes.is_empty()) {
        (Some(name), false) => name,
        (Some(name), true) => return Err(format!("object {name:?} has no <bndbox>")),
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
    for bndbox in boxes {
        let edge = |tag| {
            let text =
                value(bndbox, tag).ok_or_else(|| format!("object {name:?} has no <{tag}>"))?;
            Number::parse(&text)
                .map(|number| number.0)
                .map_err(|cause| format!("<{tag}> of object {name:?}: {cause}"))
        };
        let origin = f64::from(u8::from(one_based));
        let corners = [
            edge("xmin")? - origin,
            edge("ymin")? - origin,
            edge("xmax")?,
            edge("ymax")?,
        ];
        parsed.objects.push(Object {
            difficult,
            ..Object::new(findings.bbox(corners, parsed.size)?, 0)
        });
        parsed.names.push(name.clone());
    }
    Ok(())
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
