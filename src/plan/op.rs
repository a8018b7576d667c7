//! Operations as plans store them. `lower.rs` says what each one means.

use serde::{Deserialize, Serialize};

use crate::geometry::{BBox, Mask, Rect, Size};
use crate::kernel::Blend;
use crate::pixels::Color;
use crate::sample::Attributes;

/// One step of a [`Plan`](super::Plan), with every random choice settled.
///
/// `image` is always the key of a donor image in a [`Bank`](crate::Bank).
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
        /// The patch's weight, from 0 to 1.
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
        /// The colour's weight, from 0 to 1.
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
        /// An object with no more than this fraction of its pixels left is dropped.
        min_visible: f32,
    },
    /// Blends in a whole donor image, and adds its objects.
    Mixup {
        /// The donor image.
        image: String,
        /// The size that it is scaled to.
        size: Size,
        /// Whether it is then flipped horizontally.
        flip: bool,
        /// The part of it that is used.
        from: Rect,
        /// The donor image's weight, from 0 to 1.
        alpha: f32,
        /// What is blended in to the right of and below that part.
        fill: Color,
    },
    /// Copies an object of a donor image, under its mask or box. Other objects that show there get
    /// labels too.
    Paste {
        /// The donor image.
        image: String,
        /// The object's index in it.
        object: usize,
        /// How far the object moves, in x and y.
        shift: [i32; 2],
        /// A covered object with no more than this fraction of its pixels left is dropped.
        min_visible: f32,
    },
    /// Multiplies an object of a donor image into the image, and adds its label and those of any
    /// objects that come with it. [`Plan::outlines`](super::Plan::outlines) tells how it was cut
    /// out.
    Project {
        /// The donor image.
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
        /// An object with no more than this fraction left is dropped.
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
    /// Lays an image that has alpha over white, so that transparent pixels become air.
    FillTransparent {},
    /// Adds a label.
    AddObject {
        /// Its box.
        bbox: BBox,
        /// Its class.
        class: u32,
        /// Its pixels.
        #[serde(default, skip_serializing_if = "is_default")]
        mask: Option<Mask>,
        /// Whether it is a region of several objects.
        #[serde(default, skip_serializing_if = "is_default")]
        crowd: bool,
        /// Whether it is marked as difficult.
        #[serde(default, skip_serializing_if = "is_default")]
        difficult: bool,
        /// Anything else that is known of it.
        #[serde(default, skip_serializing_if = "is_default")]
        attributes: Attributes,
    },
    /// Removes a label.
    DropObject {
        /// Its index among the image's objects.
        object: usize,
    },
    /// A user's own change of pixels. It replays once
    /// [`register_operation`](crate::register_operation) knows its name.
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
    /// The value of air in the image, as a fraction of white.
    pub air: f32,
}

pub(super) fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}
