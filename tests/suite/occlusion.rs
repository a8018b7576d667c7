//! What is put over objects, and the cap on it.
//!
//! The oracle for lost contrast is a replay on the scan with and without its object.

use bgmix::prelude::*;
use bgmix::{Blend, Depth, Op, Rect, Size};
use proptest::prelude::*;

use crate::common::*;

const SIZE: Size = [120, 100];
const BELT: f32 = 0.8;

/// Discs of clutter on a grey belt, and an object that passes `transmission`.
fn bag(object: Rect, transmission: f32, class: u32) -> Sample {
    let image = scan(SIZE, Depth::F32, 1, |x, y, _| {
        let [dx, dy] = [x, y].map(|at| (at % 30) as f32 - 15.0);
        let is_clutter = dx.hypot(dy) < 10.0 && y > 30;
        match within(object, x, y) {
            true => BELT * transmission,
            false => BELT * if is_clutter { 0.2 } else { 1.0 },
        }
    });
    Sample {
        image,
        objects: vec![Object::new(object.into(), class)],
    }
}

/// The fraction of an object's contrast that a plan takes, from replays at two transmissions.
fn loss(object: Rect, replay: impl Fn(f32) -> Sample) -> f64 {
    let [faint, dark] = [1.0, 0.5].map(|transmission| values(&replay(transmission).image));
    let left: f64 = faint
        .iter()
        .zip(dark)
        .map(|(faint, dark)| faint - dark)
        .sum();
    1.0 - left / (object.area() as f64 * f64::from(BELT) * 0.5)
}

const CAPPED: [&str; 5] = [
    r#"{"type": "self_patch_mixup", "alpha": [0.5, 1], "max_occlusion": 0.3}"#,
    r#"{"type": "self_patch_mixup", "alpha": 1, "blend": "transmit", "feather": 0.1, "max_occlusion": 0.3}"#,
    r#"{"type": "color_patch_mixup", "size": [0.3, 0.9], "max_occlusion": 0.3}"#,
    r#"{"type": "color_patch_mixup", "size": [0.3, 0.9], "blend": "transmit", "max_occlusion": 0.3}"#,
    r#"{"type": "occlude", "patches": 4, "alpha": 1, "max_occlusion": 0.3}"#,
];

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn all_patches_together_keep_to_the_cap(object in [0..90u32, 0..70u32, 8..30u32, 8..30u32], steps in prop::collection::vec(prop::sample::select(&CAPPED[..]), 1..4), in_place: bool, seed: u64) {
        let object = Rect::from(object);
        let pipeline = Sequence::new(steps.iter().map(|json| config(json))).unwrap();
        let mut sample = bag(object, 0.5, 0);
        let plan = match in_place {
            true => pipeline.apply(&mut sample.image, &[object.into()], &mut rng(seed)),
            false => pipeline.apply_sample(&mut sample, &mut rng(seed)),
        };
        let lost = loss(object, |transmission| {
            let mut sample = bag(object, transmission, 0);
            plan.as_ref().unwrap().apply(&mut sample.image).unwrap();
            sample
        });
        prop_assert!(lost <= 0.31, "{lost} by {plan:?}");
    }

    #[test]
    fn an_overlay_keeps_the_objects_of_both_bags_to_the_cap(objects in [[0..90u32, 0..70u32, 8..30u32, 8..30u32], [0..90u32, 0..70u32, 8..30u32, 8..30u32]], seed: u64) {
        let [own, second] = objects.map(Rect::from);
        let bank = |transmission| Bank::new(vec![bag(second, transmission, 1)]);
        let overlay = Overlay::default().with_max_occlusion(0.3).unwrap();
        let mut sample = bag(own, 0.5, 0);
        let plan = overlay.apply_with(&mut sample, &bank(0.5), &mut rng(seed)).unwrap();
        prop_assert_eq!(sample.objects.len() + plan.skipped.len(), 2);
        let replay = |own_passes, second_passes| {
            let mut sample = bag(own, own_passes, 0);
            plan.apply_sample(&mut sample, Some(&bank(second_passes))).unwrap();
            sample
        };
        prop_assert!(loss(own, |passes| replay(passes, 0.5)) <= 0.31);
        prop_assert!(plan.ops.is_empty() || loss(second, |passes| replay(0.5, passes)) <= 0.31);
    }

    #[test]
    fn a_feathered_patch_fades_in_from_its_edges(to in [0..20u32, 0..10u32, 1..100u32, 1..20u32], width in 0.6..30f32, transmit: bool, depth in 0..3usize, channels in 1..=4usize) {
        let to = Rect::from(to);
        let image = noise([120, 30], DEPTHS[depth], channels, 1);
        let blend = if transmit { Blend::Transmit } else { Blend::Alpha };
        let patch = Op::ColorPatch { to, color: [200, 90, 10], alpha: 0.8, blend };
        let hard = values(&paint(&image, vec![patch.clone()]));
        let soft = values(&paint(&image, vec![Op::Feathered { patch: patch.into(), width }]));
        let ramp = |at: usize, start: u32, end: u32| {
            let centre = at as f64 + 0.5;
            ((centre - f64::from(start)).min(f64::from(end) - centre) / f64::from(width)).clamp(0.0, 1.0)
        };
        let exact = Vec::from_iter(values(&image).into_iter().enumerate().map(|(at, old)| {
            let pixel = at / channels;
            old + (hard[at] - old) * ramp(pixel % 120, to.x, to.right()) * ramp(pixel / 120, to.y, to.bottom())
        }));
        prop_assert!(worst(&soft, &exact) <= [1.02, 1.02, 1e-6][depth]);
    }
}

#[test]
fn an_overlay_is_a_product_without_the_second_belt() {
    let own = bag(Rect::new(5, 5, 20, 20), 0.5, 0);
    let second = bag(Rect::new(70, 4, 30, 20), 0.4, 1);
    let mut sample = own.clone();
    let overlay = Overlay::default().with_flip_probability(0.0).unwrap();
    overlay
        .apply_with(&mut sample, &Bank::new(vec![second.clone()]), &mut rng(0))
        .unwrap();
    let product = values(&own.image)
        .into_iter()
        .zip(values(&second.image))
        .map(|(a, b)| a * b / f64::from(BELT));
    assert!(worst(&values(&sample.image), &Vec::from_iter(product)) < 1e-6);
    assert_eq!(sample.objects, [own.objects, second.objects].concat());
}

#[test]
fn an_overlay_of_a_copy_never_labels_one_object_twice() {
    let own = bag(Rect::new(5, 5, 20, 20), 0.8, 0);
    let copies = Bank::new(vec![own.clone()]);
    let overlay = Overlay::default().with_max_occlusion(1.0).unwrap();

    let mut sample = own.clone();
    let unflipped = overlay.clone().with_flip_probability(0.0).unwrap();
    let plan = unflipped
        .apply_with(&mut sample, &copies, &mut rng(0))
        .unwrap();
    assert_eq!(sample, own);
    assert!(plan.skipped[0].contains("two boxes on one another"));

    for index in 0..20 {
        let mut sample = own.clone();
        overlay
            .apply_with(&mut sample, &copies, &mut rng(index))
            .unwrap();
        let [first, mirrored] = sample.boxes()[..] else {
            panic!("{:?}", sample.objects)
        };
        assert_eq!(first.iou(mirrored), 0.0);
    }
}

#[test]
fn clutter_is_shaped_like_the_bags_own_and_lands_on_the_item() {
    let object = Rect::new(40, 2, 30, 24);
    let original = bag(object, 0.5, 0);
    let before = values(&original.image);
    let mut whole_discs = 0;
    for index in 0..40 {
        let mut sample = original.clone();
        let occlude =
            config(r#"{"type": "occlude", "patches": 1, "alpha": 1, "max_occlusion": 1}"#);
        let plan = occlude.apply_sample(&mut sample, &mut rng(index)).unwrap();
        assert_eq!(sample.objects, original.objects);
        let Op::Occlude { shape, .. } = &plan.ops[0] else {
            panic!("{plan:?}")
        };
        assert!(shape.bounds().unwrap().iou(object.into()) == 0.0);
        // A disc has 305 pixels, and its soft edge some 80 more.
        whole_discs += usize::from((360..=400).contains(&shape.area(SIZE)));

        let passed = Vec::from_iter(
            values(&sample.image)
                .iter()
                .zip(&before)
                .map(|(after, before)| after / before),
        );
        assert!(
            passed
                .iter()
                .all(|passed| [0.2, 1.0].iter().any(|exact| (passed - exact).abs() < 1e-5))
        );
        assert!(
            (0..)
                .zip(passed)
                .any(|(at, passed)| passed < 0.5 && within(object, at % SIZE[0], at / SIZE[0]))
        );
    }
    assert!(whole_discs >= 20, "{whole_discs}");
}

#[test]
fn a_bag_without_clutter_or_items_is_left_as_it_is_and_the_plan_says_why() {
    let plain = scan(SIZE, Depth::U8, 3, |_, _, _| BELT);
    for (boxes, reason) in [
        (vec![], "no object"),
        (vec![bbox([5.0, 5.0, 30.0, 30.0])], "no clutter"),
    ] {
        let plan = Occlude::default()
            .apply(&mut plain.clone(), &boxes, &mut rng(0))
            .unwrap();
        assert!(
            plan.ops.is_empty() && plan.skipped[0].contains(reason),
            "{plan:?}"
        );
    }
}
