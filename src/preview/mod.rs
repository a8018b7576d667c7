//! Captioned picture sheets, for looking at what a pipeline does.
//!
//! ```
//! use bgmix::{prelude::*, preview::Sheet, synthetic::Bags};
//!
//! let mut sample = Bags::new(1, [220, 224], Seed::new(1))?.load(0)?;
//! let mut sheet = Sheet::new(2);
//! sheet.add("original", &sample, None);
//! let plan = SelfPatchMixup::default().apply_sample(&mut sample, &mut Seed::new(1).rng(0, 0))?;
//! sheet.add("SPM", &sample, Some(&plan));
//! assert!(sheet.render().width() > 2 * 220);
//! # Ok::<(), bgmix::Error>(())
//! ```

mod draws;

use image::{Rgb, RgbImage};

use crate::geometry::{Affine, fit_factor, scaled, span};
use crate::pixels::alpha;
use crate::plan::LazyScan;
use crate::{BBox, Color, PixelFormat, Plan, Rect, Sample, Size};

const OBJECT: Color = [225, 30, 45];
const MASK: Color = [255, 170, 190];
const SOURCE: Color = [0, 160, 200];
const PATCH: Color = [130, 50, 200];
const INK: Color = [30, 34, 42];
const PAPER: Color = [232, 234, 238];

const GAP: u32 = 10;
const GLYPH: u32 = 8;
const CAPTION: u32 = 2 * GLYPH + GAP;

/// A grid of scans with their boxes and masks, and the outlines of their patches.
#[derive(Clone, Debug)]
pub struct Sheet {
    columns: u32,
    panel_size: Size,
    class_names: Vec<String>,
    panels: Vec<(String, RgbImage)>,
    /// The colours in use, and what they mark.
    legend: std::collections::BTreeMap<&'static str, Color>,
}

impl Sheet {
    /// An empty sheet with this many panels in a row.
    pub fn new(columns: u32) -> Self {
        Self {
            columns: columns.max(1),
            panel_size: [640; 2],
            class_names: Vec::new(),
            panels: Vec::new(),
            legend: Default::default(),
        }
    }

    /// Sets the size that larger scans are scaled down to. Default: 640×640.
    #[must_use]
    pub fn with_panel_size(self, panel_size: Size) -> Self {
        Self { panel_size, ..self }
    }

    /// Writes these names on boxes. The font has only ASCII, so other names show as numbers.
    #[must_use]
    pub fn with_class_names(self, names: impl IntoIterator<Item = impl Into<String>>) -> Self {
        Self {
            class_names: names.into_iter().map(Into::into).collect(),
            ..self
        }
    }

    /// Adds a panel. With the plan that made the sample, its patches are outlined too.
    pub fn add(&mut self, caption: &str, sample: &Sample, plan: Option<&Plan>) {
        let original = sample.image.size();
        let level = plan.and_then(|plan| plan.white_level);
        let white = level.unwrap_or(sample.image.white());
        let mut image = sample.image.clone();
        if !alpha::is_opaque(&image) {
            alpha::fill_transparent(image.canvas(), white);
        }
        let mut scaled_down = LazyScan::new(image.rescaled(PixelFormat::RGB8, 255.0 / white));
        if !original.contains(&0) {
            scaled_down.resize(scaled(
                original,
                fit_factor(original, self.panel_size).min(1.0),
            ));
        }
        let size = scaled_down.size();
        let to_panel = Affine::resize(original, scaled_down.size());
        let mut panel = scaled_down.into_scan().to_rgb8();

        for [source, patch] in plan.map(Plan::patches).unwrap_or_default() {
            for (bbox, meaning, color) in
                [(source, "patch source", SOURCE), (patch, "patch", PATCH)]
            {
                if let Some(bbox) = bbox {
                    outline(&mut panel, to_panel.bbox(bbox), 1, color);
                    self.legend.insert(meaning, color);
                }
            }
        }
        for mut object in sample.objects.iter().cloned() {
            object.warp(to_panel, size);
            if let Some(inside) = object.mask.as_ref().map(|mask| mask.spans(size)) {
                span::subtract(&span::grow(&inside, size), &inside)
                    .iter()
                    .for_each(|edge| fill(&mut panel, edge.rect(), MASK));
                self.legend.insert("mask", MASK);
            }
            outline(&mut panel, object.bbox, 2, OBJECT);
            self.legend.insert("box", OBJECT);
            if let Some((name, rect)) = self
                .class_names
                .get(object.class as usize)
                .zip(object.bbox.pixels(size))
            {
                let name = if name.is_ascii() {
                    name.clone()
                } else {
                    object.class.to_string()
                };
                let tag = Rect::new(
                    rect.x,
                    rect.y.saturating_sub(GLYPH + 3),
                    name.len() as u32 * GLYPH + 3,
                    GLYPH + 3,
                );
                fill(&mut panel, tag, OBJECT);
                write(&mut panel, &name, [tag.x + 2, tag.y + 2], 1, [255; 3]);
            }
        }
        self.panels.push((caption.to_owned(), panel));
    }

    /// The picture, with a legend below.
    pub fn render(&self) -> RgbImage {
        let largest = |side: fn(&RgbImage) -> u32| {
            self.panels
                .iter()
                .map(|(_, panel)| side(panel))
                .max()
                .unwrap_or(0)
        };
        let longest_caption = self
            .panels
            .iter()
            .map(|(caption, _)| caption.len() as u32 * GLYPH)
            .max()
            .unwrap_or(0);
        let cell = [
            largest(RgbImage::width).max(longest_caption) + GAP,
            largest(RgbImage::height) + CAPTION + GAP,
        ];
        let count = self.panels.len() as u32;
        let scale = if 2 * longest_caption < cell[0] { 2 } else { 1 };
        let height = GAP + count.div_ceil(self.columns) * cell[1];
        let mut sheet = RgbImage::from_pixel(
            GAP + self.columns.min(count) * cell[0],
            height + GLYPH + GAP,
            Rgb(PAPER),
        );
        for (index, (caption, panel)) in (0..).zip(&self.panels) {
            let [x, y] = [
                GAP + index % self.columns * cell[0],
                GAP + index / self.columns * cell[1],
            ];
            write(
                &mut sheet,
                caption,
                [x, y + (2 - scale) * GLYPH + 4],
                scale,
                INK,
            );
            image::imageops::replace(&mut sheet, panel, x.into(), (y + CAPTION).into());
        }
        let mut x = GAP;
        for (meaning, &color) in &self.legend {
            fill(&mut sheet, Rect::new(x, height, GLYPH, GLYPH), color);
            write(&mut sheet, meaning, [x + GLYPH + 4, height], 1, INK);
            x += (meaning.len() as u32 + 4) * GLYPH;
        }
        sheet
    }
}

fn fill(image: &mut RgbImage, rect: Rect, color: Color) {
    let visible = rect
        .intersection(Rect::whole(image.dimensions().into()))
        .unwrap_or_default();
    span::of_rect(visible)
        .for_each(|row| (row.left..row.right).for_each(|x| image.put_pixel(x, row.y, Rgb(color))));
}

fn outline(image: &mut RgbImage, bbox: BBox, width: u32, color: Color) {
    let Some(rect) = bbox.pixels(image.dimensions().into()) else {
        return;
    };
    let across = Rect {
        height: width,
        ..rect
    };
    let down = Rect { width, ..rect };
    let far_sides = [
        Rect {
            y: rect.bottom().saturating_sub(width),
            ..across
        },
        Rect {
            x: rect.right().saturating_sub(width),
            ..down
        },
    ];
    [across, down]
        .into_iter()
        .chain(far_sides)
        .for_each(|side| fill(image, side, color));
}

fn write(image: &mut RgbImage, text: &str, [left, top]: [u32; 2], scale: u32, color: Color) {
    let font = &font8x8::legacy::BASIC_LEGACY;
    for (index, character) in (0..).zip(text.chars()) {
        let glyph = font
            .get(character as usize)
            .unwrap_or(&font[usize::from(b'?')]);
        for dots in span::select(Rect::whole([GLYPH; 2]), |x, y| {
            glyph[y as usize] >> x & 1 == 1
        }) {
            fill(
                image,
                Rect::new(
                    left + (index * GLYPH + dots.left) * scale,
                    top + dots.y * scale,
                    dots.rect().width * scale,
                    scale,
                ),
                color,
            );
        }
    }
}
