//! COCO's masks: polygons, or run lengths down the columns.

use serde::de::{self, MapAccess, SeqAccess, Visitor};
use serde::{Deserialize, Deserializer};
use serde_json::Value;

use super::json::Number;
use crate::geometry::{Rect, span};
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
    Ok(Mask::from_spans(span::transpose(&columns)))
}

/// The mask as alternating runs of outside and inside pixels, down the columns.
pub(crate) fn to_counts(mask: &Mask, [width, height]: Size) -> Vec<u32> {
    let (mut counts, mut at): (Vec<u32>, u32) = (Vec::new(), 0);
    for column in span::transpose(&mask.spans([width, height])) {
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

    fn visit_seq<A: SeqAccess<'de>>(self, polygons: A) -> Result<Segmentation, A::Error> {
        Deserialize::deserialize(de::value::SeqAccessDeserializer::new(polygons))
            .map(Segmentation::Polygons)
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
