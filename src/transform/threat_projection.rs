//! Threat Image Projection.

use std::ops::RangeInclusive;

use serde::{Deserialize, Deserializer, Serialize, de};
use serde_json::Value;

use super::param::{Counts, Degrees, Exponents, Factors, Fraction, checked};
use super::placement::Place;
use super::{Transform, WhiteUse, has_pixels};
use crate::geometry::FreeSpace;
use crate::plan::{Needs, Op, PowerFusion, Scene, pose};
use crate::random::Draws;
use crate::sample::bank::{ClassChoice, DrawnItem, Wish};
use crate::sample::{Bag, Palette};
use crate::{Error, Result};

/// Air is taken to be at least this fraction of white, since power fusion divides by it.
const DARKEST_AIR: f32 = 0.01;

/// Poses and places that are tried for an item, and items that are tried if none of those will do.
const PLACES: usize = 24;
const ITEMS: usize = 4;

/// Threat Image Projection: puts items from other scans into the bag, with tight new labels.
///
/// An item is cut by its mask, or found in its box, and its surroundings are divided out, so no
/// rectangle shows. Only items that are whole and free of clutter are used. They keep their size
/// relative to the bag, and go where they and the other objects can still be seen.
///
/// By default 1 or 2 items are scaled by 0.8 to 1.2, turned any way and flipped half the time, and
/// classes are as frequent as among the bank's labels. [`Bank`](crate::Bank) has an example.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct ThreatProjection {
    items: Counts,
    scale: Factors,
    angle: Degrees,
    flip_probability: Fraction,
    difficulty: Fraction,
    #[serde(deserialize_with = "read_classes")]
    classes: Option<ClassChoice>,
    balanced: bool,
    substitute: bool,
    power: Option<Exponents>,
}

impl Default for ThreatProjection {
    fn default() -> Self {
        Self {
            items: Counts([1, 2]),
            scale: Factors([0.8, 1.2]),
            angle: Degrees([-180.0, 180.0]),
            flip_probability: Fraction(0.5),
            difficulty: Fraction(0.25),
            classes: None,
            balanced: false,
            substitute: true,
            power: None,
        }
    }
}

impl ThreatProjection {
    /// Sets the number of items.
    ///
    /// # Errors
    ///
    /// If the range is reversed, or passes [`MAX_COUNT`](crate::MAX_COUNT).
    pub fn with_items(self, items: RangeInclusive<u32>) -> Result<Self> {
        Ok(Self {
            items: checked("items", items)?,
            ..self
        })
    }

    /// Sets their magnification, on top of any resizing that the bag has had. An item that would
    /// not fit the image is made smaller.
    ///
    /// # Errors
    ///
    /// If the range is reversed, or not within 0.01 to 100.
    pub fn with_scale(self, scale: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            scale: checked("scale", scale)?,
            ..self
        })
    }

    /// Sets their anticlockwise turn in degrees.
    ///
    /// # Errors
    ///
    /// If the range is reversed, or not within −360 to 360.
    pub fn with_angle(self, angle: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            angle: checked("angle", angle)?,
            ..self
        })
    }

    /// Sets how often an item is flipped.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_flip_probability(self, probability: f32) -> Result<Self> {
        Ok(Self {
            flip_probability: checked("flip_probability", probability)?,
            ..self
        })
    }

    /// Sets how hard a place may be: the most that an item's box may share with another, as a
    /// fraction of the smaller, and the most of the item that may lie on metal. 1 allows any place.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_difficulty(self, difficulty: f32) -> Result<Self> {
        Ok(Self {
            difficulty: checked("difficulty", difficulty)?,
            ..self
        })
    }

    /// Projects only items of these classes, by their names in the bank.
    ///
    /// # Errors
    ///
    /// If there are none.
    pub fn with_classes(self, names: impl IntoIterator<Item = impl Into<String>>) -> Result<Self> {
        self.with_choice(ClassChoice::Named(
            names.into_iter().map(Into::into).collect(),
        ))
    }

    /// Projects only items of these classes, each class in proportion to its weight.
    ///
    /// # Errors
    ///
    /// If a weight is negative or not finite, or none is positive.
    pub fn with_class_weights(
        self,
        weights: impl IntoIterator<Item = (impl Into<String>, f32)>,
    ) -> Result<Self> {
        let weights = weights
            .into_iter()
            .map(|(name, weight)| (name.into(), weight));
        self.with_choice(ClassChoice::Weighted(weights.collect()))
    }

    fn with_choice(self, choice: ClassChoice) -> Result<Self> {
        let choice = check_classes(choice).map_err(|cause| Error::invalid("classes", cause))?;
        Ok(Self {
            classes: Some(choice),
            ..self
        })
    }

    /// Makes every class equally likely, however few labels it has.
    pub fn with_balanced(self, balanced: bool) -> Self {
        Self { balanced, ..self }
    }

    /// Sets whether another object stands in for one that makes no good item, as it does by default.
    ///
    /// Without that, fewer items are projected, and none more often than if all were good. A
    /// detector that sees a few items again and again learns those, and not their class.
    pub fn with_substitute(self, substitute: bool) -> Self {
        Self { substitute, ..self }
    }

    /// Uses power fusion, `item^w · bag^(2 − w)`, with `w` drawn per channel from a range near 1.
    ///
    /// # Errors
    ///
    /// If the range is reversed, or not within 0 to 2.
    pub fn with_power(self, item_weight: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            power: Some(checked("power", item_weight)?),
            ..self
        })
    }

    /// Projects one item. If that cannot be done, tells why.
    fn project(
        &self,
        scene: &mut Scene<'_>,
        bag: &FreeSpace,
        air: f32,
        draws: &mut Draws<'_>,
    ) -> Result<Option<String>> {
        let bank = scene.bank()?;
        let wish = Wish {
            classes: self.classes.as_ref(),
            balanced: self.balanced,
            format: scene.format(),
            in_colour: scene.palette == Palette::Colour,
        };
        for _ in 0..ITEMS {
            let drawn = match bank.draw_item(wish, draws, |reason| scene.skip(reason))? {
                Ok(drawn) => drawn,
                Err(rejection) => {
                    return Ok(Some(format!(
                        "no object that was tried makes a good item; the last: {rejection}"
                    )));
                }
            };
            if drawn.is_substitute && !self.substitute {
                return Ok(None);
            }
            if let Some(op) = self.draw_op(scene, &drawn, bag, air, draws) {
                scene.paint_item(op, drawn, air)?;
                return Ok(None);
            }
        }
        Ok(Some(format!(
            "no place was found within a difficulty of {}",
            self.difficulty.0
        )))
    }

    fn draw_op(
        &self,
        scene: &mut Scene<'_>,
        drawn: &DrawnItem,
        bag: &FreeSpace,
        air: f32,
        draws: &mut Draws<'_>,
    ) -> Option<Op> {
        let size = scene.size();
        let item = &drawn.item;
        let wanted_scale = self.scale.draw(draws) * scene.zoom / item.zoom;
        (0..PLACES).find_map(|_| {
            let flip = draws.chance(self.flip_probability.0);
            let angle = self.angle.draw(draws);
            let [_, _, width, height] = item.bounds(pose(flip, angle, 1.0)).xywh();
            let scale = wanted_scale
                .min(size[0] as f32 / width)
                .min(size[1] as f32 / height);
            let place = Place::draw(item, pose(flip, angle, scale), bag, size, draws);
            let Fraction(limit) = self.difficulty;
            let too_hard = place.overlap(scene.boxes()) > limit
                || place.hidden(item, scene.view(), air) > limit;
            if too_hard && limit < 1.0 {
                return None;
            }
            let power = self.power.map(|weights| PowerFusion {
                item_weights: [(); 3].map(|()| weights.draw(draws)),
                air: f32::max(air / scene.white(), DARKEST_AIR).min(1.0),
            });
            Some(Op::Project {
                image: drawn.image.clone(),
                object: drawn.object,
                flip,
                angle,
                scale,
                center: place.center,
                power,
            })
        })
    }
}

fn check_classes(choice: ClassChoice) -> Result<ClassChoice, String> {
    let weights = match &choice {
        ClassChoice::Named(names) => Vec::from_iter(names.iter().map(|name| (name, 1.0))),
        ClassChoice::Weighted(weights) => {
            Vec::from_iter(weights.iter().map(|(name, &weight)| (name, weight)))
        }
    };
    if let Some((name, weight)) = weights
        .iter()
        .find(|(_, weight)| !(weight.is_finite() && *weight >= 0.0))
    {
        return Err(format!(
            "the weight {weight} of {name:?} is negative or not finite"
        ));
    }
    if weights.iter().all(|&(_, weight)| weight == 0.0) {
        return Err("no class is chosen".into());
    }
    Ok(choice)
}

fn read_classes<'de, D: Deserializer<'de>>(
    deserializer: D,
) -> Result<Option<ClassChoice>, D::Error> {
    let choice = Option::deserialize(deserializer)?;
    choice
        .map(check_classes)
        .transpose()
        .map_err(de::Error::custom)
}

impl Transform for ThreatProjection {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "threat_projection") {
            return Ok(());
        }
        let Bag { air, belt } = scene.bag();
        let bag = FreeSpace::new(scene.size(), belt);
        for _ in 0..self.items.draw(draws) {
            if let Some(reason) = self.project(scene, &bag, air, draws)? {
                scene.skip(format!("threat_projection: {reason}"));
            }
        }
        Ok(())
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::needed_if(self.power.is_some())
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("threat_projection", self)
    }
}
