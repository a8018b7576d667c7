//! Air stays air: on grey and tinted belts, in each energy, and all through a pipeline.

use bgmix::prelude::*;
use bgmix::{Depth, Op, Rect};

use crate::common::*;

const ITEM: Rect = Rect::new(30, 30, 30, 20);

/// An oval bag that passes 0.8, with an item in it that passes half of that.
fn bag(depth: Depth, air: &[f32]) -> Sample {
    let image = scan([100, 80], depth, air.len(), |x, y, channel| {
        let in_bag = ((x as f32 - 50.0) / 38.0).hypot((y as f32 - 40.0) / 28.0) < 1.0;
        air[channel]
            * if within(ITEM, x, y) {
                0.4
            } else if in_bag {
                0.8
            } else {
                1.0
            }
    });
    Sample {
        image,
        objects: vec![Object::new(ITEM.into(), 0)],
    }
}

fn run(steps: &[&str], sample: &mut Sample, donor: &Sample, index: u64) -> Plan {
    let pipeline = Sequence::new(steps.iter().map(|json| config(json))).unwrap();
    pipeline
        .apply_with(sample, &Bank::new(vec![donor.clone()]), &mut rng(index))
        .unwrap()
}

fn pixel(sample: &Sample, x: u32, y: u32) -> Vec<f64> {
    let channels = sample.image.format().channels();
    let first = (y * sample.image.size()[0] + x) as usize * channels;
    values(&sample.image)[first..][..channels].to_vec()
}

const JITTER: &str = r#"{"type": "color_jitter", "brightness": 0.8, "gamma": 1.25}"#;
const AIRS: [(Depth, &[f32]); 3] = [
    (Depth::U8, &[0.88, 0.8, 0.88]),
    (Depth::U16, &[0.7, 0.95]),
    (Depth::F32, &[0.85]),
];

#[test]
fn a_mosaic_has_one_air_which_later_steps_keep() {
    for (depth, air) in AIRS {
        let own = bag(depth, air);
        let donor = bag(depth, &[0.99, 1.0, 1.0][..air.len()]);
        for index in 0..5 {
            let mut sample = own.clone();
            let plan = run(
                &[r#"{"type": "mosaic"}"#, JITTER, r#"{"type": "noise"}"#],
                &mut sample,
                &donor,
                index,
            );
            let Op::Mosaic { center: [x, y], .. } = plan.ops[0] else {
                panic!("{plan:?}")
            };
            for [x, y] in [[x - 3, y - 3], [x + 3, y - 3], [x + 3, y + 3]] {
                assert!(worst(&pixel(&sample, x, y), &pixel(&own, 0, 0)) < 1e-6);
            }
        }
    }
}

#[test]
fn every_channel_has_its_own_air() {
    for (depth, air) in AIRS {
        let original = bag(depth, air);
        let passed = |sample: &Sample, air: &[f32]| {
            let fractions = pixel(sample, 20, 40).into_iter().zip(air);
            Vec::from_iter(fractions.map(|(value, air)| value / f64::from(air * depth.white())))
        };
        let white = vec![1.0; air.len()];
        let mut blank =
            Sample::new(scan([100, 80], depth, air.len(), |_, _, _| 1.0), Vec::new()).unwrap();
        run(
            &[r#"{"type": "overlay", "flip_probability": 0}"#],
            &mut blank,
            &original,
            0,
        );
        assert!(worst(&passed(&blank, &white), &vec![0.8; air.len()]) < 0.006);
        assert!(
            pixel(&blank, 0, 0)
                .iter()
                .all(|&value| value == f64::from(depth.white()))
        );

        let mut jittered = original.clone();
        run(&[JITTER], &mut jittered, &original, 0);
        let fractions = passed(&jittered, air);
        assert!(fractions[0] < 0.76 && worst(&fractions, &vec![fractions[0]; air.len()]) < 0.01);
    }
}

#[test]
fn a_padded_belt_is_remembered_after_something_is_painted_on_the_padding() {
    let original = bag(Depth::U8, &[0.8; 3]);
    let pad = r#"{"type": "pad", "width": 300, "height": 300, "position": "center"}"#;
    for index in 0..10 {
        let steps = [
            pad,
            r#"{"type": "color_patch_mixup"}"#,
            r#"{"type": "affine"}"#,
        ];
        let plan = run(&steps, &mut original.clone(), &original, index);
        assert!(matches!(plan.ops.last(), Some(Op::Affine { fill, .. }) if fill == &[204.0; 3]));
    }
}

#[test]
fn a_plain_tray_is_not_taken_for_a_belt() {
    let tray = Rect::new(15, 15, 70, 50);
    let image = scan([100, 80], Depth::U8, 1, |x, y, _| {
        if within(ITEM, x, y) {
            0.2
        } else if within(tray, x, y) {
            0.6
        } else {
            1.0
        }
    });
    let mut sample = Sample {
        image,
        objects: vec![Object::new(ITEM.into(), 0)],
    };
    let donor = sample.clone();
    let plan = run(
        &[r#"{"type": "vertical_flip"}"#, r#"{"type": "affine"}"#],
        &mut sample,
        &donor,
        0,
    );
    assert!(matches!(&plan.ops[1], Op::Affine { fill, .. } if fill == &[255.0]));
}

#[test]
fn twelve_bit_alpha_is_opaque() {
    let values = [1000u16, 2000, 3000, 4095, 7, 7, 7, 0];
    let image = bgmix::Scan::from_values(values.to_vec(), [2, 1], 4)
        .unwrap()
        .with_white_level(4095.0)
        .unwrap();
    let filled = paint(&image, vec![Op::FillTransparent {}]);
    assert_eq!(
        filled.values::<u16>().unwrap(),
        [1000, 2000, 3000, 65_535, 4095, 4095, 4095, 65_535]
    );
}

#[test]
fn a_stated_fill_takes_the_place_of_air_in_the_scans_own_scale() {
    let mut sample = bag(Depth::U16, &[0.9]);
    let donor = sample.clone();
    let shrink = r#"{"type": "affine", "angle": 0, "scale": 0.5, "fill": [114, 114, 114]}"#;
    run(&[shrink], &mut sample, &donor, 0);
    assert_eq!(pixel(&sample, 0, 0), [114.0 * 257.0]);
}
