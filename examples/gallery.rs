//! Draws the pictures of `docs/gallery.md`, one for each transform.

mod common;

use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use bgmix::prelude::*;
use bgmix::{preview::Sheet, synthetic};
use clap::Parser;
use image::codecs::jpeg::JpegEncoder;

use common::say;

/// Draws one picture for each transform, on generated bags.
#[derive(Parser)]
struct Args {
    /// The folder for the pictures [default: gallery, or the next free name]
    #[arg(long, value_name = "DIR")]
    out: Option<PathBuf>,
    /// Replace pictures that exist
    #[arg(long)]
    overwrite: bool,
}

const PICTURES: [(&str, &str); 30] = [
    ("self_patch_mixup", r#"{"type": "self_patch_mixup"}"#),
    ("color_patch_mixup", r#"{"type": "color_patch_mixup"}"#),
    (
        "background_mixup",
        r#"{"type": "background_mixup", "self_patch_probability": 1, "color_patch_probability": 1}"#,
    ),
    (
        "transmit",
        r#"{"type": "self_patch_mixup", "blend": "transmit", "alpha": [0.6, 1]}"#,
    ),
    (
        "content_aware",
        r#"{"type": "self_patch_mixup", "blend": "transmit", "alpha": [0.6, 1], "content_aware": true, "protect": "masks"}"#,
    ),
    (
        "materials",
        r#"{"type": "color_patch_mixup", "blend": "transmit", "alpha": [0.2, 0.6], "colors": "materials"}"#,
    ),
    ("threat_projection", r#"{"type": "threat_projection"}"#),
    (
        "power_fusion",
        r#"{"type": "threat_projection", "power": [0.8, 1.2]}"#,
    ),
    (
        "other_image",
        r#"{"type": "self_patch_mixup", "source": "other_image"}"#,
    ),
    (
        "foreground",
        r#"{"type": "self_patch_mixup", "source": "foreground"}"#,
    ),
    ("random_erasing", r#"{"type": "random_erasing"}"#),
    ("mixup", r#"{"type": "mixup"}"#),
    ("copy_paste", r#"{"type": "copy_paste"}"#),
    ("horizontal_flip", r#"{"type": "horizontal_flip"}"#),
    ("vertical_flip", r#"{"type": "vertical_flip"}"#),
    (
        "quarter_turn",
        r#"{"type": "quarter_turn", "turns": [1, 3]}"#,
    ),
    (
        "resize",
        r#"{"type": "resize", "short_side": [140, 180, 220]}"#,
    ),
    (
        "random_crop",
        r#"{"type": "random_crop", "width": [150, 240], "height": [150, 240]}"#,
    ),
    (
        "pad",
        r#"{"type": "pad", "width": 420, "height": 420, "position": "random", "fill": [200, 200, 200]}"#,
    ),
    ("overlay", r#"{"type": "overlay"}"#),
    ("occlude", r#"{"type": "occlude", "patches": 3}"#),
    (
        "feather",
        r#"{"type": "color_patch_mixup", "feather": 0.3, "max_occlusion": 0.4}"#,
    ),
    ("affine", r#"{"type": "affine"}"#),
    ("mosaic", r#"{"type": "mosaic"}"#),
    ("geometry", r#"{"type": "preset", "name": "geometry"}"#),
    ("yolo", r#"{"type": "preset", "name": "yolo"}"#),
    ("color_jitter", r#"{"type": "color_jitter"}"#),
    ("noise", r#"{"type": "noise", "strength": 0.15}"#),
    ("dino", r#"{"type": "preset", "name": "dino"}"#),
    ("cnn", r#"{"type": "preset", "name": "cnn"}"#),
];

fn run(args: Args) -> Result<()> {
    let out = args.out.unwrap_or_else(|| common::free_name("gallery"));
    let seed = Seed::new(3);
    let bank = Bank::new(synthetic::Bags::new(16, [280, 280], seed)?);
    for (index, (name, config)) in PICTURES.into_iter().enumerate() {
        let pipeline = Pipeline::from_json(config)?;
        let original = bank.source().load(1)?;
        let mut sheet = Sheet::new(3)
            .with_panel_size([280, 280])
            .with_class_names(synthetic::CLASSES);
        sheet.add("original", &original, None);
        for epoch in 0..2 {
            let mut sample = original.clone();
            let plan =
                pipeline.apply_with(&mut sample, &bank, &mut seed.rng(epoch, index as u64))?;
            sheet.add(name, &sample, Some(&plan));
        }
        let mut encoded = Vec::new();
        sheet
            .render()
            .write_with_encoder(JpegEncoder::new_with_quality(&mut encoded, 85))?;
        common::write(&out.join(format!("{name}.jpg")), &encoded, args.overwrite)?;
    }
    say!("Wrote {} pictures to {}.", PICTURES.len(), out.display())?;
    Ok(())
}

fn main() -> ExitCode {
    common::exit(run(Args::parse()))
}
