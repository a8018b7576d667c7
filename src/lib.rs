//! Exact, reproducible augmentation of X-ray baggage scans for training prohibited-item detectors.
//!
//! ```
//! use bgmix::prelude::*;
//!
//! let mut image = image::RgbImage::from_pixel(440, 448, [250, 210, 150].into());
//! let mut copy = image.clone();
//! let boxes = [BBox::from_xyxy(120.0, 80.0, 180.0, 220.0)?];
//! let epoch = 0;
//! let index = 3;
//!
//! let plan = BackgroundMixup::default().apply(&mut image, &boxes, &mut Seed::new(42).rng(epoch, index))?;
//! plan.apply(&mut copy)?;
//! assert_eq!(image, copy);
//! # Ok::<(), bgmix::Error>(())
//! ```
//!
//! # Draw, then paint
//!
//! A [`Transform`] settles its random choices as a [`Plan`], which is plain data. One executor
//! paints plans, so every call can be logged and replayed to the same bytes on any CPU.
//!
//! | To | use |
//! | --- | --- |
//! | run the paper's method in place | [`BackgroundMixup`], [`SelfPatchMixup`], [`ColorPatchMixup`] |
//! | change size or labels | a [`Sample`], with [`Affine`], [`Resize`], [`RandomCrop`], [`HorizontalFlip`] and others |
//! | change colour, or add noise or clutter | [`ColorJitter`], [`Noise`], [`Occlude`] |
//! | bring in other scans | a [`Bank`], with [`ThreatProjection`], [`Overlay`], [`Mosaic`], [`CopyPaste`] or [`Mixup`] |
//! | combine transforms | [`RandomChoice`], [`Sequence`], [`Transform::with_probability`] |
//! | read a pipeline from JSON | [`Pipeline::from_json`], [`Pipeline::preset`] |
//! | write a transform of your own | [`Transform`], [`register_transform`] |
//! | try things without data | [`synthetic::Bags`] |
//!
//! # Features
//!
//! Each adds the module of its name, and all are on by default: `dataset` (COCO, VOC, YOLO and
//! six-column files), `items` (libraries of threat items), `loader` (batches for training), `eval`
//! (COCO AP) and `preview` (pictures).

mod config;
#[cfg(feature = "loader")]
mod disk_cache;
mod error;
mod geometry;
mod kernel;
mod pixels;
mod plan;
mod random;
mod sample;
mod text;
#[cfg(any(feature = "dataset", feature = "loader"))]
mod threads;
mod transform;

#[cfg(feature = "dataset")]
pub mod dataset;
#[cfg(feature = "eval")]
pub mod eval;
#[cfg(feature = "items")]
pub mod items;
#[cfg(feature = "loader")]
pub mod loader;
#[cfg(feature = "preview")]
pub mod preview;
pub mod synthetic;

/// The crates whose types appear in this one's API, at the versions that it uses.
pub use {bytemuck, image, rand, rand_chacha, serde, serde_json};

pub use config::{PRESETS, register_transform};
pub use error::{Cause, Error, Problem, Result};
pub use geometry::{BBox, MAX_PIXELS, MAX_SIDE, Mask, Polygon, Rect, Size};
pub use kernel::{Blend, SimdLevel};
pub use pixels::{AsCanvas, Canvas, Channel, Color, Depth, PixelFormat, Scan, View};
pub use plan::{
    Changes, DropReason, Dropped, ItemOutline, Needs, Op, PLAN_VERSION, Plan, PowerFusion, Scene,
    luminance_loss, register_operation,
};
pub use random::{Draws, Seed};
pub use sample::item::Rejection;
pub use sample::{Attributes, Bank, Object, Origin, Sample, Source, Stated, Visible};
pub use transform::*;

/// The transforms, and the types and traits that calling them takes.
pub mod prelude {
    pub use crate::{
        Affine, BBox, BackgroundMixup, Bank, ColorJitter, ColorPatchMixup, CopyPaste,
        HorizontalFlip, InPlace, Mixup, Mosaic, Noise, Object, Occlude, Overlay, Pad, Pipeline,
        Plan, QuarterTurn, RandomChoice, RandomCrop, RandomErasing, Resize, Sample, Seed,
        SelfPatchMixup, Sequence, Source, ThreatProjection, Transform, VerticalFlip,
    };
}

/// Runs the manual's snippets as tests.
#[cfg(doctest)]
mod manual {
    #[doc = include_str!("../README.md")]
    struct Readme;

    #[doc = include_str!("../docs/labels.md")]
    struct Labels;

    #[cfg(all(feature = "dataset", feature = "loader"))]
    #[doc = include_str!("../docs/loader.md")]
    struct Loader;

    #[doc = include_str!("../docs/scans.md")]
    struct Scans;
}
