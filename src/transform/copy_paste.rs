//! Copy-Paste.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Counts, Fraction, checked};
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{BBox, Rect, Size, span};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::sample::Object;

/// Copy-Paste: copies some objects of a donor image under their masks, or else their boxes. It
/// **costs accuracy** in the paper: 67.3 AP, against 68.4 without augmentation.
///
/// Objects keep their size and their relative place. Those that overlap are pasted together,
/// so that each arrives whole and with its label. Covered objects have their masks cut and their
/// boxes recomputed. By default 1 to 100 objects are pasted, as far as the image has them, and an
/// object that is 90% covered is dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CopyPaste {
    objects: Counts,
    min_visible: Fraction,
}

impl Default for CopyPaste {
    fn default() -> Self {
        Self {
            objects: Counts([1, 100]),
            min_visible: Fraction(0.1),
        }
    }
}

impl CopyPaste {
    /// Sets the number of objects. Both ends are first cut to what the donor image has.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_objects(self, objects: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            objects: checked("objects", objects)?,
            ..self
        })
    }

    /// Drops covered objects with no more than this fraction of their pixels left.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_min_visible(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            min_visible: checked("min_visible", fraction)?,
            ..self
        })
    }
}

/// A donor's object.
#[derive(Clone, Copy)]
struct Placed<'a> {
    object: &'a Object,
    index: usize,
    rect: Rect,
}

impl<'a> Placed<'a> {
    fn new(object: &'a Object, size: Size) -> Option<Self> {
        Some(Self {
            object,
            index: object.origin.in_donor()?,
            rect: object.bbox.pixels(size)?,
        })
    }

    fn overlaps(self, other: Self, size: Size) -> bool {
        self.rect.intersection(other.rect).is_some()
            && span::overlap(&self.object.spans(size), &other.object.spans(size))
    }
}

/// Takes out the object with this index, those that overlap it, those that overlap them, and so on.
fn take_group<'a>(objects: &mut Vec<Placed<'a>>, index: usize, size: Size) -> Vec<Placed<'a>> {
    let mut group: Vec<_> = objects
        .extract_if(.., |placed| placed.index == index)
        .collect();
    let mut next = 0;
    while let Some(&member) = group.get(next) {
        group.extend(objects.extract_if(.., |placed| placed.overlaps(member, size)));
        next += 1;
    }
    group
}

/// The move that gives `rect` the same fraction of the free room on each side in `to` as in `from`.
fn to_same_place(rect: Rect, from: Size, to: Size) -> [i32; 2] {
    [0, 1].map(|axis| {
        let start = i64::from([rect.x, rect.y][axis]);
        let extent = i64::from(rect.size()[axis]);
        let old_room = i64::from(from[axis]) - extent;
        let new_room = i64::from(to[axis]) - extent;
        ((start * new_room)
            .checked_div(old_room)
            .unwrap_or(new_room / 2)
            - start) as i32
    })
}

impl Transform for CopyPaste {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "copy_paste") {
            return Ok(());
        }
        let drawn = scene.draw_alike("copy_paste", |scene, is_alike| {
            scene.draw_donor(draws, is_alike)
        })?;
        let Some((image, donor)) = drawn else {
            return Ok(());
        };
        let size = donor.image.size();
        let placed = donor
            .objects
            .iter()
            .filter_map(|object| Placed::new(object, size));
        let mut unpasted = Vec::from_iter(placed);
        let mut candidates = unpasted.clone();
        candidates.retain(|placed| !placed.object.crowd);
        if candidates.is_empty() {
            scene.skip(format!("copy_paste: {image} has no object to paste"));
        }
        draws.shuffle(&mut candidates);
        let [fewest, most] = self
            .objects
            .0
            .map(|count| count.min(candidates.len() as u32));
        let stop_at = unpasted.len() - draws.integer(fewest, most) as usize;
        for chosen in candidates {
            if unpasted.len() <= stop_at {
                break;
            }
            let group = take_group(&mut unpasted, chosen.index, size);
            let Some(bounds) = group.iter().map(|object| object.rect).reduce(Rect::around) else {
                continue;
            };
            let shows = |remains: &BBox| {
                group
                    .iter()
                    .any(|object| remains.touches(object.rect, size))
            };
            if donor.image.remains.iter().any(shows) {
                let index = chosen.index;
                scene.skip(format!(
                    "copy_paste: object {index} of {image} overlaps one that would get no label"
                ));
                continue;
            }
            let shift = to_same_place(bounds, size, scene.size());
            for object in group {
                scene.paint(Op::Paste {
                    image: image.clone(),
                    object: object.index,
                    shift,
                    min_visible: self.min_visible.0,
                })?;
            }
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("copy_paste", self)
    }
}
