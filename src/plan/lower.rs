//! The one place that says what each operation means.
//!
//! An [`Op`] is what plans store. It is checked and *lowered* to a [`Step`], which is one of a few
//! general kinds. Everything else, from painting to [`Plan::changes`](super::Plan::changes), works
//! on steps.

use std::ops::RangeInclusive;

use super::composite::{Composite, DonorPart, Layer, Projection};
use super::tone::Tone;
use super::warp::Warp;
use super::{Needs, Op};
use crate::geometry::{Rect, Size, check_size};
use crate::kernel::Blend;
use crate::sample::Object;

const FRACTION: RangeInclusive<f32> = 0.0..=1.0;
const DEGREES: RangeInclusive<f32> = -360.0..=360.0;
/// Far beyond any use, yet well inside what the fixed-point sampling of an item can hold.
const ITEM_SCALE: RangeInclusive<f32> = 1e-6..=1e3;
/// The two weights of power fusion sum to 2.
const POWER_WEIGHT: RangeInclusive<f32> = 0.0..=2.0;
/// Power fusion divides by it.
const AIR: RangeInclusive<f32> = 1e-6..=1.0;

/// What an operation comes down to.
pub(super) enum Step<'a> {
    /// Moves pixels and labels by one map.
    Warp(Warp),
    /// Changes values where they are. Labels stay.
    Tone(Tone<'a>),
    /// Puts something over the image, with its labels.
    Composite(Composite<'a>),
    /// Adds a label. Pixels stay.
    Label(Box<Object>),
    /// Removes the label with this index. Pixels stay.
    Unlabel(usize),
}

impl Step<'_> {
    pub fn needs(&self) -> Needs {
        match self {
            Self::Tone(_) => Needs::Pixels,
            Self::Composite(composite) => composite.needs(),
            Self::Warp(_) | Self::Label(_) | Self::Unlabel(_) => Needs::Sample,
        }
    }

    pub fn as_warp(&self) -> Option<&Warp> {
        if let Self::Warp(warp) = self {
            Some(warp)
        } else {
            None
        }
    }
}

impl Op {
    /// What painting the operation takes.
    pub fn needs(&self) -> Needs {
        self.lower_unchecked([1, 1]).needs()
    }

    /// The step, to ask it questions. It must not be painted.
    pub(super) fn lower_unchecked(&self, image: Size) -> Step<'_> {
        self.lower(image, &mut Check::default())
    }

    /// The step for an image of this size. It may be painted only if `check` finds no fault.
    #[inline(always)]
    pub(super) fn lower(&self, image: Size, check: &mut Check) -> Step<'_> {
        match *self {
            Self::SelfPatch {
                from,
                to,
                alpha,
                blend,
                image: ref donor,
                shrunk_from: _,
            } => {
                check.that(from.size() == to.size(), || {
                    format!("from {from} and to {to} differ in size")
                });
                let layer = match donor {
                    Some(key) => Layer::Donor(DonorPart::patch(key, from)),
                    None => {
                        check.inside("from", from, image);
                        Layer::Own(from)
                    }
                };
                check.inside("to", to, image);
                check.within("alpha", alpha, FRACTION);
                Step::Composite(Composite::Mix {
                    layer,
                    to,
                    blend,
                    alpha,
                })
            }
            Self::ColorPatch {
                to,
                color,
                alpha,
                blend,
            } => {
                check.inside("to", to, image);
                check.within("alpha", alpha, FRACTION);
                let layer = Layer::Color(color);
                Step::Composite(Composite::Mix {
                    layer,
                    to,
                    blend,
                    alpha,
                })
            }
            Self::Mixup {
                image: ref key,
                size,
                flip,
                from,
                alpha,
                fill,
            } => {
                let to = Rect::whole(from.size());
                check.size(size);
                check.inside("from", from, size);
                check.inside("the destination", to, image);
                check.within("alpha", alpha, FRACTION);
                let layer = Layer::Donor(DonorPart {
                    key,
                    resize: Some(size),
                    flip,
                    from,
                    surround: Some(fill),
                });
                Step::Composite(Composite::Mix {
                    layer,
                    to,
                    blend: Blend::Alpha,
                    alpha,
                })
            }
            Self::Erase {
                ref rects,
                fill,
                min_visible,
            } => {
                rects
                    .iter()
                    .for_each(|&rect| check.inside("rectangle", rect, image));
                check.within("min_visible", min_visible, FRACTION);
                Step::Composite(Composite::Fill {
                    rects,
                    fill,
                    min_visible,
                })
            }
            Self::Paste {
                image: ref key,
                object,
                shift,
                min_visible,
            } => {
                check.within("min_visible", min_visible, FRACTION);
                Step::Composite(Composite::Paste {
                    key,
                    object,
                    shift,
                    min_visible,
                })
            }
            Self::Project {
                image: ref key,
                object,
                flip,
                angle,
                scale,
                center,
                power,
            } => {
                check.within("angle", angle, DEGREES);
                check.within("scale", scale, ITEM_SCALE);
                for (at, side) in center.into_iter().zip(image) {
                    check.within("center", at, 0.0..=side as f32);
                }
                if let Some(power) = power {
                    for weight in power.item_weights {
                        check.within("item weight", weight, POWER_WEIGHT);
                    }
                    check.within("air", power.air, AIR);
                }
                Step::Composite(Composite::Project(Projection {
                    key,
                    object,
                    flip,
                    angle,
                    scale,
                    center,
                    power,
                }))
            }
            Self::HorizontalFlip {} => Step::Warp(Warp::mirror(image, 0)),
            Self::VerticalFlip {} => Step::Warp(Warp::mirror(image, 1)),
            Self::QuarterTurn { turns } => {
                check.within("turns", turns as f32, 0.0..=3.0);
                Step::Warp(Warp::turn(image, turns))
            }
            Self::Resize { size } => {
                check.size(image);
                check.size(size);
                Step::Warp(Warp::resize(image, size))
            }
            Self::Crop { rect, min_visible } => {
                check.inside("rect", rect, image);
                check.within("min_visible", min_visible, FRACTION);
                Step::Warp(Warp::crop(image, rect, min_visible))
            }
            Self::Pad { size, at, fill } => {
                let placed = Rect::new(at[0], at[1], image[0], image[1]);
                check.size(size);
                check.that(placed.fits(size), || {
                    format!("the image at {placed} sticks out of {size:?}")
                });
                Step::Warp(Warp::pad(image, size, at, fill))
            }
            Self::FillTransparent {} => Step::Tone(Tone::FillTransparent),
            Self::AddObject {
                bbox,
                class,
                ref mask,
                crowd,
                difficult,
                ref attributes,
            } => {
                let inside = bbox.clipped(image).is_some();
                check.that(inside, || {
                    format!("box {:?} lies wholly outside the image", bbox.xyxy())
                });
                Step::Label(Box::new(Object {
                    mask: mask.clone(),
                    crowd,
                    difficult,
                    attributes: attributes.clone(),
                    ..Object::new(bbox, class)
                }))
            }
            Self::DropObject { object } => Step::Unlabel(object),
            Self::Custom {
                ref name,
                ref params,
            } => {
                check.keep(super::custom::painter(name).map(drop));
                Step::Tone(Tone::Custom { name, params })
            }
        }
    }
}

/// Keeps the first fault of an operation.
#[derive(Default)]
pub(super) struct Check {
    pub fault: Option<String>,
}

impl Check {
    #[inline(always)]
    fn keep(&mut self, outcome: Result<(), String>) {
        if let Err(fault) = outcome {
            self.fault.get_or_insert(fault);
        }
    }

    #[inline(always)]
    fn that(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.fault.get_or_insert_with(fault);
        }
    }

    #[inline(always)]
    fn within(&mut self, name: &str, value: f32, limits: RangeInclusive<f32>) {
        self.that(limits.contains(&value), || {
            format!(
                "{name} {value} is outside {}..={}",
                limits.start(),
                limits.end()
            )
        });
    }

    #[inline(always)]
    fn inside(&mut self, name: &str, rect: Rect, image: Size) {
        self.keep(rect.check_inside(name, image));
    }

    fn size(&mut self, size: Size) {
        self.keep(check_size(size));
    }
}
