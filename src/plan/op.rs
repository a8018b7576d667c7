use serde::{Deserialize, Serialize};

use super::Needs;
use crate::geometry::{Rect, Size, check_size};
use crate::kernel::Blend;
use crate::pixels::Color;

/// One step of a [`Plan`](super::Plan), with every random choice settled.
///
/// `image` is always the key of a second image in a [`Bank`](crate::Bank).
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "type", rename_all = "snake_case", deny_unknown_fields)]
#[non_exhaustive]
pub enum Op {
    /// Blends one rectangle of the image into another.
    SelfPatch {
        /// The source, read as it stands before this operation.
        from: Rect,
        /// The destination, of the same size.
        to: Rect,
        /// The patch's share, from 0 to 1.
        alpha: f32,
        /// How it is blended.
        #[serde(default, skip_serializing_if = "is_default")]
        blend: Blend,
        /// The size that was drawn, where it did not fit.
        #[serde(default, skip_serializing_if = "is_default")]
        shrunk_from: Option<Size>,
        /// The image that holds the source, if it is not this one.
        #[serde(default, skip_serializing_if = "is_default")]
        image: Option<String>,
    },
    /// Blends a flat colour into a rectangle.
    ColorPatch {
        /// The rectangle.
        to: Rect,
        /// The colour.
        color: Color,
        /// The colour's share, from 0 to 1.
        alpha: f32,
        /// How it is blended.
        #[serde(default, skip_serializing_if = "is_default")]
        blend: Blend,
    },
    /// Fills rectangles, and cuts them out of masks.
    Erase {
        /// The rectangles.
        rects: Vec<Rect>,
        /// What they are filled with.
        fill: Color,
        /// An object with no more than this share of its pixels left is dropped.
        min_visible: f32,
    },
    /// Blends in a whole second image, and adds its objects.
    Mixup {
        /// The second image.
        image: String,
        /// The size that it is scaled to.
        size: Size,
        /// Whether it is then flipped horizontally.
        flip: bool,
        /// The part of it that is used.
        from: Rect,
        /// The second image's share, from 0 to 1.
        alpha: f32,
        /// What is blended in to the right of and below that part.
        fill: Color,
    },
    /// Copies an object of a second image, under its mask or box.
    Paste {
        /// The second image.
        image: String,
        /// The object's index in it.
        object: usize,
        /// How far the object moves, in x and y.
        shift: [i32; 2],
        /// A covered object with no more than this share of its pixels left is dropped.
        min_visible: f32,
    },
    /// Multiplies an item of a second image into the image, and adds its label.
    Project {
        /// The second image.
        image: String,
        /// The object's index in it.
        object: usize,
        /// Whether the item is flipped horizontally.
        flip: bool,
        /// Its anticlockwise turn in degrees, after the flip.
        angle: f32,
        /// Its magnification.
        scale: f32,
        /// Where the centre of its tight box goes.
        center: [f32; 2],
        /// Power fusion; without it the item is plainly multiplied.
        #[serde(default, skip_serializing_if = "is_default")]
        power: Option<PowerFusion>,
    },
    /// Swaps left and right.
    HorizontalFlip {},
    /// Swaps top and bottom.
    VerticalFlip {},
    /// Turns the image anticlockwise.
    QuarterTurn {
        /// The number of quarters, up to 3.
        turns: u32,
    },
    /// Resizes bilinearly.
    Resize {
        /// The new size.
        size: Size,
    },
    /// Keeps one rectangle.
    Crop {
        /// The rectangle.
        rect: Rect,
        /// An object with no more than this share left is dropped.
        min_visible: f32,
    },
    /// Puts the image on a larger one.
    Pad {
        /// The new size.
        size: Size,
        /// Where the old top left corner goes.
        at: [u32; 2],
        /// The colour of the border.
        fill: Color,
    },
    /// A user's own change, which only the user's code can repeat.
    Custom {
        /// What the user called it.
        name: String,
        /// What the user recorded of it.
        params: serde_json::Value,
    },
}

/// The parameters of `item^w · (bag / air)^(2 − w) · air`.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct PowerFusion {
    /// `w` for red, green and blue, from 0 to 2.
    pub item_weights: [f32; 3],
    /// The value of air in the image, as a share of white.
    pub air: f32,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

impl Op {
    /// What painting the operation takes.
    pub fn needs(&self) -> Needs {
        match self {
            Self::SelfPatch { image: None, .. } | Self::ColorPatch { .. } | Self::Custom { .. } => {
                Needs::Pixels
            }
            Self::SelfPatch { .. }
            | Self::Mixup { .. }
            | Self::Paste { .. }
            | Self::Project { .. } => Needs::Bank,
            _ => Needs::Sample,
        }
    }

    /// Whether the operation can be painted on an image of this size.
    pub(super) fn check(&self, size: Size) -> Result<(), String> {
        match self {
            Self::SelfPatch { from, to, .. } if from.size() != to.size() => {
                Err(format!("from {from} and to {to} differ in size"))
            }
            Self::SelfPatch {
                from,
                to,
                alpha,
                image,
                ..
            } => {
                if image.is_none() {
                    inside("from", *from, size)?;
                }
                inside("to", *to, size).and(within("alpha", *alpha, 0.0, 1.0))
            }
            Self::ColorPatch { to, alpha, .. } => {
                inside("to", *to, size).and(within("alpha", *alpha, 0.0, 1.0))
            }
            Self::Erase {
                rects, min_visible, ..
            } => rects
                .iter()
                .try_for_each(|&rect| inside("rectangle", rect, size))
                .and(within("min_visible", *min_visible, 0.0, 1.0)),
            Self::Mixup {
                size: scaled,
                from,
                alpha,
                ..
            } => {
                check_size(*scaled)?;
                inside("from", *from, *scaled)?;
                inside("the destination", Rect::whole(from.size()), size)
                    .and(within("alpha", *alpha, 0.0, 1.0))
            }
            Self::Paste { min_visible, .. } => within("min_visible", *min_visible, 0.0, 1.0),
            Self::Project {
                angle,
                scale,
                center,
                power,
                ..
            } => {
                within("angle", *angle, -360.0, 360.0).and(within("scale", *scale, 1e-6, 1e3))?;
                (0..2)
                    .try_for_each(|axis| within("center", center[axis], 0.0, size[axis] as f32))?;
                power.iter().try_for_each(|power| {
                    power
                        .item_weights
                        .iter()
                        .try_for_each(|&weight| within("item weight", weight, 0.0, 2.0))?;
                    within("air", power.air, 1e-6, 1.0)
                })
            }
            Self::HorizontalFlip {} | Self::VerticalFlip {} => Ok(()),
            Self::QuarterTurn { turns } => within("turns", *turns as f32, 0.0, 3.0),
            Self::Resize { size: resized } => check_size(size).and(check_size(*resized)),
            Self::Crop { rect, min_visible } => {
                inside("rect", *rect, size).and(within("min_visible", *min_visible, 0.0, 1.0))
            }
            Self::Pad {
                size: padded, at, ..
            } => {
                check_size(*padded)?;
                let placed = Rect::new(at[0], at[1], size[0], size[1]);
                placed
                    .fits(*padded)
                    .then_some(())
                    .ok_or_else(|| format!("the image at {placed} sticks out of {padded:?}"))
            }
            Self::Custom { name, .. } => Err(format!(
                "{name:?} is a user's own operation, and only the user's code can paint it"
            )),
        }
    }
}

pub(super) fn inside(name: &str, rect: Rect, size: Size) -> Result<(), String> {
    if rect.area() == 0 {
        Err(format!("{name} {rect} has no pixels"))
    } else if !rect.fits(size) {
        Err(format!(
            "{name} {rect} does not fit an image of {}×{}",
            size[0], size[1]
        ))
    } else {
        Ok(())
    }
}

fn within(name: &str, value: f32, low: f32, high: f32) -> Result<(), String> {
    (low..=high)
        .contains(&value)
        .then_some(())
        .ok_or_else(|| format!("{name} {value} is outside {low}..={high}"))
}
