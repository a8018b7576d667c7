//! The promises of `docs/reproducibility.md`. A pinned value changes only with a new plan version
//! or an entry in the changelog.

use bgmix::prelude::*;
use bgmix::{Depth, PixelFormat, SimdLevel};
use rand::Rng;

use crate::common::*;

#[test]
fn streams_are_pinned() {
    assert_eq!(
        [
            Seed::new(42).rng(0, 0).next_u64(),
            Seed::new(42).rng(3, 7).next_u64()
        ],
        [6424161053832095879, 11049940791161856207]
    );
    assert_eq!(Seed::new(42).order(1, 8), [5, 6, 2, 0, 4, 1, 7, 3]);
}

#[test]
fn neighbouring_keys_give_unrelated_streams() {
    let keys = (0..8).flat_map(|seed| {
        (0..8).flat_map(move |epoch| (0..8).map(move |index| (seed, epoch, index)))
    });
    let words: Vec<[u64; 4]> = keys
        .map(|(seed, epoch, index)| Seed::new(seed).rng(epoch, index))
        .map(|mut rng| [(); 4].map(|()| rng.next_u64()))
        .collect();
    assert_eq!(
        std::collections::HashSet::<&u64>::from_iter(words.iter().flatten()).len(),
        2048
    );
    for distance in [1, 8, 64] {
        let flips: Vec<u32> = words
            .iter()
            .zip(&words[distance..])
            .map(|(a, b)| (a[0] ^ b[0]).count_ones())
            .collect();
        assert!((f64::from(flips.iter().sum::<u32>()) / flips.len() as f64 - 32.0).abs() < 0.8);
    }
}

/// For each of `EVERY_TRANSFORM`: its pixels and boxes, and its classes and masks.
const PINNED: [[u32; 2]; 33] = [
    [387914278, 1541445477],
    [1879187904, 1541445477],
    [1566773974, 1541445477],
    [442623513, 1541445477],
    [4287522311, 1541445477],
    [478361367, 1541445477],
    [1938425215, 1541445477],
    [13088363, 1200555133],
    [4292050606, 2488176615],
    [2038980220, 3647541281],
    [316744084, 1030332347],
    [375759732, 541862558],
    [3906650797, 2854304125],
    [3498262097, 3317410405],
    [599544573, 2598616553],
    [438193885, 167388533],
    [3772042759, 4243333021],
    [4164298119, 2493449286],
    [3940373348, 2259297037],
    [1614528971, 954345189],
    [2590236998, 3149379969],
    [2938492750, 3940939236],
    [1346889967, 1228272929],
    [1372060936, 3774723194],
    [3927139550, 2215908691],
    [2782493217, 1541445477],
    [418508227, 1541445477],
    [4260018471, 1541445477],
    [3122021990, 1030498939],
    [1040703629, 1541445477],
    [2998132654, 1541445477],
    [1185684753, 1541445477],
    [401678088, 722455044],
];

#[test]
fn every_transform_is_pinned_and_replays_at_every_level() {
    let sources = bags(3, [120, 96]);
    let bank = Bank::new(sources.clone());
    let digests = EVERY_TRANSFORM.map(|json| {
        let mut bytes = Vec::new();
        let mut labels = Vec::new();
        for (index, depth, channels) in
            (0..12).map(|index| (index, DEPTHS[index as usize % 3], index as usize / 3 + 1))
        {
            let original = Sample {
                image: sources[0]
                    .image
                    .converted(PixelFormat::new(depth, channels).unwrap()),
                ..sources[0].clone()
            };
            let mut drawn = original.clone();
            let plan = config(json)
                .apply_with(&mut drawn, &bank, &mut rng(index))
                .unwrap();
            assert!(drawn != original, "{json} changed nothing");

            let stored: Plan =
                serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
            assert_eq!(stored, plan);
            for level in SimdLevel::available() {
                let mut replayed = original.clone();
                level
                    .force(|| stored.apply_sample(&mut replayed, Some(&bank)))
                    .unwrap();
                assert_eq!(replayed, drawn, "{json} on {}", level.name());
            }
            bytes.extend(
                values(&drawn.image)
                    .iter()
                    .flat_map(|value| value.to_le_bytes()),
            );
            bytes.extend(
                drawn
                    .boxes()
                    .iter()
                    .flat_map(|bbox| bbox.xyxy())
                    .flat_map(f32::to_le_bytes),
            );
            for object in &drawn.objects {
                labels.extend(object.class.to_le_bytes());
                labels.extend(
                    object
                        .mask
                        .iter()
                        .flat_map(|mask| mask.to_bitmap(drawn.image.size())),
                );
            }
        }
        [digest(&bytes) as u32, digest(&labels) as u32]
    });
    assert_eq!(digests, PINNED);
    assert!(
        (0..3).all(|index| bank.source().load(index).unwrap() == bags(3, [120, 96])[index]),
        "a donor changed"
    );
}

#[test]
fn a_stored_plan_of_version_1_gives_the_same_bytes() {
    let stored = r#"{"version":1,"width":440,"height":448,"ops":[{"type":"self_patch","from":[10,20,90,60],"to":[200,31,90,60],"alpha":0.21},{"type":"color_patch","to":[5,300,120,88],"color":[230,140,12],"alpha":0.8}]}"#;
    let (plan, mut image): (Plan, _) = (
        serde_json::from_str(stored).unwrap(),
        noise([440, 448], Depth::U8, 3, 0),
    );
    plan.apply(&mut image).unwrap();
    assert_eq!(digest(image.bytes()), 7231998981987346624);
    assert_eq!(serde_json::to_string(&plan).unwrap(), stored);
}

#[test]
fn configs_and_builders_draw_alike() {
    let spm = SelfPatchMixup::default()
        .with_patches(2..=3)
        .unwrap()
        .with_alpha(0.4..=0.5)
        .unwrap()
        .with_size(bgmix::PatchSize::sides(0.1..=0.2).unwrap());
    let built = BackgroundMixup::new(spm, ColorPatchMixup::default())
        .with_probabilities(0.9, 0.5)
        .unwrap()
        .with_probability(0.8)
        .unwrap();
    let written = config(
        r#"{"type": "background_mixup", "probability": 0.8, "self_patch_probability": 0.9, "color_patch_probability": 0.5,
            "self_patch": {"patches": [2, 3], "alpha": [0.4, 0.5], "size": [0.1, 0.2]}}"#,
    );
    for (a, b) in [
        (built.boxed(), written),
        (
            BackgroundMixup::default().boxed(),
            Pipeline::preset("paper").unwrap(),
        ),
    ] {
        let draw = |pipeline: &Pipeline| {
            Vec::from_iter((0..50).map(|index| {
                pipeline
                    .apply(&mut image::GrayImage::new(30, 30), &[], &mut rng(index))
                    .unwrap()
            }))
        };
        assert_eq!(draw(&a), draw(&b));
    }
    assert!(
        bgmix::PRESETS
            .iter()
            .all(|(name, _)| Pipeline::preset(name).is_ok())
    );
}
