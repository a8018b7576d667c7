//! The kernels against equations 4 and 8, computed naively in `f64`.

use bgmix::prelude::*;
use bgmix::{Blend, Canvas, Depth, Op, Rect, Scan, SimdLevel};
use image::{DynamicImage, ImageBuffer, Luma, Rgb};
use proptest::prelude::*;

use crate::common::*;

fn self_patch(from: Rect, to: Rect, alpha: f32, blend: Blend) -> Op {
    Op::SelfPatch {
        from,
        to,
        alpha,
        blend,
        shrunk_from: None,
        image: None,
    }
}

/// Each value's exact result, or `None` where it must not change.
fn oracle(scan: &Scan, op: &Op, white: f64) -> Vec<Option<f64>> {
    let before = values(scan);
    let format = scan.format();
    let at = |x: u32, y: u32, channel: usize| {
        (y * scan.size()[0] + x) as usize * format.channels() + channel
    };
    let (Op::SelfPatch {
        to, alpha, blend, ..
    }
    | Op::ColorPatch {
        to, alpha, blend, ..
    }) = *op
    else {
        unreachable!()
    };
    let mut after = vec![None; before.len()];
    for (dx, dy, channel) in (0..to.width).flat_map(|x| {
        (0..to.height).flat_map(move |y| (0..format.colors()).map(move |c| (x, y, c)))
    }) {
        let patch = match *op {
            Op::SelfPatch { from, .. } => before[at(from.x + dx, from.y + dy, channel)],
            Op::ColorPatch { color, .. } => {
                let [red, green, blue] = color.map(|value| f64::from(value) * white / 255.0);
                let value = if format.colors() != 3 {
                    0.299 * red + 0.587 * green + 0.114 * blue
                } else {
                    [red, green, blue][channel]
                };
                if format.depth() == Depth::F32 {
                    value
                } else {
                    value.round()
                }
            }
            _ => unreachable!(),
        };
        let index = at(to.x + dx, to.y + dy, channel);
        let alpha = f64::from(alpha);
        after[index] = Some(match blend {
            Blend::Alpha => alpha * patch + (1.0 - alpha) * before[index],
            Blend::Transmit => before[index] * (1.0 - alpha + alpha * (patch / white).min(1.0)),
        });
    }
    after
}

/// Paints at every level, checks against the oracle, and returns the mean signed error.
fn check(scan: &Scan, op: Op, white_level: Option<f32>) -> f64 {
    let expected = oracle(
        scan,
        &op,
        white_level.unwrap_or(scan.format().depth().white()).into(),
    );
    let mut plan = Plan::new(scan.size(), vec![op]);
    plan.white_level = white_level;
    let outputs = SimdLevel::available().into_iter().map(|level| {
        let mut painted = scan.clone();
        level.force(|| plan.apply(&mut painted)).unwrap();
        painted
    });
    let outputs: Vec<Scan> = outputs.collect();
    assert!(
        outputs.iter().all(|output| *output == outputs[0]),
        "levels differ on {plan:?}"
    );

    // A grey colour that lies halfway between two levels may be rounded to either.
    let grey_color = scan.format().colors() == 1 && matches!(plan.ops[0], Op::ColorPatch { .. });
    let tolerance = if scan.format().depth() == Depth::F32 {
        1e-6
    } else if grey_color {
        1.53
    } else {
        0.53
    };
    let mut errors = Vec::new();
    for ((after, before), expected) in values(&outputs[0])
        .into_iter()
        .zip(values(scan))
        .zip(expected)
    {
        match expected {
            None => assert_eq!(after, before, "{plan:?} on {scan:?}"),
            Some(expected) => {
                assert!(
                    (after - expected).abs() <= tolerance,
                    "{after} is not {expected}: {plan:?} on {scan:?}"
                );
                errors.push(after - expected);
            }
        }
    }
    errors.iter().sum::<f64>() / errors.len() as f64
}

#[test]
fn every_row_length_offset_and_overlap() {
    for (depth, channels) in DEPTHS
        .into_iter()
        .flat_map(|depth| (1..=4).map(move |channels| (depth, channels)))
    {
        let longest = 200 / (depth.bytes() * channels) as u32 + 2;
        let scan = noise([longest + 7, 5], depth, channels, 1);
        for width in 1..=longest {
            for direction in 0..9 {
                let from = Rect::new(1 + width % 5, 1, width, 3);
                let to = Rect::new(from.x + direction % 3 - 1, direction / 3, width, 3);
                check(
                    &scan,
                    self_patch(
                        from,
                        to,
                        0.37,
                        [Blend::Alpha, Blend::Transmit][(width + direction) as usize % 2],
                    ),
                    None,
                );
            }
        }
    }
}

proptest! {
    #![proptest_config(cases(300))]

    #[test]
    fn any_patch_on_any_pixel_type(
        depth in 0..3usize, channels in 1..=4usize, size in (1..=150u32, 1..=6u32), corners in [0..40u32, 0..4u32, 0..40u32, 0..4u32],
        alpha in 0.0..=1.0f32, color: Option<[u8; 3]>, transmit: bool, lower_white: bool, seed: u64,
    ) {
        let scan = noise([190, 10], DEPTHS[depth], channels, seed);
let blend = if transmit { Blend::Transmit } else { Blend::Alpha };
        let from = Rect::new(corners[0], corners[1], size.0, size.1);
let to = Rect::new(corners[2], corners[3], size.0, size.1);
        let op = color.map_or(self_patch(from, to, alpha, blend), |color| Op::ColorPatch { to, color, alpha, blend });
        check(&scan, op, lower_white.then_some([85.0, 4095.0, 0.75][depth]));
    }
}

#[test]
fn every_pair_of_bytes_rounds_to_nearest_without_bias() {
    let pairs = scan([256, 512], Depth::U8, 1, |x, y, _| {
        (if y < 256 { y } else { x }) as f32 / 255.0
    });
    let from = Rect::new(0, 0, 256, 256);
    let to = Rect::new(0, 256, 256, 256);
    for alpha in [0.001, 0.1, 0.25, 0.3, 0.5, 0.75, 0.9, 0.999] {
        assert!(check(&pairs, self_patch(from, to, alpha, Blend::Alpha), None).abs() < 1e-3);
        // A loss below half a level rounds to none, which no formula can avoid.
        assert!(
            check(&pairs, self_patch(from, to, alpha, Blend::Transmit), None).abs() < 0.01
                || alpha < 0.01
        );
        assert!(
            check(
                &noise([256, 512], Depth::U16, 1, 2),
                self_patch(from, to, alpha, Blend::Alpha),
                None
            )
            .abs()
                < 0.01
        );
    }
}

#[test]
fn the_ends_of_alpha_are_exact() {
    for depth in DEPTHS {
        let scan = noise([300, 2], depth, 3, 3);
        let paint = |alpha| {
            let mut painted = scan.clone();
            let op = self_patch(
                Rect::new(0, 0, 300, 1),
                Rect::new(0, 1, 300, 1),
                alpha,
                Blend::Alpha,
            );
            Plan::new([300, 2], vec![op]).apply(&mut painted).unwrap();
            values(&painted)
        };
        assert_eq!(paint(0.0), values(&scan));
        assert_eq!(paint(1.0), values(&scan)[..900].repeat(2));
    }
}

#[test]
fn every_container_gets_the_same_pixels() {
    let both = BackgroundMixup::default().ungated();
    let boxes = [bbox([5.0, 5.0, 20.0, 20.0])];
    for index in 0..8 {
        let original = noise([40, 30], Depth::U8, 3, 4).to_rgb8();
        let mut owned = original.clone();
        both.apply(&mut owned, &boxes, &mut rng(index)).unwrap();
        assert_ne!(owned, original);

        let mut dynamic = DynamicImage::from(original.clone());
        both.apply(&mut dynamic, &boxes, &mut rng(index)).unwrap();
        assert_eq!(dynamic.as_bytes(), &*owned);

        let mut oversized = [&*original, &[7; 99]].concat();
        both.apply(
            &mut ImageBuffer::<Rgb<u8>, _>::from_raw(40, 30, &mut oversized[..]).unwrap(),
            &boxes,
            &mut rng(index),
        )
        .unwrap();
        assert_eq!(oversized, [&*owned, &[7; 99]].concat());

        let as_padded_bgr = |rgb: &[u8]| -> Vec<u8> {
            rgb.chunks(120)
                .flat_map(|row| {
                    row.chunks(3)
                        .flat_map(|pixel| pixel.iter().rev())
                        .chain(&[7; 5])
                })
                .copied()
                .collect()
        };
        let mut padded = as_padded_bgr(&original);
        both.apply(
            &mut Canvas::with_stride(&mut padded, [40, 30], 3, 125)
                .unwrap()
                .bgr(),
            &boxes,
            &mut rng(index),
        )
        .unwrap();
        assert_eq!(padded, as_padded_bgr(&owned));
    }
}

#[test]
fn white_is_the_types_or_the_stated_level() {
    let white =
        r#""type": "color_patch_mixup", "colors": [[255, 255, 255]], "alpha": 1, "size": 1"#;
    for (level, expected) in [("", 65_535), (r#", "white_level": 4095"#, 4095)] {
        let (mut image, mut replayed) = (
            ImageBuffer::<Luma<u16>, _>::new(3, 3),
            ImageBuffer::<Luma<u16>, _>::new(3, 3),
        );
        let plan = config(&format!("{{{white}{level}}}"))
            .apply(&mut image, &[], &mut rng(0))
            .unwrap();
        plan.apply(&mut replayed).unwrap();
        assert_eq!(
            (&*image, &*replayed),
            (&[expected; 9][..], &[expected; 9][..])
        );
    }
}
