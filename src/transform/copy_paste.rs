use std::ops::RangeInclusive;

use serde::Deserialize;

use super::param::{Counts, Integers, Share, checked};
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{Rect, Size};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;

/// Copy-Paste: copies some objects of a second image under their masks, or else their boxes. It
/// **costs accuracy** in the paper: 67.3 AP, against 68.4 without augmentation.
///
/// Objects keep their size and their relative place. Covered objects have their masks cut and their
/// boxes recomputed. By default 1 to 100 objects are pasted, as far as the image has them, and an
/// object that is 90% covered is dropped.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct CopyPaste {
    objects: Counts,
    min_visible: Share,
}

impl Default for CopyPaste {
    fn default() -> Self {
        Self {
            objects: Integers([1, 100]),
            min_visible: Share(0.1),
        }
    }
}

impl CopyPaste {
    /// Sets the number of objects. Both ends are first cut to what the second image has.
    pub fn with_objects(self, objects: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            objects: checked("objects", objects)?,
            ..self
        })
    }

    /// Drops covered objects with no more than this share of their pixels left.
    pub fn with_min_visible(self, share: f32) -> Result<Self> {
        Ok(Self {
            min_visible: checked("min_visible", share)?,
            ..self
        })
    }
}

/// The move that gives `rect` the same share of the free room on each side in `to` as in `from`.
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
        let image = scene.bank()?.draw_key(draws)?;
        let second = scene.second(&image)?;
        let single = second
            .objects
            .iter()
            .enumerate()
            .filter(|(_, object)| !object.crowd);
        let mut candidates: Vec<_> = single
            .filter_map(|(index, object)| Some((index, object.bbox.pixels(second.image.size())?)))
            .collect();
        if candidates.is_empty() {
            scene.skip(format!("copy_paste: {image} has no object to paste"));
        }
        draws.shuffle(&mut candidates);
        let [fewest, most] = self
            .objects
            .0
            .map(|count| count.min(candidates.len() as u32));
        candidates[..draws.integer(fewest, most) as usize]
            .iter()
            .try_for_each(|&(object, rect)| {
                let shift = to_same_place(rect, second.image.size(), scene.size());
                scene.paint(Op::Paste {
                    image: image.clone(),
                    object,
                    shift,
                    min_visible: self.min_visible.0,
                })
            })
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }
}
