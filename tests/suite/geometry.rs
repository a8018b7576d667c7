//! Boxes and masks follow the pixels.

use bgmix::prelude::*;
use bgmix::{Depth, Mask, Op, Rect, Scan, Size};
use image::imageops;
use proptest::prelude::*;

use crate::common::*;

#[test]
fn flips_turns_and_crops_agree_with_the_image_crate() {
    for (size, channels) in [
        ([67, 45], 3),
        ([1, 9], 1),
        ([130, 70], 1),
        ([33, 64], 2),
        ([45, 35], 4),
        ([64, 32], 3),
    ] {
        for depth in [Depth::U8, Depth::U16] {
            let scan = noise(size, depth, channels, 1);
            let image = scan.clone().into_dynamic().unwrap();
            let rect = Rect::new(size[0] / 3, 2, size[0].div_ceil(2), 5);
            let mut padded = image::DynamicImage::new(size[0] + 5, size[1] + 3, image.color());
            imageops::replace(&mut padded, &image, 4, 1);
            for (op, expected) in [
                (Op::HorizontalFlip {}, image.fliph()),
                (Op::VerticalFlip {}, image.flipv()),
                (Op::QuarterTurn { turns: 1 }, image.rotate270()),
                (Op::QuarterTurn { turns: 2 }, image.rotate180()),
                (Op::QuarterTurn { turns: 3 }, image.rotate90()),
                (
                    Op::Crop {
                        rect,
                        min_visible: 0.0,
                    },
                    image.crop_imm(rect.x, rect.y, rect.width, rect.height),
                ),
            ] {
                assert_eq!(
                    paint(&scan, vec![op.clone()]).bytes(),
                    expected.as_bytes(),
                    "{op:?} on {scan:?}"
                );
            }
            if (depth, channels) == (Depth::U8, 3) {
                assert_eq!(
                    paint(
                        &scan,
                        vec![Op::Pad {
                            size: [size[0] + 5, size[1] + 3],
                            at: [4, 1],
                            fill: [0; 3]
                        }]
                    )
                    .bytes(),
                    padded.as_bytes()
                );
            }
        }
    }
}

fn bilinear(scan: &Scan, to: Size) -> Vec<f64> {
    let input = values(scan);
    let from = scan.size();
    let channels = scan.format().channels();
    let taps = |index: u32, axis: usize| {
        let at = ((f64::from(index) + 0.5) * f64::from(from[axis]) / f64::from(to[axis]) - 0.5)
            .clamp(0.0, (from[axis] - 1).into());
        [
            (at.floor() as usize, 1.0 - at.fract()),
            (at.ceil() as usize, at.fract()),
        ]
    };
    let value = |x, y, channel| {
        let terms = taps(y, 1).into_iter().flat_map(|(y, b)| {
            taps(x, 0).map(|(x, a)| a * b * input[(y * from[0] as usize + x) * channels + channel])
        });
        terms.sum()
    };
    (0..to[1])
        .flat_map(|y| {
            (0..to[0]).flat_map(move |x| (0..channels).map(move |channel| value(x, y, channel)))
        })
        .collect()
}

fn steps() -> impl Strategy<Value = Vec<&'static str>> {
    prop::collection::vec(prop::sample::select(&EVERY_TRANSFORM[12..19]), 1..6)
}

fn sequence(steps: &[&str]) -> Sequence {
    Sequence::new(steps.iter().map(|json| config(json))).unwrap()
}

proptest! {
    #![proptest_config(cases(200))]

    #[test]
    fn resizing_is_within_one_level_of_bilinear(from in [1..200u32, 1..12u32], to in [1..200u32, 1..12u32], depth in 0..3usize, channels in 1..=4usize) {
        let scan = noise(from, DEPTHS[depth], channels, 1);
        let resized = paint(&scan, vec![Op::Resize { size: to }]);
        let worst = values(&resized).iter().zip(bilinear(&scan, to)).map(|(ours, exact)| (ours - exact).abs()).fold(0.0, f64::max);
        prop_assert!(worst <= [1.02, 1.02, 1e-6][depth], "{worst}");
    }

    #[test]
    fn one_fused_pass_equals_a_pass_for_each_step(steps in steps(), depth in 0..3usize, channels in 1..=4usize, seed: u64) {
        let original = noise([83, 61], DEPTHS[depth], channels, seed);
        let mut fused = Sample { image: original.clone(), objects: Vec::new() };
        let plan = sequence(&steps).apply_sample(&mut fused, &mut rng(seed)).unwrap();
        prop_assert_eq!(fused.image, plan.ops.into_iter().fold(original, |image, op| paint(&image, vec![op])));
    }

    #[test]
    fn a_painted_object_is_where_its_label_says(steps in steps(), corner in [0..60u32, 0..40u32], label in 0..3, seed: u64) {
        let size = [100, 80];
let rect = Rect::new(corner[0], corner[1], 36, 30);
        // With a mask the object is an L, so that a mirrored mask would not pass.
        let inside = |x: u32, y: u32| rect.intersection(Rect::new(x, y, 1, 1)).is_some() && (label == 0 || x < rect.x + 18 || y >= rect.y + 15);
        let bitmap: Vec<u8> = (0..8000).map(|at| inside(at % 100, at / 100).into()).collect();
        let pixels = Mask::from_bitmap(&bitmap, size).unwrap();
        let mask = [None, Some(pixels.clone()), Some(Mask::from_polygons(vec![pixels.outline(size)]).unwrap())][label as usize].clone();
        let image = scan(size, Depth::U8, 1, |x, y, _| if inside(x, y) { 0.0 } else { 1.0 });
        let mut sample = Sample { image, objects: vec![Object { mask, ..Object::new(rect.into(), 3) }] };
        let plan = sequence(&steps).apply_sample(&mut sample, &mut rng(seed)).unwrap();

        let size = sample.image.size();
        let labelled = sample.objects.first().map_or(vec![0; sample.image.bytes().len()], |object| object.to_bitmap(size));
        // A resize blurs edges, so pixels that are grey or within that many of the label's edge
        // pass.
        let resizes = steps.iter().filter(|json| json.contains("resize")).count();
        let width = size[0] as usize;
let near = |at: usize, side: u32| at.saturating_sub(resizes)..(at + resizes + 1).min(side as usize);
        for at in (0..labelled.len()).filter(|&at| sample.image.bytes()[at] == 255 * labelled[at]) {
            let on_edge = near(at / width, size[1]).any(|y| near(at % width, size[0]).any(|x| labelled[y * width + x] != labelled[at]));
            prop_assert!(on_edge, "pixel {at} is mislabelled");
        }
        prop_assert_eq!(sample.objects.len() + plan.dropped.len(), 1);
        if let Some(object) = sample.objects.first() {
            let dark: Vec<u8> = sample.image.bytes().iter().map(|&value| (value < 128).into()).collect();
            if resizes == 0 {
                assert_near(object.bbox, Mask::from_bitmap(&dark, size).unwrap().bounds().unwrap(), 0.0);
            }
            if !steps.iter().any(|json| json.contains("crop")) {
                assert_near(object.bbox, Mask::from_bitmap(&dark, size).unwrap().bounds().unwrap(), 2.0 * resizes as f32);
                assert_near(plan.to_original(object.bbox).unwrap(), rect.into(), 1e-3);
            }
        }
    }

    #[test]
    fn an_outline_holds_exactly_the_masks_pixels(bitmap in prop::collection::vec(0..2u8, 63)) {
        prop_assume!(bitmap.contains(&1));
        let outline = Mask::from_bitmap(&bitmap, [9, 7]).unwrap().outline([9, 7]);
        prop_assert_eq!(Mask::from_polygons(vec![outline]).unwrap().to_bitmap([9, 7]), bitmap);
    }
}

#[test]
fn sizes_round_half_up_and_respect_the_long_side() {
    for (resize, from, to) in [
        (Resize::fit(512, 512), [440, 448], [503, 512]),
        (Resize::fit(3, 100), [2, 1], [3, 2]),
        (Resize::short_side([800], 1333), [100, 400], [333, 1333]),
        (Resize::short_side([800], 1333), [500, 400], [1000, 800]),
    ] {
        let mut sample = Sample {
            image: noise(from, Depth::U8, 1, 0),
            objects: Vec::new(),
        };
        resize
            .unwrap()
            .apply_sample(&mut sample, &mut rng(0))
            .unwrap();
        assert_eq!(sample.image.size(), to);
    }
}
