//! Text labels with one object a line: YOLO's, and the six columns of OPIXray and HiXray.

use std::ops::RangeInclusive;

use super::files::{File, MAX_LABEL_BYTES, is_image, lines};
use super::findings::{Findings, Repair, line};
use super::json::Number;
use super::parsed::Parsed;
use crate::dataset::{Format, decode};
use crate::text::read_text;
use crate::{BBox, Mask, Object, Result, Size};

/// A normalised value may lie half an image past 0 and 1. Beyond that, it must be in pixels.
const NORMALISED: RangeInclusive<f64> = -0.5..=1.5;

/// The values of a YOLO box: its class, centre and size.
const BOX_VALUES: usize = 5;

/// How many files vote on the format.
const VOTERS: usize = 9;

/// What a dataset states about its YOLO rows.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Yolo {
    pub class_count: usize,
    /// How many values follow the box in a row with keypoints; 0 if there are none.
    pub keypoint_values: usize,
}

/// Which of the two formats most of the first files are in; `None` if there are no files.
pub(super) fn detect<'a>(files: impl Iterator<Item = &'a File>) -> Option<Format> {
    let mut files = files.peekable();
    files.peek()?;
    let vote = |file: &File| {
        let text = read_text(&file.path, MAX_LABEL_BYTES).ok()?;
        Some(is_six_column(&fields(lines(&text).next()?.1)))
    };
    let votes: Vec<bool> = files.filter_map(vote).take(VOTERS).collect();
    let for_six_column = votes.iter().filter(|&&vote| vote).count();
    Some(if 2 * for_six_column > votes.len() {
        Format::SixColumn
    } else {
        Format::Yolo
    })
}

fn is_six_column(fields: &[&str]) -> bool {
    let number = |field: &&str| Number::parse_with_comma(field).ok();
    let in_pixels = |field| number(field).is_some_and(|value| !NORMALISED.contains(&value.0));
    match fields {
        [file, class, _, _, _, _, ..] if number(file).is_none() || number(class).is_none() => true,
        // A YOLO row's sixth value may be a track id, so the others must tell.
        [_, _, corners @ .., _] if fields.len() == 6 => corners.iter().any(in_pixels),
        _ => false,
    }
}

/// The row's values. Spaces part them, or else semicolons, or else commas: a comma is a decimal
/// mark wherever something else parts the values.
fn fields(row: &str) -> Vec<&str> {
    let parted = |is_separator: fn(char) -> bool| -> Vec<&str> {
        row.split(is_separator)
            .map(|field| field.trim().trim_matches([',', ';']))
            .filter(|field| !field.is_empty())
            .collect()
    };
    let by_spaces = parted(char::is_whitespace);
    if by_spaces.len() >= BOX_VALUES {
        return by_spaces;
    }
    let others = [parted(|c| c == ';'), parted(|c| c == ',')];
    let whole_row = others.into_iter().find(|fields| fields.len() >= BOX_VALUES);
    whole_row.unwrap_or(by_spaces)
}

fn numbers(fields: &[&str]) -> Result<Vec<f64>, String> {
    fields
        .iter()
        .map(|field| Number::parse_with_comma(field).map(|number| number.0))
        .collect()
}

pub(super) fn read_yolo(
    label: &File,
    image: &File,
    yolo: Yolo,
    findings: &mut Findings,
) -> Result<Parsed> {
    read(label, image, findings, |fields, parsed, findings| {
        parsed
            .objects
            .push(yolo.object(fields, parsed.size, findings)?);
        Ok(())
    })
}

pub(super) fn read_six_column(
    label: &File,
    image: &File,
    findings: &mut Findings,
) -> Result<Parsed> {
    read(label, image, findings, add_six_column)
}

fn read(
    label: &File,
    image: &File,
    findings: &mut Findings,
    add_row: impl Fn(&[&str], &mut Parsed, &mut Findings) -> Result<(), String>,
) -> Result<Parsed> {
    let text = read_text(&label.path, MAX_LABEL_BYTES)?;
    let mut parsed = Parsed {
        size: decode::read_size(&image.path, None)?,
        ..Parsed::default()
    };
    for (number, row) in lines(&text) {
        let fields = fields(row);
        // A spreadsheet saves an empty row as its separators alone.
        if !fields.is_empty()
            && let Err(cause) = add_row(&fields, &mut parsed, findings)
        {
            findings.refuse(&label.path, line(number), cause);
        }
    }
    Ok(parsed)
}

impl Yolo {
    /// `class cx cy width height`, perhaps with more after it, or `class x y x y x y ...`.
    fn object(
        self,
        fields: &[&str],
        size: Size,
        findings: &mut Findings,
    ) -> Result<Object, String> {
        // No YOLO value reaches a thousand, so every comma in one marks decimals.
        let parse = |field: &&str| {
            Number::parse(field)
                .or_else(|cause| Number::parse(&field.replace(',', ".")).map_err(|_| cause))
        };
        let values = fields
            .iter()
            .map(|field| parse(field).map(|number| number.0));
        let mut values = values.collect::<Result<Vec<f64>, _>>()?;
        let surplus = match values.len().checked_sub(BOX_VALUES) {
            Some(0) => None,
            Some(extra) if extra == self.keypoint_values => Some(Repair::Keypoints),
            Some(1) => Some(Repair::ExtraColumn),
            Some(extra) if extra % 2 == 0 => None,
            _ => {
                return Err(format!(
                    "it has {} values; a box has 5, and a polygon a class and three or more pairs. \
                     Keypoints need `kpt_shape` in data.yaml",
                    values.len()
                ));
            }
        };
        if let Some(repair) = surplus {
            values.truncate(BOX_VALUES);
            findings.repaired(repair, 1);
        }

        let count = self.class_count;
        let class = Number(values[0]).whole();
        let Some(class) = class.filter(|&class: &u32| (class as usize) < count) else {
            let id = fields[0];
            return Err(format!(
                "class {id} is unknown: ids are whole numbers below {count}"
            ));
        };
        if let Some(value) = values[1..].iter().find(|value| !NORMALISED.contains(value)) {
            return Err(format!(
                "{value} is not normalised: YOLO values are fractions of the image, from 0 to 1"
            ));
        }
        let [width, height] = size.map(f64::from);
        let (pairs, _) = values[1..].as_chunks();
        let points: Vec<[f64; 2]> = pairs
            .iter()
            .map(|&[x, y]| [x * width, y * height])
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
        let polygon = points.iter().map(|point| point.map(|value| value as f32));
        let mask =
            Mask::from_polygons(vec![polygon.collect()]).map_err(|error| error.to_string())?;
        let corners = mask.bounds().map(BBox::xyxy).unwrap_or_default();
        Ok(Object::new(findings.bbox(corners.map(f64::from), size)?, class).with_mask(mask))
    }
}

/// `file class x1 y1 x2 y2`, where the file and the class may hold spaces.
fn add_six_column(
    fields: &[&str],
    parsed: &mut Parsed,
    findings: &mut Findings,
) -> Result<(), String> {
    let Some((words @ [_, _, ..], corners)) = fields.split_last_chunk::<4>() else {
        return Err(format!(
            "it has {} columns, not `file class x1 y1 x2 y2`",
            fields.len()
        ));
    };
    let file_end = words[..words.len() - 1]
        .iter()
        .position(|word| is_image(word))
        .unwrap_or(0);
    let corners = numbers(corners)?;
    let bbox = findings.bbox(
        [corners[0], corners[1], corners[2], corners[3]],
        parsed.size,
    )?;
    parsed.objects.push(Object::new(bbox, 0));
    parsed.names.push(words[file_end + 1..].join(" "));
    Ok(())
}
