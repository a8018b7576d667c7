//! One bag on top of another.

use std::ops::RangeInclusive;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::param::{Factors, Fraction, Fractions, checked};
use super::patch_size::anywhere;
use super::{Transform, has_pixels};
use crate::Result;
use crate::geometry::{Affine, Rect, Size, scaled, span};
use crate::pixels::View;
use crate::plan::air::evened;
use crate::plan::occlusion::{Allowance, PROBES, darkness};
use crate::plan::{Needs, Op, Scene};
use crate::random::Draws;
use crate::sample::{Bag, Object, Sample};

/// Donors that are tried, and places for each, before the image is left as it is.
const DONORS: usize = 3;
const PLACES: usize = 4;

/// Boxes with a higher IoU read as one object. They are one if the donor is a copy of the image.
const SAME_OBJECT: f32 = 0.7;

/// Multiplies a second bag over the image, as if both lay on the belt, and joins the labels.
///
/// The donor's air is divided out first, so a grey belt darkens nothing. It keeps its size relative
/// to the bag. By default it goes only where the objects of both bags keep half their contrast.
/// It never goes where two boxes would coincide.
///
/// ```
/// use bgmix::{prelude::*, synthetic::Bags};
///
/// let bags = Bags::new(8, [200, 160], Seed::new(1))?;
/// let mut sample = bags.load(0)?;
/// let before = sample.objects.len();
/// Overlay::default().apply_with(&mut sample, &Bank::new(bags), &mut Seed::new(1).rng(0, 0))?;
/// assert!(sample.objects.len() > before);
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Overlay {
    scale: Factors,
    flip_probability: Fraction,
    alpha: Fractions,
    max_occlusion: Fraction,
}

impl Default for Overlay {
    fn default() -> Self {
        Self {
            scale: Factors([1.0; 2]),
            flip_probability: Fraction(0.5),
            alpha: Fractions([1.0; 2]),
            max_occlusion: Fraction(0.5),
        }
    }
}

impl Overlay {
    /// Sets the second bag's magnification.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_scale(self, scale: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            scale: checked("scale", scale)?,
            ..self
        })
    }

    /// Sets how often the second bag is flipped.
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

    /// Sets the second bag's weight. Below 1 it is thinner, and so are its objects.
    ///
    /// # Errors
    ///
    /// If a value is outside its limits, or a range is reversed.
    pub fn with_alpha(self, alpha: RangeInclusive<f32>) -> Result<Self> {
        Ok(Self {
            alpha: checked("alpha", alpha)?,
            ..self
        })
    }

    /// Sets the most of an object's contrast that this and earlier capped steps may take together.
    /// 1 is no cap.
    ///
    /// # Errors
    ///
    /// Unless it lies from 0 to 1.
    pub fn with_max_occlusion(self, fraction: f32) -> Result<Self> {
        Ok(Self {
            max_occlusion: checked("max_occlusion", fraction)?,
            ..self
        })
    }

    /// Paints the donor if one of a few places keeps all objects within the cap.
    fn try_donor(
        &self,
        scene: &mut Scene<'_>,
        key: String,
        donor: &Sample,
        draws: &mut Draws<'_>,
    ) -> Result<bool> {
        let allowance = Allowance::of(scene, self.max_occlusion.0);
        let format = scene.format();
        let own_air = format.rgb_of(&scene.air());
        let air = evened(Bag::air_by_channel(donor.image.view(), &donor.boxes()));
        let alpha = self.alpha.draw(draws);
        let zoom = scene.zoom / donor.image.zoom * self.scale.draw(draws);
        let size = scaled(donor.image.size(), zoom.into());

        for _ in 0..PLACES {
            let flip = draws.chance(self.flip_probability.0);
            let place = Place::draw(donor.image.size(), size, flip, scene.size(), draws);
            if place.doubles_an_object(donor, scene) {
                continue;
            }
            let losses = place.losses_under(donor.image.view(), format.rgb_of(&air), &allowance);
            let loss_on_bag = |object| place.loss_on(scene.view(), own_air, object);
            let donors_losses = Vec::from_iter(donor.objects.iter().map(loss_on_bag));
            if allowance.most_alpha(scene, &losses) < alpha
                || donors_losses
                    .iter()
                    .any(|&loss| loss > self.max_occlusion.0)
            {
                continue;
            }

            allowance.spend(scene, alpha, &losses);
            let at = [place.to.x, place.to.y];
            scene.paint(Op::Overlay {
                image: key,
                size,
                flip,
                from: place.from,
                at,
                alpha,
                air,
            })?;
            let brought = scene.objects_mut().iter_mut().skip(losses.len());
            for object in brought {
                let in_donor = donor
                    .objects
                    .iter()
                    .position(|donated| donated.origin == object.origin);
                object.visible.occlusion = in_donor.map_or(0.0, |index| donors_losses[index]);
            }
            return Ok(true);
        }
        Ok(false)
    }
}

/// Where a donor goes.
struct Place {
    donor: Size,
    /// The part of the scaled and flipped donor that is used, and where it lies in the image.
    from: Rect,
    to: Rect,
    /// From the donor's points to the image's.
    map: Affine,
}

impl Place {
    fn draw(donor: Size, scaled: Size, flip: bool, image: Size, draws: &mut Draws<'_>) -> Self {
        let shared = [0, 1].map(|axis| scaled[axis].min(image[axis]));
        let from = anywhere(shared, scaled, draws);
        let to = anywhere(shared, image, draws);
        let mirror = if flip {
            Affine::mirror(scaled, 0)
        } else {
            Affine::IDENTITY
        };
        let dx = f64::from(to.x) - f64::from(from.x);
        let dy = f64::from(to.y) - f64::from(from.y);
        let map = Affine::resize(donor, scaled)
            .then(mirror)
            .then(Affine::translate(dx, dy));
        Self {
            donor,
            from,
            to,
            map,
        }
    }

    /// Whether one of the donor's boxes would lie on one of the image's.
    fn doubles_an_object(&self, donor: &Sample, scene: &Scene<'_>) -> bool {
        let landed = |object: &Object| self.map.bbox(object.bbox).clipped(scene.size());
        let mut brought = donor.objects.iter().filter_map(landed);
        brought.any(|bbox| scene.boxes().any(|own| own.iou(bbox) > SAME_OBJECT))
    }

    /// The contrast that the donor takes from each of the image's objects.
    fn losses_under(&self, donor: View<'_>, air: [f32; 3], allowance: &Allowance) -> Vec<f32> {
        let to_donor = self.map.inverse();
        let region = Vec::from_iter(span::of_rect(self.to));
        allowance.losses(&region, |pixel| {
            darkness(pixel_at(donor, to_donor, pixel), air)
        })
    }

    /// The contrast that the image takes from one of the donor's objects, as far as it is in view.
    fn loss_on(&self, image: View<'_>, air: [f32; 3], object: &Object) -> f32 {
        let probes = span::spread(&object.visible_spans(self.donor), PROBES);
        let under = probes
            .iter()
            .filter_map(|&probe| pixel_at(image, self.map, probe));
        let losses = Vec::from_iter(under.map(|pixel| darkness(Some(pixel), air)));
        losses.iter().sum::<f32>() / losses.len().max(1) as f32
    }
}

/// The colour of the image where `map` takes a pixel's centre.
#[inline]
fn pixel_at(image: View<'_>, map: Affine, pixel: [u32; 2]) -> Option<[f32; 3]> {
    let [x, y] = map.point(pixel.map(|at| at as f32 + 0.5));
    image
        .rgb(x as u32, y as u32)
        .filter(|_| x >= 0.0 && y >= 0.0)
}

impl Transform for Overlay {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        if !has_pixels(scene, "overlay") {
            return Ok(());
        }
        let mut tried = Vec::new();
        for _ in 0..DONORS {
            let drawn = scene.draw_alike("overlay", |scene, is_alike| {
                scene.draw_partner(draws, &tried, |donor| {
                    is_alike(donor) && donor.is_all_labelled()
                })
            })?;
            let Some((key, donor)) = drawn else {
                return Ok(());
            };
            tried.push(key.clone());
            if self.try_donor(scene, key, &donor, draws)? {
                return Ok(());
            }
        }
        scene.skip(
            "overlay: every place that was tried takes more than max_occlusion of an object, \
             or puts two boxes on one another",
        );
        Ok(())
    }

    fn needs(&self) -> Needs {
        Needs::Bank
    }

    fn to_config(&self) -> Result<Value> {
        super::config_of("overlay", self)
    }
}
