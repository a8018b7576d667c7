//! Cropping.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Fraction, Lengths, checked};
use super::patch_size::anywhere;
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{Rect, Size, span};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::sample::Object;

/// A crop that keeps an object holds one of this many of its pixels.
const ANCHORS: u64 = 32;

/// Keeps a rectangle at a uniform position. Boxes and masks are clipped, and by default only
/// objects wholly outside are dropped.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct RandomCrop {
    width: Lengths,
    height: Lengths,
    #[serde(default)]
    min_visible: Fraction,
    #[serde(default)]
    keep_object: bool,
}

impl RandomCrop {
    /// With sides from these ranges, whose ends are first cut to the image's sides.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn new(width: RangeInclusive<u32>, height: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            width: checked("width", width)?,
            height: checked("height", height)?,
            min_visible: Fraction(0.0),
            keep_object: false,
        })
    }

    /// Drops objects with no more than this fraction left.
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

    /// Draws one of the objects, and keeps all of it, or as much as the largest crop holds. An image
    /// without objects is cropped anywhere.
    pub fn with_keep_object(self, keep_object: bool) -> Self {
        Self {
            keep_object,
            ..self
        }
    }

    /// A size of at least `least`, as far as the ranges and the image allow.
    fn draw_size(&self, least: Size, image: Size, draws: &mut Draws<'_>) -> Size {
        [0, 1].map(|axis| {
            let [low, high] = [self.width, self.height][axis]
                .0
                .map(|end| end.min(image[axis]));
            draws.integer(least[axis].clamp(low, high), high)
        })
    }

    fn draw_around(&self, objects: &[Object], image: Size, draws: &mut Draws<'_>) -> Option<Rect> {
        let in_view = objects
            .iter()
            .filter_map(|object| Some((object, object.bbox.pixels(image)?)));
        let single = Vec::from_iter(in_view.filter(|(object, _)| !object.crowd));
        let &(object, bounds) = draws.pick(&single)?;
        let size = self.draw_size(bounds.size(), image, draws);
        // A crop within a long object's box could miss the object itself.
        let anchor = *draws.pick(&span::spread(&object.visible_spans(image), ANCHORS))?;

        let [x, y] = [0, 1].map(|axis| {
            let flush_with_start = [bounds.x, bounds.y][axis];
            let flush_with_end = [bounds.right(), bounds.bottom()][axis].saturating_sub(size[axis]);
            let last = image[axis] - size[axis];
            let holding_anchor = |start: u32| {
                start.clamp((anchor[axis] + 1).saturating_sub(size[axis]), anchor[axis])
            };
            let [a, b] =
                [flush_with_start, flush_with_end].map(|start| holding_anchor(start).min(last));
            draws.integer(a.min(b), a.max(b))
        });
        Some(Rect::new(x, y, size[0], size[1]))
    }
}

impl Transform for RandomCrop {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "random_crop") {
            return Ok(());
        }
        let image = scene.size();
        let objects = scene
            .objects()
            .filter(|objects| self.keep_object && !objects.is_empty());
        let rect = objects
            .and_then(|objects| self.draw_around(objects, image, draws))
            .unwrap_or_else(|| anywhere(self.draw_size([0, 0], image, draws), image, draws));
        scene.paint(Op::Crop {
            rect,
            min_visible: self.min_visible.0,
        })
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("random_crop", self)
    }
}
