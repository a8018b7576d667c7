//! Random Erasing, Mixup, Copy-Paste and the paper's variants of SPM.

use bgmix::prelude::*;
use bgmix::{Depth, DropReason, Mask, Op, Rect, Size};

use crate::common::*;

/// White, with black rectangles as objects of classes from `first_class` up.
fn blocks(size: Size, rects: &[Rect], first_class: u32) -> Sample {
    let image = scan(size, Depth::U8, 1, |x, y, _| {
        f32::from(
            !rects
                .iter()
                .any(|rect| rect.intersection(Rect::new(x, y, 1, 1)).is_some()),
        )
    });
    Sample {
        image,
        objects: rects
            .iter()
            .zip(first_class..)
            .map(|(&rect, class)| Object::new(rect.into(), class))
            .collect(),
    }
}

fn bounds_below(sample: &Sample, level: u8) -> Option<BBox> {
    Mask::from_bitmap(
        &Vec::from_iter(
            sample
                .image
                .bytes()
                .iter()
                .map(|&value| u8::from(value < level)),
        ),
        sample.image.size(),
    )
    .unwrap()
    .bounds()
}

#[test]
fn erasing_counts_overlaps_once_and_reaches_the_last_row() {
    let erase = |rects: &[Rect]| {
        let mut sample = blocks([20, 20], &[Rect::new(10, 10, 10, 10)], 0);
        let plan = Fixed(Op::Erase {
            rects: rects.to_vec(),
            fill: [128; 3],
            min_visible: 0.1,
        })
        .apply_sample(&mut sample, &mut rng(0))
        .unwrap();
        (sample, plan)
    };
    let half = Rect::new(10, 15, 10, 5);
    let (kept, _) = erase(&[half, half]);
    assert_eq!(
        (
            kept.objects.len(),
            kept.image.bytes()[399],
            kept.image.bytes()[210]
        ),
        (1, 128, 0)
    );
    let (gone, plan) = erase(&[half, Rect::new(0, 11, 20, 6)]);
    assert_eq!(
        (
            gone.objects.len(),
            plan.dropped[0].reason,
            plan.dropped[0].visible
        ),
        (0, DropReason::Erased, 0.1)
    );
}

#[test]
fn mixup_joins_the_labels_of_a_second_image_of_any_size() {
    let bank = Bank::new(vec![blocks([150, 70], &[Rect::new(20, 15, 50, 30)], 7)]);
    for index in 0..40 {
        let mut sample = blocks([90, 90], &[], 0);
        let plan = Mixup::default()
            .with_fill([255; 3])
            .apply_with(&mut sample, &bank, &mut rng(index))
            .unwrap();
        assert_eq!(
            (
                sample.image.size(),
                sample.objects.len() + plan.dropped.len()
            ),
            ([90, 90], 1)
        );
        assert!(sample.image.bytes().iter().all(|&value| value >= 127));
        if let Some(found) = bounds_below(&sample, 192) {
            assert_near(sample.objects[0].bbox, found, 1.0);
            assert_eq!(sample.objects[0].class, 7);
        }
    }
}

#[test]
fn pasting_cuts_and_drops_what_it_covers() {
    let bank = Bank::new(vec![blocks([60, 60], &[Rect::new(10, 10, 30, 30)], 7)]);
    let mut sample = blocks(
        [60, 60],
        &[
            Rect::new(15, 15, 5, 5),
            Rect::new(30, 20, 20, 10),
            Rect::new(50, 50, 5, 5),
        ],
        0,
    );
    sample.objects[1].mask =
        Some(Mask::from_bitmap(&sample.objects[1].to_bitmap([60; 2]), [60; 2]).unwrap());
    let plan = CopyPaste::default()
        .apply_with(&mut sample, &bank, &mut rng(0))
        .unwrap();
    let labels: Vec<_> = sample
        .objects
        .iter()
        .map(|object| (object.class, object.bbox.xyxy()))
        .collect();
    assert_eq!(
        labels,
        [
            (1, [40.0, 20.0, 50.0, 30.0]),
            (2, [50.0, 50.0, 55.0, 55.0]),
            (7, [10.0, 10.0, 40.0, 40.0])
        ]
    );
    assert_eq!(sample.objects[0].mask.as_ref().unwrap().area([60; 2]), 100);
    assert_eq!(
        (plan.dropped[0].class, plan.dropped[0].reason),
        (0, DropReason::Covered)
    );

    for size in [[200, 45], [25, 100]] {
        let mut sample = blocks(size, &[], 0);
        CopyPaste::default()
            .apply_with(&mut sample, &bank, &mut rng(0))
            .unwrap();
        assert_eq!(Some(sample.objects[0].bbox), bounds_below(&sample, 128));
    }
    let plan = CopyPaste::default()
        .apply_with(
            &mut sample,
            &Bank::new(vec![blocks([9, 9], &[], 0)]),
            &mut rng(0),
        )
        .unwrap();
    assert_eq!((plan.ops.len(), plan.skipped.len()), (0, 1));
}

#[test]
fn other_images_give_only_background_and_foreground_keeps_the_labels() {
    let bank = Bank::new(vec![blocks([70, 150], &[Rect::new(20, 15, 30, 80)], 0)]);
    for index in 0..20 {
        let mut sample = blocks([90, 60], &[], 0);
        let plan = config(r#"{"type": "self_patch_mixup", "source": "other_image"}"#)
            .apply_with(&mut sample, &bank, &mut rng(index))
            .unwrap();
        assert!(!plan.ops.is_empty() && bounds_below(&sample, 255).is_none());

        let original = blocks([90, 60], &[Rect::new(5, 5, 10, 20)], 0);
        let mut sample = original.clone();
        let plan = config(r#"{"type": "self_patch_mixup", "source": "foreground"}"#)
            .apply_sample(&mut sample, &mut rng(index))
            .unwrap();
        assert!(
            self_patches(&plan).all(|(from, _)| from == Rect::new(5, 5, 10, 20))
                && sample.image != original.image
        );
        assert_eq!(sample.objects, original.objects);
    }
}
