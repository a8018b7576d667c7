//! Text labels with one object a line: YOLO's, and the six columns of OPIXray and HiXray.

use super::files::{File, IMAGE_EXTENSIONS, MAX_LABEL_BYTES, has_extension, lines};
use super::findings::{Findings, line};
use super::json::Number;
use super::names::MAX_CLASSES;
use super::per_image::Parsed;
use crate::dataset::{Format, decode};
use crate::text::read_text;
use crate::{BBox, Mask, Object, Result, Size};

/// How far past 0 and 1 a normalised value may lie. Beyond it, the value must be in pixels.
const OVERHANG: f64 = 0.5;

/// Which of the two formats most of the first files are in; `None` if there are no files.
pub(super) fn detect<'a>(files: impl Iterator<Item = &'a File>) -> Option<Format> {
    let mut files = files.peekable();
    files.peek()?;
    let is_six_column = |file: &File| {
        let text = read_text(&file.path, MAX_LABEL_BYTES).ok()?;
        let fields = fields(lines(&text).next()?.1);
        Some(
            fields.len() == 6 && Number::parse(fields[5]).is_ok_and(|y2| y2.0 > 1.0)
                || fields.len() >= 6
                    && fields[..2]
                        .iter()
                        .any(|field| Number::parse(field).is_err()),
        )
    };
    let votes: Vec<bool> = files.filter_map(is_six_column).take(9).collect();
    Some(
        if 2 * votes.iter().filter(|&&vote| vote).count() > votes.len() {
            Format::SixColumn
        } else {
            Format::Yolo
        },
    )
}

fn fields(row: &str) -> Vec<&str> {
    row.split_whitespace().collect()
}

fn numbers(fields: &[&str]) -> Result<Vec<f64>, String> {
    fields
        .iter()
        .map(|field| Number::parse(field).map(|number| number.0))
        .collect()
}

pub(super) fn read(
    label: &File,
    image: &File,
    format: Format,
    classes: Option<&[String]>,
    findings: &mut Findings,
) -> Result<Parsed> {
    let text = read_text(&label.path, MAX_LABEL_BYTES)?;
    let mut parsed = Parsed {
        size: decode::read_size(&image.path, None)?,
        ..Parsed::default()
    };
    for (number, row) in lines(&text) {
        let outcome = match format {
            Format::Yolo => yolo(&fields(row), classes, parsed.size, findings),
            _ => six_column(&fields(row), parsed.size, findings).map(|(name, object)| {
                parsed.names.push(name);
                object
            }),
        };
        match outcome {
            Ok(object) => parsed.objects.push(object),
            Err(cause) => findings.refuse(&label.path, line(number), cause),
        }
    }
    Ok(parsed)
}

/// `class cx cy width height`, or `class x y x y x y ...`.
fn yolo(
    fields: &[&str],
    classes: Option<&[String]>,
    size: Size,
    findings: &mut Findings,
) -> Result<Object, String> {
    let values = numbers(fields)?;
    if values.len() < 5 || values.len() % 2 == 0 {
        return Err(format!(
            "it has {} values; a box has 5, and a polygon a class and three or more pairs",
            values.len()
        ));
    }
    let count = classes.map_or(MAX_CLASSES, <[_]>::len);
    let class = Number(values[0])
        .whole()
        .filter(|&class: &u32| (class as usize) < count);
    let class = class.ok_or_else(|| {
        format!(
            "class {} is unknown: ids are whole numbers below {count}",
            fields[0]
        )
    })?;
    if let Some(value) = values[1..]
        .iter()
        .find(|value| !(-OVERHANG..=1.0 + OVERHANG).contains(value))
    {
        return Err(format!(
            "{value} is not normalised: YOLO values are shares of the image, from 0 to 1"
        ));
    }
    let points: Vec<[f64; 2]> = values[1..]
        .as_chunks()
        .0
        .iter()
        .map(|&[x, y]| [x * f64::from(size[0]), y * f64::from(size[1])])
        .collect();
    if let [[x, y], [width, height]] = points[..] {
        let corners = [
            x - width / 2.0,
            y - height / 2.0,
            x + width / 2.0,
            y + height / 2.0,
        ];
        return Ok(Object::new(findings.bbox(corners, size)?, class));
    }
    let mask = Mask::from_polygons(vec![
        points
            .iter()
            .map(|point| point.map(|value| value as f32))
            .collect(),
    ])
    .map_err(|error| error.to_string())?;
    let corners = mask.bounds().map(BBox::xyxy).unwrap_or_default();
    Ok(Object::new(findings.bbox(corners.map(f64::from), size)?, class).with_mask(mask))
}

/// `file class x1 y1 x2 y2`, where the file and the class may hold spaces.
fn six_column(
    fields: &[&str],
    size: Size,
    findings: &mut Findings,
) -> Result<(String, Object), String> {
    let Some((words @ [_, _, ..], corners)) = fields.split_last_chunk::<4>() else {
        return Err(format!(
            "it has {} columns, not `file class x1 y1 x2 y2`",
            fields.len()
        ));
    };
    let file_end = words[..words.len() - 1]
        .iter()
        .position(|word| has_extension(word, &IMAGE_EXTENSIONS))
        .unwrap_or(0);
    let corners = numbers(corners)?;
    let bbox = findings.bbox([corners[0], corners[1], corners[2], corners[3]], size)?;
    Ok((words[file_end + 1..].join(" "), Object::new(bbox, 0)))
}
