//! COCO's masks: polygons, or run lengths down the columns.

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::json::Number;
use crate::geometry::{Rect, raster, span};
use crate::{Mask, Polygon, Size};

/// A `segmentation` value as it is written.
#[derive(Default)]
pub(crate) enum Segmentation {
    #[default]
    Absent,
    Polygons(Vec<Vec<Number>>),
    Runs {
        size: [Number; 2],
        counts: Value,
    },
}

impl Segmentation {
    /// The mask in an image of this size, and how many polygons had too few corners to count.
    pub fn into_mask(self, image: Size) -> Result<(Option<Mask>, usize), String> {
        match self {
            Self::Absent => Ok((None, 0)),
            Self::Polygons(lists) => {
                if let Some(odd) = lists.iter().find(|list| list.len() % 2 == 1) {
                    return Err(format!(
                        "a polygon has an odd number of values, {}",
                        odd.len()
                    ));
                }
                let corners = |list: &Vec<Number>| {
                    list.as_chunks()
                        .0
                        .iter()
                        .map(|corner| corner.map(Number::f32))
                        .collect()
                };
                let polygons: Vec<Polygon> = lists
                    .iter()
                    .filter(|list| list.len() >= 6)
                    .map(corners)
                    .collect();
                let degenerate = lists
                    .iter()
                    .filter(|list| (1..6).contains(&list.len()))
                    .count();
                let mask = (!polygons.is_empty())
                    .then(|| Mask::from_polygons(polygons))
                    .transpose();
                Ok((mask.map_err(|error| error.to_string())?, degenerate))
            }
            Self::Runs {
                size: [Number(height), Number(width)],
                counts,
            } => {
                if [width, height] != image.map(f64::from) {
                    return Err(format!(
                        "its mask is {width}×{height}, but the image is {}×{}",
                        image[0], image[1]
                    ));
                }
                let counts = match counts {
                    Value::String(text) => {
                        hotcoco::mask::rle_from_string(&text, image[1], image[0])
                            .map_err(|error| error.to_string())?
                            .counts
                    }
                    list => {
                        Vec::deserialize(list).map_err(|error| format!("mask counts: {error}"))?
                    }
                };
                Ok((Some(from_counts(&counts, image)?), 0))
            }
        }
    }
}

fn from_counts(counts: &[u32], [width, height]: Size) -> Result<Mask, String> {
    let total: u64 = counts.iter().copied().map(u64::from).sum();
    if total > Rect::whole([width, height]).area() {
        return Err(format!(
            "its mask's runs cover {total} pixels, more than {width}×{height}"
        ));
    }
    // The runs as spans of the transposed image.
    let mut columns = Vec::new();
    let mut at = 0;
    for (run, &count) in counts.iter().enumerate() {
        let end = at + count;
        while run % 2 == 1 && at < end {
            let x = at / height;
            let top = at % height;
            let length = (end - at).min(height - top);
            columns.push(span::Span {
                y: x,
                left: top,
                right: top + length,
            });
            at += length;
        }
        at = end;
    }
    Ok(Mask::from_spans(raster::transpose(&columns)))
}

/// The mask as alternating runs of outside and inside pixels, down the columns.
pub(crate) fn to_counts(mask: &Mask, [width, height]: Size) -> Vec<u32> {
    let mut counts: Vec<u32> = Vec::new();
    let mut at = 0;
    for column in raster::transpose(&mask.spans([width, height])) {
        let start = column.y * height + column.left;
        let length = column.right - column.left;
        match counts.last_mut() {
            Some(run) if start == at => *run += length,
            _ => counts.extend([start - at, length]),
        }
        at = start + length;
    }
    counts.extend(Some(width * height - at).filter(|&rest| rest > 0));
    counts
}

impl<'de> Deserialize<'de> for Segmentation {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(Shapes)
    }
}

struct Shapes;

impl<'de> Visitor<'de> for Shapes {
    type Value = Segmentation;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a list of polygons, or run lengths")
    }

    fn visit_unit<E>(self) -> Result<Segmentation, E> {
        Ok(Segmentation::Absent)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Segmentation, E> {
        if text.is_empty() {
            Ok(Segmentation::Absent)
        } else {
            Err(E::invalid_value(de::Unexpected::Str(text), &self))
        }
    }

    /// A list of polygons, or one polygon alone: as a flat list, or as a list of corners.
    fn visit_seq<A: SeqAccess<'de>>(self, mut parts: A) -> Result<Segmentation, A::Error> {
        let mut polygons = Vec::new();
        let mut flat = Vec::new();
        while let Some(part) = parts.next_element()? {
            match part {
                Part::List(values) => polygons.push(values),
                Part::Value(value) => flat.push(value),
            }
        }
        if !flat.is_empty() && !polygons.is_empty() {
            return Err(de::Error::custom("it mixes numbers and lists"));
        } else if !flat.is_empty() {
            polygons.push(flat);
        } else if polygons.len() >= 3 && polygons.iter().all(|values| values.len() == 2) {
            polygons = vec![polygons.concat()];
        }
        Ok(Segmentation::Polygons(polygons))
    }

    fn visit_map<A: MapAccess<'de>>(self, entries: A) -> Result<Segmentation, A::Error> {
        #[derive(Deserialize)]
        struct Keys {
            size: Option<[Number; 2]>,
            counts: Option<Value>,
        }
        match Keys::deserialize(de::value::MapAccessDeserializer::new(entries))? {
            Keys {
                size: Some(size),
                counts: Some(counts),
            } => Ok(Segmentation::Runs { size, counts }),
            Keys {
                size: None,
                counts: None,
            } => Ok(Segmentation::Absent),
            _ => Err(de::Error::custom(
                "run lengths need both `size` and `counts`",
            )),
        }
    }
}

/// One element of a `segmentation` list.
enum Part {
    List(Vec<Number>),
    Value(Number),
}

impl<'de> Deserialize<'de> for Part {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        deserializer.deserialize_any(PartVisitor)
    }
}

/// An untagged enum would do, but it buffers every value.
struct PartVisitor;

impl<'de> Visitor<'de> for PartVisitor {
    type Value = Part;

    fn expecting(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str("a polygon or a coordinate")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, values: A) -> Result<Part, A::Error> {
        Vec::deserialize(de::value::SeqAccessDeserializer::new(values)).map(Part::List)
    }

    fn visit_f64<E>(self, value: f64) -> Result<Part, E> {
        Ok(Part::Value(Number(value)))
    }

    fn visit_i64<E: de::Error>(self, value: i64) -> Result<Part, E> {
        self.visit_f64(value as f64)
    }

    fn visit_u64<E: de::Error>(self, value: u64) -> Result<Part, E> {
        self.visit_f64(value as f64)
    }

    fn visit_str<E: de::Error>(self, text: &str) -> Result<Part, E> {
        Number::parse(text).map(Part::Value).map_err(E::custom)
    }
}
