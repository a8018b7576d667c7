//! One entry of `annotations`.

use std::collections::HashMap;

use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_json::Value;
use serde_json::value::RawValue;

use super::entry::parse;
use crate::dataset::ImageId;
use crate::dataset::read::findings::{Findings, Repair};
use crate::dataset::read::json::{Number, optional_number};
use crate::dataset::segmentation::Segmentation;
use crate::{Attributes, Object, Size};

#[derive(Deserialize)]
struct Annotation {
    #[serde(default, rename = "id")]
    _id: IgnoredAny,
    image_id: ImageId,
    category_id: Number,
    bbox: Option<Vec<Number>>,
    #[serde(default)]
    segmentation: Segmentation,
    #[serde(default)]
    area: Value,
    #[serde(default)]
    iscrowd: Value,
    #[serde(default)]
    difficult: Value,
    /// The mark that `augment` gives a `segmentation` that only repeats the box.
    #[serde(default)]
    segmentation_is_bbox: bool,
    #[serde(flatten)]
    attributes: Attributes,
}

/// The index of the entry's image if it is known, its object unless that image has a fault, and
/// the repairs made.
pub(super) fn read(
    entry: &RawValue,
    images: &HashMap<ImageId, usize>,
    sizes: &[Option<Size>],
    classes: &HashMap<i64, u32>,
) -> (Option<usize>, Result<Option<Object>, String>, Findings) {
    #[derive(Deserialize)]
    struct Owner {
        image_id: ImageId,
    }

    let mut findings = Findings::default();
    let (image, object) = match parse::<Annotation>(entry) {
        Err(cause) => (
            parse(entry)
                .ok()
                .and_then(|Owner { image_id }| images.get(&image_id).copied()),
            Err(cause),
        ),
        Ok(annotation) => match images.get(&annotation.image_id) {
            None => (
                None,
                Err(format!("image id {} is unknown", annotation.image_id)),
            ),
            Some(&image) => (
                Some(image),
                sizes[image]
                    .map(|size| annotation.into_object(size, classes, &mut findings))
                    .transpose(),
            ),
        },
    };
    (image, object, findings)
}

impl Annotation {
    fn into_object(
        self,
        size: Size,
        classes: &HashMap<i64, u32>,
        findings: &mut Findings,
    ) -> Result<Object, String> {
        let class = self.category_id.whole().and_then(|id| classes.get(&id));
        let &class =
            class.ok_or_else(|| format!("category id {} is unknown", self.category_id.0))?;
        let (mask, degenerate) = self.segmentation.into_mask(size)?;
        findings.repaired(Repair::DegeneratePolygon, degenerate);
        let mask = mask.filter(|_| !self.segmentation_is_bbox);
        let stated = match self.bbox.as_deref().unwrap_or_default() {
            &[Number(x), Number(y), Number(width), Number(height)] => {
                Some([x, y, x + width, y + height])
            }
            [] => None,
            values => return Err(format!("its `bbox` has {} values, not 4", values.len())),
        };
        let bounds = || Some(mask.as_ref()?.bounds()?.xyxy().map(f64::from));
        // Some tools write a box of zeros beside a mask.
        let corners = (stated.filter(|&corners| corners != [0.0; 4]))
            .or_else(bounds)
            .or(stated)
            .ok_or("it has neither a `bbox` nor a `segmentation`")?;
        let flag = |value| optional_number(value).is_some_and(|flag| flag.0 != 0.0);
        let stated_area = optional_number(&self.area)
            .map(Number::f32)
            .filter(|area| area.is_finite() && *area >= 0.0);
        let bbox = findings.bbox(corners, size)?;
        Ok(Object {
            mask,
            crowd: flag(&self.iscrowd),
            difficult: flag(&self.difficult),
            stated_area,
            attributes: self.attributes,
            ..Object::new(bbox, class)
        })
    }
}
