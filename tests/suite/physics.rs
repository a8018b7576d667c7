//! Transmission, the bag, and threat projection.

use bgmix::prelude::*;
use bgmix::{Depth, Mask, Op, Rect, luminance_loss};

use crate::common::*;

/// A flat bag on a belt of the given brightness.
fn bag_on(air: f32, bag: Rect, depth: Depth) -> Sample {
    Sample {
        image: scan([240, 240], depth, 3, |x, y, _| {
            if within(bag, x, y) { 0.8 * air } else { air }
        }),
        objects: Vec::new(),
    }
}

/// A disc that passes 40% of the beam, on a tinted background, in a loose box.
fn disc(masked: bool, class: u32) -> Sample {
    let inside = |x: u32, y: u32| x.abs_diff(50).pow(2) + y.abs_diff(40).pow(2) <= 225;
    let image = scan([100, 80], Depth::U8, 3, |x, y, channel| {
        [0.9, 0.7, 0.5][channel] * if inside(x, y) { 0.4 } else { 1.0 }
    });
    let bitmap: Vec<u8> = (0..8000)
        .map(|at| inside(at % 100, at / 100).into())
        .collect();
    let mask = masked.then(|| Mask::from_bitmap(&bitmap, [100, 80]).unwrap());
    Sample {
        image,
        objects: vec![Object {
            mask,
            ..Object::new(bbox([28.0, 20.0, 72.0, 62.0]), class)
        }],
    }
}

#[test]
fn transmission_never_brightens() {
    let pipeline = config(
        r#"{"type": "sequence", "steps": [{"type": "preset", "name": "physical"}, {"type": "threat_projection"},
            {"type": "self_patch_mixup", "blend": "transmit", "alpha": [0, 1]}, {"type": "color_patch_mixup", "blend": "transmit"}]}"#,
    );
    let bank = Bank::new(bags(2, [90, 70]));
    for index in 0..48 {
        let mut sample = Sample {
            image: noise([90, 70], DEPTHS[index % 3], index % 4 + 1, 1),
            objects: Vec::new(),
        };
        let before = values(&sample.image);
        pipeline
            .apply_with(&mut sample, &bank, &mut rng(index as u64))
            .unwrap();
        assert!(
            values(&sample.image)
                .iter()
                .zip(&before)
                .all(|(after, before)| after <= before)
        );
    }
}

#[test]
fn content_aware_patches_stay_in_the_bag_on_white_and_grey_belts() {
    let bag = Rect::new(100, 30, 110, 120);
    let spm = SelfPatchMixup::default().with_content_aware(true);
    for (index, air) in (0..60).zip([1.0, 0.75].into_iter().cycle()) {
        let plan = spm
            .apply_sample(
                &mut bag_on(air, bag, DEPTHS[index % 3]),
                &mut rng(index as u64),
            )
            .unwrap();
        assert!(
            !plan.ops.is_empty()
                && self_patches(&plan).all(|(from, to)| [from, to]
                    .iter()
                    .all(|&rect| rect.intersection(bag) == Some(rect)))
        );
    }
    let plan = spm
        .apply_sample(&mut bag_on(1.0, Rect::default(), Depth::U8), &mut rng(0))
        .unwrap();
    assert_eq!((plan.ops.len(), plan.skipped.len()), (0, 1));
}

#[test]
fn masks_free_the_rest_of_their_boxes() {
    let original = disc(true, 0);
    let spm = config(r#"{"type": "self_patch_mixup", "protect": "masks"}"#);
    let mask = original.objects[0].to_bitmap([100, 80]);
    let boxed = original.objects[0].bbox.pixels([100, 80]).unwrap();
    let plans = (0..50).map(|index| {
        spm.apply_sample(&mut original.clone(), &mut rng(index))
            .unwrap()
    });
    let sources: Vec<Rect> = plans
        .flat_map(|plan| Vec::from_iter(self_patches(&plan)))
        .map(|(from, _)| from)
        .collect();
    assert!(sources.iter().all(|&from| {
        (0..8000).all(|at| mask[at as usize] == 0 || !within(from, at % 100, at / 100))
    }));
    assert!(
        sources
            .iter()
            .any(|from| from.intersection(boxed).is_some())
    );
}

#[test]
fn a_projected_item_multiplies_the_bag_and_has_a_tight_label() {
    let bag = Rect::new(100, 30, 110, 120);
    let tip = ThreatProjection::default().with_items(1..=1).unwrap();
    for (index, masked, air) in (0..24).map(|index| {
        (
            index,
            index % 2 == 0,
            if index % 4 < 2 { 1.0 } else { 0.75 },
        )
    }) {
        let original = bag_on(air, bag, DEPTHS[index % 3]);
        let mut sample = original.clone();
        tip.apply_with(
            &mut sample,
            &Bank::new(vec![disc(masked, 4)]),
            &mut rng(index as u64),
        )
        .unwrap();

        let passed: Vec<f64> = values(&sample.image)
            .iter()
            .zip(values(&original.image))
            .map(|(after, before)| after / before)
            .collect();
        let below = |share: f64| {
            Mask::from_bitmap(
                &Vec::from_iter(passed.chunks(3).map(|pixel| u8::from(pixel[0] < share))),
                [240; 2],
            )
            .unwrap()
        };
        let [object] = &sample.objects[..] else {
            panic!("{:?}", sample.objects)
        };
        assert_near(object.bbox, below(0.7).bounds().unwrap(), 1.5);
        assert_near(
            object.bbox,
            object
                .bbox
                .pixels([240; 2])
                .unwrap()
                .intersection(bag)
                .unwrap()
                .into(),
            1.0,
        );
        assert_eq!((object.class, object.mask.is_some()), (4, masked));
        // The tint is divided out, and only a soft rim lies around the disc: no rectangle.
        assert!(passed.iter().all(|&share| (0.39..=1.0).contains(&share)));
        assert!(below(0.999).area([240; 2]) as f64 <= 1.3 * below(0.41).area([240; 2]) as f64);
    }
}

#[test]
fn power_fusion_minimises_the_luminance_loss() {
    let tip = ThreatProjection::default()
        .with_items(1..=1)
        .unwrap()
        .with_power(0.6..=1.4)
        .unwrap();
    for (index, air) in [(0, 1.0), (1, 0.75), (2, 1.0), (3, 0.75)] {
        let mut sample = bag_on(air, Rect::new(60, 60, 120, 120), Depth::F32);
        let plan = tip
            .apply_with(
                &mut sample,
                &Bank::new(vec![disc(true, 0)]),
                &mut rng(index),
            )
            .unwrap();
        let Op::Project {
            center,
            power: Some(power),
            ..
        } = plan.ops[0]
        else {
            panic!("{plan:?}")
        };
        for (fused, weight) in sample
            .image
            .view()
            .rgb(center[0] as u32, center[1] as u32)
            .unwrap()
            .into_iter()
            .zip(power.item_weights)
        {
            let loss = |fused: f64| {
                luminance_loss(0.4, 0.8, fused, [weight.into(), 2.0 - f64::from(weight)])
            };
            let best = (1..1000)
                .map(|step| f64::from(step) / 1000.0)
                .min_by(|&a, &b| loss(a).total_cmp(&loss(b)))
                .unwrap();
            assert!(
                (f64::from(fused / air) - best).abs() < 0.005,
                "{fused} is not {best}"
            );
        }
        assert_eq!(sample.image.view().rgb(61, 61), Some([0.8 * air; 3]));
    }
}

#[test]
fn balancing_makes_classes_equally_likely() {
    let bank = Bank::new(Vec::from_iter(
        (0..10).map(|index| disc(false, (index == 0).into())),
    ));
    for (balanced, expected) in [(false, 20..65), (true, 165..235)] {
        let mut sample = disc(false, 0);
        ThreatProjection::default()
            .with_items(400..=400)
            .unwrap()
            .with_difficulty(1.0)
            .unwrap()
            .with_balanced(balanced)
            .apply_with(&mut sample, &bank, &mut rng(0))
            .unwrap();
        assert!(
            expected.contains(
                &sample
                    .objects
                    .iter()
                    .filter(|object| object.class == 1)
                    .count()
            )
        );
    }
}

#[test]
fn clutter_is_cut_away_and_an_item_lost_in_it_is_not_used() {
    let project = |clutter: f32| {
        let mut donor = disc(false, 0);
        let bar = scan([100, 80], Depth::U8, 3, |x, y, channel| {
            let own = donor.image.view().rgb(x, y).unwrap()[channel] / 255.0;
            if (30..50).contains(&y) {
                own.min([0.9, 0.7, 0.5][channel] * clutter)
            } else {
                own
            }
        });
        donor.image = bar;
        let mut sample = bag_on(1.0, Rect::new(60, 60, 120, 120), Depth::U8);
        let tip = config(r#"{"type": "threat_projection", "items": 1, "scale": 1}"#);
        let plan = tip
            .apply_with(&mut sample, &Bank::new(vec![donor]), &mut rng(0))
            .unwrap();
        (
            Vec::from_iter(
                sample
                    .objects
                    .iter()
                    .map(|object| object.bbox.area().sqrt() as u32),
            ),
            plan.skipped.len(),
        )
    };
    assert!(matches!(project(0.85), (sides, 0) if (30..=33).contains(&sides[0])));
    assert_eq!(project(0.2), (vec![], 1));
}
