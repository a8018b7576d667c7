//! What is drawn, and how often.

use std::collections::BTreeMap;

use bgmix::prelude::*;
use bgmix::{Depth, Op, PatchSize, Rect};
use image::GrayImage;
use proptest::prelude::*;

use crate::common::*;

fn plans(transform: &impl InPlace, size: [u32; 2], boxes: &[BBox], count: u64) -> Vec<Plan> {
    let mut image = GrayImage::new(size[0], size[1]);
    (0..count)
        .map(|index| transform.apply(&mut image, boxes, &mut rng(index)).unwrap())
        .collect()
}

/// Pearson's test, at about five standard deviations.
#[track_caller]
fn assert_distributed<K: Ord + std::fmt::Debug>(
    draws: impl IntoIterator<Item = K>,
    weights: impl IntoIterator<Item = (K, f64)>,
) {
    let mut cells: BTreeMap<K, (f64, f64)> = weights
        .into_iter()
        .map(|(key, weight)| (key, (weight, 0.0)))
        .collect();
    draws.into_iter().for_each(|key| {
        cells
            .get_mut(&key)
            .unwrap_or_else(|| panic!("{key:?} is impossible"))
            .1 += 1.0
    });
    let scale = cells.values().map(|cell| cell.1).sum::<f64>()
        / cells.values().map(|cell| cell.0).sum::<f64>();
    let chi_square: f64 = cells
        .values()
        .map(|(weight, count)| (count - weight * scale).powi(2) / (weight * scale))
        .sum();
    let freedom = (cells.len() - 1) as f64;
    assert!(
        chi_square < freedom + 5.0 * (2.0 * freedom).sqrt() + 5.0,
        "{chi_square} for {cells:?}"
    );
}

#[track_caller]
fn assert_uniform<K: Ord + std::fmt::Debug>(
    draws: impl IntoIterator<Item = K>,
    keys: impl IntoIterator<Item = K>,
) {
    assert_distributed(draws, keys.into_iter().map(|key| (key, 1.0)));
}

fn grid(width: u32, height: u32) -> impl Iterator<Item = (u32, u32)> {
    (0..width).flat_map(move |x| (0..height).map(move |y| (x, y)))
}

fn touches(rect: Rect, bbox: BBox) -> bool {
    let [x1, y1, x2, y2] = bbox.xyxy();
    let along = |start: u32, end: u32, low: f32, high: f32| {
        low < end as f32 && (high > start as f32 || low >= start as f32)
    };
    along(rect.x, rect.right(), x1, x2) && along(rect.y, rect.bottom(), y1, y2)
}

proptest! {
    #![proptest_config(cases(500))]

    #[test]
    fn sources_avoid_boxes_and_are_left_out_only_without_background(
        size in [1..30u32, 1..30u32], quarters in prop::collection::vec([-20..120i32, -20..120i32, 0..100i32, 0..100i32], 0..12), seed: u64,
    ) {
        let quartered = quarters.iter().map(|values| values.map(|value| value as f32 / 4.0));
        let boxes: Vec<BBox> = quartered.map(|[x, y, width, height]| BBox::from_xywh(x, y, width, height).unwrap()).collect();
        let plan = SelfPatchMixup::default().apply(&mut GrayImage::new(size[0], size[1]), &boxes, &mut rng(seed)).unwrap();
        let is_free = |rect| !boxes.iter().any(|&bbox| touches(rect, bbox));
        prop_assert!(self_patches(&plan).all(|(from, to)| is_free(from) && from.fits(size) && to.fits(size)));
        let has_background = grid(size[0], size[1]).any(|(x, y)| is_free(Rect::new(x, y, 1, 1)));
        prop_assert_eq!((plan.ops.is_empty(), plan.skipped.is_empty()), (!has_background, has_background));
    }
}

#[test]
fn positions_are_uniform_over_all_that_are_allowed() {
    let boxes = [
        bbox([3.5, 2.0, 9.0, 7.2]),
        bbox([10.0, 7.0, 20.0, 8.0]),
        bbox([0.0, 9.0, 0.0, 9.0]),
    ];
    let spm = SelfPatchMixup::default().with_size(PatchSize::pixels(3..=3).unwrap());
    let patches: Vec<_> = plans(&spm, [14, 11], &boxes, 4000)
        .iter()
        .flat_map(self_patches)
        .collect();
    let free = grid(12, 9).filter(|&(x, y)| {
        !boxes
            .iter()
            .any(|&bbox| touches(Rect::new(x, y, 3, 3), bbox))
    });
    assert_uniform(patches.iter().map(|(from, _)| (from.x, from.y)), free);
    assert_uniform(patches.iter().map(|(_, to)| (to.x, to.y)), grid(12, 9));
}

#[test]
fn the_only_gap_is_found_and_larger_patches_shrink_into_it() {
    let walls = [
        [0.0, 0.0, 300.0, 100.0],
        [0.0, 140.0, 300.0, 300.0],
        [0.0, 0.0, 200.0, 300.0],
        [240.0, 0.0, 300.0, 300.0],
    ]
    .map(bbox);
    let of_side = |side| {
        plans(
            &SelfPatchMixup::default().with_size(PatchSize::pixels(side..=side).unwrap()),
            [300; 2],
            &walls,
            1000,
        )
    };
    assert!(
        of_side(40)
            .iter()
            .flat_map(self_patches)
            .all(|(from, _)| from == Rect::new(200, 100, 40, 40))
    );

    let sides = of_side(90)
        .into_iter()
        .flat_map(|plan| plan.ops)
        .map(|op| match op {
            Op::SelfPatch {
                from,
                shrunk_from: Some([90, 90]),
                ..
            } if from.width == from.height => from.width,
            other => panic!("{other:?}"),
        });
    assert_distributed(
        sides,
        (20..=40).map(|side| (side, if side % 20 == 0 { 0.5 } else { 1.0 })),
    );
}

#[test]
fn counts_colours_alphas_and_sizes_are_the_papers() {
    let tenth =
        |value: f32, [low, high]: [f32; 2]| ((value - low) / (high - low) * 10.0).floor() as i32;
    let spm = plans(&SelfPatchMixup::default(), [100, 50], &[], 4000);
    let cpm = plans(&ColorPatchMixup::default(), [100, 50], &[], 4000);
    for (plans, alphas, [low, high]) in [(&spm, [0.1, 0.3], [60, 80]), (&cpm, [0.7, 0.9], [20, 40])]
    {
        assert_uniform(plans.iter().map(|plan| plan.ops.len()), 1..=5);
        let patches = plans.iter().flat_map(|plan| &plan.ops).map(|op| match *op {
            Op::SelfPatch { to, alpha, .. } | Op::ColorPatch { to, alpha, .. } => (to, alpha),
            _ => unreachable!(),
        });
        assert_uniform(
            patches.clone().map(|(_, alpha)| tenth(alpha, alphas)),
            0..10,
        );
        // Rounding gives each end half a cell, and width and height are independent.
        let side = |low: u32, high: u32| {
            (low..=high).map(move |side| {
                (
                    side,
                    if side == low || side == high {
                        0.5
                    } else {
                        1.0
                    },
                )
            })
        };
        let sizes = side(low, high).flat_map(|(width, a)| {
            side(low / 2, high / 2).map(move |(height, b)| ([width, height], a * b))
        });
        assert_distributed(patches.map(|(to, _)| to.size()), sizes);
    }
    let colors: Vec<[u8; 3]> = cpm
        .iter()
        .flat_map(|plan| &plan.ops)
        .filter_map(|op| {
            if let Op::ColorPatch { color, .. } = op {
                Some(*color)
            } else {
                None
            }
        })
        .collect();
    (0..3).for_each(|channel| assert_uniform(colors.iter().map(|color| color[channel]), 0..=255));
    assert_uniform(
        colors.iter().map(|color| color.map(|value| value >> 6)),
        (0..64).map(|bits| [bits >> 4, bits >> 2 & 3, bits & 3]),
    );
}

#[test]
fn a_share_of_the_area_is_kept_whatever_the_aspect() {
    let spm = SelfPatchMixup::default().with_size(PatchSize::area(0.7..=0.7, 0.2..=5.0).unwrap());
    assert!(
        plans(&spm, [200, 100], &[], 100)
            .iter()
            .flat_map(self_patches)
            .all(|(from, _)| from.area().abs_diff(14_000) < 160)
    );
}

#[test]
fn choices_follow_their_weights_and_probabilities() {
    let kinds = |plan: &Plan| {
        (
            self_patches(plan).count() > 0,
            plan.ops
                .iter()
                .any(|op| matches!(op, Op::ColorPatch { .. })),
        )
    };
    let [neither, spm, cpm, both] = [(false, false), (true, false), (false, true), (true, true)];
    assert_uniform(
        plans(&BackgroundMixup::default().ungated(), [8, 8], &[], 6000)
            .iter()
            .map(kinds),
        [spm, cpm, both],
    );
    let gated = [
        (neither, 0.6 + 0.8 + 0.48),
        (spm, 0.4 + 0.32),
        (cpm, 0.2 + 0.12),
        (both, 0.08),
    ];
    assert_distributed(
        plans(&BackgroundMixup::default(), [8, 8], &[], 20_000)
            .iter()
            .map(kinds),
        gated,
    );

    let nested = config(
        r#"{"type": "random_choice", "choices": [
            {"type": "self_patch_mixup", "weight": 3, "probability": 0.5},
            {"type": "random_choice", "choices": [{"type": "color_patch_mixup"}]}]}"#,
    );
    assert_distributed(
        plans(&nested, [8, 8], &[], 6000).iter().map(kinds),
        [(neither, 1.5), (spm, 1.5), (cpm, 1.0)],
    );
}

#[test]
fn odd_images_and_crowds_of_boxes_are_ordinary_input() {
    let many: Vec<BBox> = grid(100, 100)
        .map(|(x, y)| {
            BBox::from_xywh((x * 12 + y % 7) as f32, (y * 9 + x % 5) as f32, 7.5, 5.5).unwrap()
        })
        .collect();
    let plan = &plans(&SelfPatchMixup::default(), [1225, 954], &many, 1)[0];
    assert!(
        !plan.ops.is_empty()
            && self_patches(plan).all(|(from, _)| !many.iter().any(|&bbox| touches(from, bbox)))
    );

    let bank = Bank::new(bags(2, [60, 50]));
    for size in [[0, 0], [0, 7], [1, 1], [300, 5], [2, 90]] {
        for boxes in [
            vec![],
            vec![bbox([-1e30, -1e30, 1e30, 1e30])],
            vec![bbox([500.0, 500.0, 600.0, 600.0]), bbox([0.0; 4])],
        ] {
            for json in EVERY_TRANSFORM {
                let mut sample = Sample {
                    image: noise(size, Depth::U8, 3, 1),
                    objects: boxes.iter().map(|&bbox| Object::new(bbox, 0)).collect(),
                };
                let outcome = config(json).apply_with(&mut sample, &bank, &mut rng(0));
                if size.contains(&0) && json.contains("resize") {
                    assert_error(outcome, &["has no pixels"]);
                } else {
                    assert!(
                        outcome
                            .as_ref()
                            .is_ok_and(|plan| !plan.ops.is_empty() || !plan.skipped.is_empty()),
                        "{json} on {size:?}: {outcome:?}"
                    );
                }
            }
        }
    }
}
