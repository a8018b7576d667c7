//! The one place that says what each operation means.
//!
//! An [`Op`] is what plans store. It is checked and *lowered* to a [`Step`], which is one of a few
//! general kinds. Everything else, from painting to [`Plan::changes`](super::Plan::changes), works
//! on steps.

use std::ops::RangeInclusive;

use super::air::lowest;
use super::check::Check;
use super::collage::{Mosaic, Resampling};
use super::composite::{Composite, DonorPart, Layer, Projection};
use super::tone::Tone;
use super::warp::Warp;
use super::{Needs, Op};
use crate::geometry::{Affine, Rect, Size};
use crate::kernel::{Blend, Grain, Jitter};
use crate::sample::Object;

const FRACTION: RangeInclusive<f32> = 0.0..=1.0;
const DEGREES: RangeInclusive<f32> = -360.0..=360.0;
/// Far beyond any use, yet well inside what the fixed-point sampling of an item can hold.
const ITEM_SCALE: RangeInclusive<f32> = 1e-6..=1e3;
/// The two weights of power fusion sum to 2.
const POWER_WEIGHT: RangeInclusive<f32> = 0.0..=2.0;
/// The factors of colour jitter. Only saturation and contrast may vanish.
const GAIN: RangeInclusive<f32> = 0.0..=100.0;
const POSITIVE_GAIN: RangeInclusive<f32> = 0.01..=100.0;
/// Power fusion divides by it.
const AIR: RangeInclusive<f32> = 1e-6..=1.0;

/// What an operation comes down to.
pub(super) enum Step<'a> {
    /// Moves pixels and labels by one map.
    Warp(Warp),
    /// The same for any map, at a higher cost.
    Resample(Resampling<'a>),
    /// Warps the image into one corner, and donors into the others.
    Mosaic(Mosaic<'a>),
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
            Self::Warp(_) | Self::Resample(_) | Self::Label(_) | Self::Unlabel(_) => Needs::Sample,
            Self::Mosaic(_) => Needs::Bank,
        }
    }

    /// Where the image's points go, and its new size, if the step moves them.
    pub fn motion(&self) -> Option<(Affine, Size)> {
        match self {
            Self::Warp(warp) => Some((warp.map, warp.to)),
            Self::Resample(resampling) => Some((resampling.map, resampling.to)),
            Self::Mosaic(mosaic) => Some((mosaic.map(0, mosaic.from), mosaic.to)),
            Self::Tone(_) | Self::Composite(_) | Self::Label(_) | Self::Unlabel(_) => None,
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

    /// Not inlined, since `lower` calls it and is.
    #[inline(never)]
    fn lower_feathered(&self, width: f32, image: Size, check: &mut Check) -> Step<'_> {
        let mut step = self.lower(image, check);
        if let Step::Composite(Composite::Mix { feather, .. }) = &mut step {
            *feather = Some(width);
        }
        step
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
                    feather: None,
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
                    feather: None,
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
                    air: None,
                });
                Step::Composite(Composite::Mix {
                    layer,
                    to,
                    blend: Blend::Alpha,
                    alpha,
                    feather: None,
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
            Self::ResizeAntialiased { size } => {
                check.size(image);
                check.size(size);
                Step::Warp(Warp::resize_antialiased(image, size))
            }
            Self::Affine {
                matrix,
                size,
                ref fill,
                min_visible,
                ref shapes,
            } => {
                check.size(image);
                check.size(size);
                check.invertible(Affine(matrix));
                check.within("min_visible", min_visible, FRACTION);
                for &fraction in shapes.iter().flatten().flatten() {
                    check.within("shape coordinate", fraction, FRACTION);
                }
                Step::Resample(Resampling {
                    map: Affine(matrix),
                    to: size,
                    fill,
                    min_visible,
                    shapes,
                })
            }
            Self::Mosaic {
                size,
                center,
                ref images,
                ref sizes,
                ref fill,
                ref airs,
                min_visible,
            } => {
                [image, size]
                    .iter()
                    .chain(sizes)
                    .for_each(|&size| check.size(size));
                for (at, side) in center.into_iter().zip(size) {
                    check.within("center", at as f32, 0.0..=side as f32);
                }
                check.within("min_visible", min_visible, FRACTION);
                airs.iter().chain([fill]).for_each(|air| check.air(air));
                Step::Mosaic(Mosaic {
                    from: image,
                    to: size,
                    center,
                    keys: images,
                    sizes,
                    fill,
                    airs,
                    min_visible,
                })
            }
            Self::ColorJitter {
                hue,
                saturation,
                brightness,
                contrast,
                gamma,
                ref air,
            } => {
                check.within("hue", hue, DEGREES);
                check.within("saturation", saturation, GAIN);
                check.within("brightness", brightness, POSITIVE_GAIN);
                check.within("contrast", contrast, GAIN);
                check.within("gamma", gamma, POSITIVE_GAIN);
                air.iter().for_each(|air| check.air(air));
                let jitter = Jitter {
                    hue,
                    saturation,
                    brightness,
                    contrast,
                    gamma,
                    air: air.as_deref().map(lowest),
                };
                Step::Tone(Tone::Jitter(jitter, air.as_deref()))
            }
            Self::Noise {
                strength,
                ref air,
                seed,
            } => {
                check.within("strength", strength, FRACTION);
                check.air(air);
                Step::Tone(Tone::Noise(
                    Grain {
                        seed,
                        strength,
                        air: lowest(air),
                    },
                    air,
                ))
            }
            Self::Overlay {
                image: ref key,
                size,
                flip,
                from,
                at: [x, y],
                alpha,
                ref air,
            } => {
                let to = Rect { x, y, ..from };
                check.size(size);
                check.inside("from", from, size);
                check.inside("the destination", to, image);
                check.within("alpha", alpha, FRACTION);
                check.air(air);
                let layer = Layer::Donor(DonorPart {
                    key,
                    resize: Some(size),
                    flip,
                    from,
                    surround: None,
                    air: Some(air),
                });
                Step::Composite(Composite::Mix {
                    layer,
                    to,
                    blend: Blend::Transmit,
                    alpha,
                    feather: None,
                })
            }
            Self::Occlude {
                ref shape,
                shift,
                ref ground,
                alpha,
            } => {
                check.within("alpha", alpha, FRACTION);
                ground
                    .iter()
                    .for_each(|&value| check.positive("ground", value));
                Step::Composite(Composite::Shadow {
                    shape,
                    shift,
                    ground,
                    alpha,
                })
            }
            Self::Feathered { ref patch, width } => {
                let is_patch = matches!(**patch, Self::SelfPatch { .. } | Self::ColorPatch { .. });
                check.that(is_patch, || {
                    "only a self patch or a color patch can be feathered".into()
                });
                check.positive("width", width);
                patch.lower_feathered(width, image, check)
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
