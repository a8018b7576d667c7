use bgmix::prelude::*;
use bgmix::{Depth, Draws, Op, Rect, Scan, Scene, Size};
use proptest::test_runner::{Config, RngSeed};
use rand::Rng;

pub const DEPTHS: [Depth; 3] = [Depth::U8, Depth::U16, Depth::F32];

pub fn cases(cases: u32) -> Config {
    Config {
        cases,
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..Config::default()
    }
}

pub fn rng(index: u64) -> impl Rng {
    Seed::new(1).rng(0, index)
}

pub fn config(json: &str) -> Pipeline {
    Pipeline::from_json(json).unwrap()
}

pub fn bbox(corners: [f32; 4]) -> BBox {
    corners.try_into().unwrap()
}

/// A scan whose values are `share(x, y, channel)` of white.
pub fn scan(
    size: Size,
    depth: Depth,
    channels: usize,
    mut share: impl FnMut(u32, u32, usize) -> f32,
) -> Scan {
    let places = (0..size[1])
        .flat_map(|y| (0..size[0]).flat_map(move |x| (0..channels).map(move |c| (x, y, c))));
    let values = places.map(|(x, y, channel)| share(x, y, channel) * depth.white());
    match depth {
        Depth::U8 => Scan::from_values(
            values.map(|value| value.round() as u8).collect(),
            size,
            channels,
        ),
        Depth::U16 => Scan::from_values(
            values.map(|value| value.round() as u16).collect(),
            size,
            channels,
        ),
        Depth::F32 => Scan::from_values(values.collect::<Vec<f32>>(), size, channels),
    }
    .unwrap()
}

pub fn noise(size: Size, depth: Depth, channels: usize, seed: u64) -> Scan {
    let mut rng = Seed::new(seed).rng(9, 9);
    scan(size, depth, channels, |_, _, _| {
        (rng.next_u32() >> 8) as f32 / 16_777_215.0
    })
}

pub fn values(scan: &Scan) -> Vec<f64> {
    match scan.format().depth() {
        Depth::U8 => scan
            .values::<u8>()
            .unwrap()
            .iter()
            .map(|&value| value.into())
            .collect(),
        Depth::U16 => scan
            .values::<u16>()
            .unwrap()
            .iter()
            .map(|&value| value.into())
            .collect(),
        Depth::F32 => scan
            .values::<f32>()
            .unwrap()
            .iter()
            .map(|&value| value.into())
            .collect(),
    }
}

pub fn bags(len: usize, size: Size) -> Vec<Sample> {
    let bags = bgmix::synthetic::Bags::new(len, size, Seed::new(5)).unwrap();
    (0..len).map(|index| bags.load(index).unwrap()).collect()
}

/// The source and destination of each self patch.
pub fn self_patches(plan: &Plan) -> impl Iterator<Item = (Rect, Rect)> {
    plan.ops.iter().filter_map(|op| {
        if let Op::SelfPatch { from, to, .. } = op {
            Some((*from, *to))
        } else {
            None
        }
    })
}

/// FNV-1a, which unlike the standard hasher is the same in every release.
pub fn digest(bytes: &[u8]) -> u64 {
    bytes.iter().fold(0xcbf2_9ce4_8422_2325, |hash, &byte| {
        (hash ^ u64::from(byte)).wrapping_mul(0x100_0000_01b3)
    })
}

#[track_caller]
pub fn assert_error<T: std::fmt::Debug>(result: bgmix::Result<T>, parts: &[&str]) {
    let message = result.unwrap_err().to_string();
    assert!(
        parts.iter().all(|part| message.contains(part)),
        "{message:?} lacks one of {parts:?}"
    );
}

#[track_caller]
pub fn assert_near(a: BBox, b: BBox, tolerance: f32) {
    assert!(
        a.xyxy()
            .iter()
            .zip(b.xyxy())
            .all(|(a, b)| (a - b).abs() <= tolerance),
        "{a:?} is not near {b:?}"
    );
}

/// One config for each transform and each of its modes.
pub const EVERY_TRANSFORM: [&str; 33] = [
    r#"{"type": "self_patch_mixup"}"#,
    r#"{"type": "self_patch_mixup", "blend": "transmit", "content_aware": true, "protect": "masks"}"#,
    r#"{"type": "self_patch_mixup", "source": "other_image", "size": {"area": [0.1, 0.3]}}"#,
    r#"{"type": "self_patch_mixup", "source": "foreground"}"#,
    r#"{"type": "color_patch_mixup"}"#,
    r#"{"type": "color_patch_mixup", "blend": "transmit", "colors": "materials", "size": {"pixels": [5, 50]}}"#,
    r#"{"type": "background_mixup", "self_patch_probability": 1, "color_patch_probability": 1}"#,
    r#"{"type": "threat_projection"}"#,
    r#"{"type": "threat_projection", "power": [0.8, 1.2], "balanced": true}"#,
    r#"{"type": "random_erasing"}"#,
    r#"{"type": "mixup"}"#,
    r#"{"type": "copy_paste"}"#,
    r#"{"type": "horizontal_flip"}"#,
    r#"{"type": "vertical_flip"}"#,
    r#"{"type": "quarter_turn", "turns": [1, 3]}"#,
    r#"{"type": "resize", "width": 77.0, "height": 51}"#,
    r#"{"type": "resize", "short_side": [40, 130], "max_long_side": 150}"#,
    r#"{"type": "random_crop", "width": [30, 90], "height": [30, 90]}"#,
    r#"{"type": "pad", "width": 140, "height": 120, "position": "random"}"#,
    r#"{"type": "resize", "width": 47, "height": 131, "antialias": true}"#,
    r#"{"type": "random_crop", "width": [30, 90], "height": [30, 90], "keep_object": true}"#,
    r#"{"type": "affine", "shear": [-10, 10]}"#,
    r#"{"type": "affine", "angle": 0, "scale": [0.5, 1.5], "width": 90, "height": 70}"#,
    r#"{"type": "mosaic", "width": 150, "height": 130}"#,
    r#"{"type": "sequence", "steps": [{"type": "mosaic"}, {"type": "affine", "width": 100, "height": 100}]}"#,
    r#"{"type": "color_jitter"}"#,
    r#"{"type": "color_jitter", "hue": [-180, 180], "keep_air": false}"#,
    r#"{"type": "noise"}"#,
    r#"{"type": "overlay", "max_occlusion": 0.8}"#,
    r#"{"type": "occlude", "patches": 3}"#,
    r#"{"type": "self_patch_mixup", "feather": 0.2, "max_occlusion": 0.3}"#,
    r#"{"type": "color_patch_mixup", "feather": 0.3, "max_occlusion": 0.3, "blend": "transmit"}"#,
    r#"{"type": "preset", "name": "geometry"}"#,
];

pub fn paint(image: &Scan, ops: Vec<Op>) -> Scan {
    let mut sample = Sample {
        image: image.clone(),
        objects: Vec::new(),
    };
    Plan::new(image.size(), ops)
        .apply_sample(&mut sample, None)
        .unwrap();
    sample.image
}

/// The largest difference between two lists of values.
pub fn worst(ours: &[f64], exact: &[f64]) -> f64 {
    assert_eq!(ours.len(), exact.len());
    ours.iter()
        .zip(exact)
        .map(|(a, b)| (a - b).abs())
        .fold(0.0, f64::max)
}

/// Paints one given operation.
#[derive(Debug)]
pub struct Fixed(pub Op);

impl Transform for Fixed {
    fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
        scene.paint(self.0.clone())
    }
}

pub fn within(rect: Rect, x: u32, y: u32) -> bool {
    rect.intersection(Rect::new(x, y, 1, 1)).is_some()
}
