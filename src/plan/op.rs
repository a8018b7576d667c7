//! Operations as plans store them. `lower.rs` says what each one means.

use serde::{Deserialize, Serialize};

use crate::geometry::{BBox, Mask, Polygon, Rect, Size};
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
    /// Resizes with a triangle filter that is as wide as the reduction.
    ResizeAntialiased {
        /// The new size.
        size: Size,
    },
    /// Warps bilinearly by any affine map.
    Affine {
        /// The rows of the map from the image's points to the output's. Pixel (0, 0) covers the
        /// unit square.
        matrix: [[f64; 3]; 2],
        /// The new size.
        size: Size,
        /// What comes into view: a value for each channel but alpha, in the image's own scale.
        fill: Vec<f32>,
        /// An object with no more than this fraction left is dropped.
        min_visible: f32,
        /// For each object in turn, the outline that its new box goes around if it has no mask, in
        /// fractions of its box. Without one, that is the box itself.
        #[serde(default, skip_serializing_if = "is_default")]
        shapes: Vec<Polygon>,
    },
    /// Lays the image and three donor images around a point, and joins their labels.
    Mosaic {
        /// The new size.
        size: Size,
        /// The point where they meet. This image lies above and to the left of it.
        center: [u32; 2],
        /// The top right, bottom left and bottom right image.
        images: [String; 3],
        /// The sizes that all four are scaled to.
        sizes: [Size; 4],
        /// What lies around them, as for [`Affine`](Self::Affine).
        fill: Vec<f32>,
        /// The air of each donor. Its values are scaled so that this becomes `fill`.
        airs: [Vec<f32>; 3],
        /// An object with no more than this fraction left is dropped.
        min_visible: f32,
    },
    /// Changes tone and colour. 1 is the factor that changes nothing.
    ColorJitter {
        /// The turn of the hue, in degrees.
        hue: f32,
        /// The factor on saturation.
        saturation: f32,
        /// The factor on brightness.
        brightness: f32,
        /// The factor on contrast.
        contrast: f32,
        /// The exponent.
        gamma: f32,
        /// The value of air in each channel but alpha, if it is to stay as it is.
        #[serde(default, skip_serializing_if = "is_default")]
        air: Option<Vec<f32>>,
    },
    /// Adds noise that grows with a value's distance from air.
    Noise {
        /// The standard deviation, as a fraction of that distance.
        strength: f32,
        /// The value of air in each channel but alpha.
        air: Vec<f32>,
        /// The key of the deviates.
        seed: u32,
    },
    /// Multiplies a donor image over this one, and adds its objects.
    Overlay {
        /// The donor image.
        image: String,
        /// The size that it is scaled to.
        size: Size,
        /// Whether it is then flipped horizontally.
        flip: bool,
        /// The part of it that is used.
        from: Rect,
        /// Where that part's top left corner goes.
        at: [u32; 2],
        /// Its weight, from 0 to 1.
        alpha: f32,
        /// The value of its air in each channel but alpha, in this image's scale.
        air: Vec<f32>,
    },
    /// Multiplies a shape of the image into another place.
    Occlude {
        /// The source, read as it stands before this operation.
        shape: Mask,
        /// How far it moves, in x and y.
        shift: [i32; 2],
        /// What it lies on, which is divided out: a value for each channel but alpha.
        ground: Vec<f32>,
        /// Its weight, from 0 to 1.
        alpha: f32,
    },
    /// A patch with soft edges.
    Feathered {
        /// A [`SelfPatch`](Self::SelfPatch) or a [`ColorPatch`](Self::ColorPatch).
        patch: Box<Op>,
        /// The distance from its edges, in pixels, at which it reaches its full weight.
        width: f32,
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
