//! The rule for labels: an object that can be seen has a label, and a label has an object that can
//! be seen.
//!
//! The oracle is the pixels. A plan is replayed on scans that show only one object, and on blank
//! ones; wherever the two results differ, that object can be seen.

use std::sync::{Arc, Mutex};

use bgmix::prelude::*;
use bgmix::{Depth, Draws, DropReason, Mask, Op, Rect, Scan, Scene, Size};
use proptest::prelude::*;

use crate::common::*;

const SIZE: Size = [72, 60];

/// A painted object: its box, or with a mask an L in that box.
#[derive(Clone, Copy, Debug)]
struct Thing {
    rect: Rect,
    masked: bool,
}

impl Thing {
    fn holds(self, x: u32, y: u32) -> bool {
        let Self { rect, masked } = self;
        within(rect, x, y)
            && (!masked || x < rect.x + rect.width * 2 / 3 || y >= rect.y + rect.height / 2)
    }

    /// Every object has a class of its own, and says so in an attribute.
    fn label(self, class: u32) -> Object {
        let bitmap = Vec::from_iter(places(SIZE).map(|[x, y]| u8::from(self.holds(x, y))));
        let pixels = Mask::from_bitmap(&bitmap, SIZE).unwrap();
        let polygon = Mask::from_polygons(vec![pixels.outline(SIZE)]).unwrap();
        let mask = if class.is_multiple_of(2) {
            pixels
        } else {
            polygon
        };
        let object = Object::new(self.rect.into(), class).with_attribute("track", class);
        Object {
            mask: self.masked.then_some(mask),
            ..object
        }
    }
}

fn places([width, height]: Size) -> impl Iterator<Item = [u32; 2]> {
    (0..height).flat_map(move |y| (0..width).map(move |x| [x, y]))
}

/// Scans of things whose classes count up through all of them. A class passes
/// `transmission(class)`.
fn samples(scans: &[Vec<Thing>], transmission: impl Fn(u32) -> f32) -> Vec<Sample> {
    let mut classes = 0..;
    let sample = |things: &Vec<Thing>| {
        let things = Vec::from_iter(things.iter().copied().zip(&mut classes));
        let image = scan(SIZE, Depth::F32, 1, |x, y, _| {
            let here = things.iter().filter(|(thing, _)| thing.holds(x, y));
            here.map(|&(_, class)| transmission(class)).product()
        });
        Sample {
            image,
            objects: things
                .iter()
                .map(|(thing, class)| thing.label(*class))
                .collect(),
        }
    };
    scans.iter().map(sample).collect()
}

/// Up to three things, of which the second often lies inside the first.
fn things() -> impl Strategy<Value = Vec<Thing>> {
    let thing =
        ([6..40u32, 6..30u32, 10..26u32, 10..24u32], any::<bool>()).prop_map(|(rect, masked)| {
            Thing {
                rect: rect.into(),
                masked,
            }
        });
    (prop::collection::vec(thing, 1..=3), any::<bool>()).prop_map(|(mut things, nest)| {
        if let ([outer, inner, ..], true) = (&mut things[..], nest) {
            let Rect {
                x,
                y,
                width,
                height,
            } = outer.rect;
            inner.rect = Rect::new(x + 1, y + 2, width / 2, height / 2);
        }
        things
    })
}

/// Every transform, with settings under which a stray copy of an object would show. SPM of
/// foreground is left out, since it copies objects without labels on purpose.
const STEPS: [&str; 27] = [
    r#"{"type": "self_patch_mixup", "patches": 1, "alpha": 0.3, "size": [0.2, 0.6]}"#,
    r#"{"type": "self_patch_mixup", "patches": 1, "alpha": 0.3, "blend": "transmit", "protect": "masks"}"#,
    r#"{"type": "self_patch_mixup", "patches": 1, "alpha": 0.3, "source": "other_image"}"#,
    r#"{"type": "color_patch_mixup", "patches": 1, "alpha": 0.3}"#,
    r#"{"type": "threat_projection"}"#,
    r#"{"type": "threat_projection", "power": [0.9, 1.1], "balanced": true}"#,
    r#"{"type": "random_erasing", "size": [0.2, 0.5]}"#,
    r#"{"type": "random_erasing", "size": [0.2, 0.5], "min_visible": 0}"#,
    r#"{"type": "sequence", "steps": [{"type": "random_erasing", "patches": 1, "size": 0.5},
        {"type": "random_erasing", "patches": 1, "size": 0.5}, {"type": "random_erasing", "patches": 1, "size": 0.5}]}"#,
    r#"{"type": "mixup"}"#,
    r#"{"type": "copy_paste", "objects": [1, 2]}"#,
    r#"{"type": "horizontal_flip"}"#,
    r#"{"type": "vertical_flip"}"#,
    r#"{"type": "quarter_turn"}"#,
    r#"{"type": "resize", "short_side": [48, 70]}"#,
    r#"{"type": "random_crop", "width": [30, 60], "height": [30, 50]}"#,
    r#"{"type": "random_crop", "width": [30, 60], "height": [30, 50], "min_visible": 0.5}"#,
    r#"{"type": "pad", "width": 80, "height": 70, "position": "random"}"#,
    r#"{"type": "resize", "short_side": [48, 70], "antialias": true}"#,
    r#"{"type": "random_crop", "width": [20, 60], "height": [20, 50], "keep_object": true}"#,
    r#"{"type": "affine", "boxes": "corners", "shear": [-10, 10], "translate": [-0.3, 0.3]}"#,
    r#"{"type": "affine", "angle": 0, "translate": [-0.4, 0.4], "min_visible": 0.3}"#,
    r#"{"type": "mosaic", "width": 120, "height": 100}"#,
    r#"{"type": "overlay", "max_occlusion": 1}"#,
    r#"{"type": "occlude", "patches": 1, "alpha": 0.5}"#,
    r#"{"type": "self_patch_mixup", "patches": 1, "alpha": 0.3, "feather": 0.2, "max_occlusion": 0.2}"#,
    r#"{"type": "color_patch_mixup", "patches": 1, "alpha": 0.3, "feather": 0.2, "max_occlusion": 0.2}"#,
];

/// Tells where the scene knows of remains.
#[derive(Debug, Default)]
struct Remains(Arc<Mutex<Vec<BBox>>>);

impl Transform for Remains {
    fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
        *self.0.lock().unwrap() = scene.remains().to_vec();
        Ok(())
    }
}

/// The pixels within `reach` of any in the bitmap.
fn dilated(bitmap: &[u8], size: Size, reach: u32) -> Vec<bool> {
    let near = |at: u32, side: u32| at.saturating_sub(reach)..side.min(at + reach + 1);
    let any = |[x, y]: [u32; 2]| {
        near(y, size[1]).any(|y| near(x, size[0]).any(|x| bitmap[(y * size[0] + x) as usize] != 0))
    };
    places(size).map(any).collect()
}

proptest! {
    #![proptest_config(cases(400))]

    #[test]
    fn labels_and_pixels_agree_after_any_pipeline(
        scans in prop::collection::vec(things(), 3),
        steps in prop::collection::vec(prop::sample::select(&STEPS[..]), 1..=5),
        seed: u64,
    ) {
        let originals = samples(&scans, |_| 0.4);
        let remains = Remains::default();
        let known_remains = Arc::clone(&remains.0);
        let pipeline = Sequence::new(steps.iter().map(|json| config(json)).chain([remains.boxed()])).unwrap();
        let mut out = originals[0].clone();
        let plan = pipeline.apply_with(&mut out, &Bank::new(originals[1..].to_vec()), &mut rng(seed)).unwrap();

        let size = out.image.size();
        let showing = |shown: Option<u32>| {
            let mut all = samples(&scans, |class| if Some(class) == shown { 0.0 } else { 1.0 });
            let mut sample = all.remove(0);
            plan.apply_sample(&mut sample, Some(&Bank::new(all))).unwrap();
            values(&sample.image)
        };
        let blank = showing(None);
        // Each interpolation smears an edge by a pixel or so.
        let smears = |op: &&Op| matches!(op, Op::Resize { .. } | Op::ResizeAntialiased { .. } | Op::Mixup { .. } | Op::Project { .. }
            | Op::Affine { .. } | Op::Mosaic { .. } | Op::Overlay { .. });
        let reach = 2 * plan.ops.iter().filter(smears).count().min(2) as u32;

        for class in 0..scans.iter().map(Vec::len).sum::<usize>() as u32 {
            let contrast = Vec::from_iter(showing(Some(class)).iter().zip(&blank).map(|(a, b)| (a - b).abs()));
            let labels = Vec::from_iter(out.objects.iter().filter(|object| object.class == class));

            let remains = Vec::from_iter(known_remains.lock().unwrap().iter().map(|&bbox| Object::new(bbox, 0)));
            let mut accounted = vec![0; contrast.len()];
            for object in labels.iter().copied().chain(&remains) {
                accounted.iter_mut().zip(object.to_bitmap(size)).for_each(|(all, one)| *all |= one);
            }
            let accounted = dilated(&accounted, size, reach);
            let stray = (0..contrast.len()).filter(|&at| contrast[at] > 0.25 && !accounted[at]).count();
            // So an edge may still show where the object itself is just out of view.
prop_assert!(stray <= reach as usize, "class {} shows without a label: {:?}", class, plan);

            let seen = Vec::from_iter(contrast.iter().map(|&contrast| u8::from(contrast > 1e-4)));
            let seen = dilated(&seen, size, reach);
            for object in labels {
                let pixels = object.to_bitmap(size);
                let mut shown = (0..pixels.len()).filter(|&at| pixels[at] != 0).map(|at| seen[at]);
                let is_true = if object.mask.is_some() { shown.all(|seen| seen) } else { shown.any(|seen| seen) };
                prop_assert!(is_true, "{object:?} labels what cannot be seen: {plan:?}");
                prop_assert_eq!(&object.attributes["track"], class);
                prop_assert_eq!(object.origin.kept(), Some(class as usize).filter(|&own| own < scans[0].len()));
            }
        }
    }
}

fn one_scan(things: &[(Rect, bool)]) -> Sample {
    let things = things
        .iter()
        .map(|&(rect, masked)| Thing { rect, masked })
        .collect();
    samples(&[things], |_| 0.4).remove(0)
}

fn replay(sample: &mut Sample, bank: Option<&Bank>, ops: Vec<Op>) -> Plan {
    let steps = Sequence::new(ops.into_iter().map(|op| Fixed(op).boxed())).unwrap();
    let empty = Bank::new(Vec::new());
    steps
        .apply_with(sample, bank.unwrap_or(&empty), &mut rng(0))
        .unwrap()
}

#[test]
fn a_knife_inside_a_guns_box_comes_with_its_label() {
    for (masked, json) in [false, true]
        .into_iter()
        .flat_map(|masked| [STEPS[4], STEPS[10]].map(|json| (masked, json)))
    {
        let bank = Bank::new(vec![one_scan(&[
            (Rect::new(10, 10, 40, 30), masked),
            (Rect::new(14, 20, 10, 12), masked),
        ])]);
        for index in 0..30 {
            let mut sample = one_scan(&[]);
            let plan = config(json)
                .apply_with(&mut sample, &bank, &mut rng(index))
                .unwrap();
            let count = |class| {
                sample
                    .objects
                    .iter()
                    .filter(|object| object.class == class)
                    .count()
            };
            assert!(
                count(0) > 0 && count(0) == count(1) && plan.dropped.is_empty(),
                "{plan:?}"
            );
        }
    }
}

#[test]
fn pastes_of_version_1_give_each_object_one_whole_label() {
    let donor = one_scan(&[
        (Rect::new(10, 10, 30, 30), false),
        (Rect::new(25, 20, 30, 12), false),
    ]);
    let paste = |object| Op::Paste {
        image: "0".into(),
        object,
        shift: [0, 0],
        min_visible: 0.1,
    };
    let bank = Bank::new(vec![donor.clone()]);
    let mut sample = one_scan(&[]);
    replay(&mut sample, Some(&bank), vec![paste(0)]);
    assert_eq!(
        sample.boxes(),
        [bbox([25.0, 20.0, 40.0, 32.0]), donor.objects[0].bbox]
    );
    assert_eq!(sample.objects[0].visible.fraction(), 0.5);

    let mut sample = one_scan(&[]);
    replay(&mut sample, Some(&bank), vec![paste(0), paste(1)]);
    assert_eq!(sample.objects, donor.objects);
}

#[test]
fn cuts_add_up_and_count_once() {
    let erase = |x, width| Op::Erase {
        rects: vec![Rect::new(x, 0, width, 60)],
        fill: [128; 3],
        min_visible: 0.1,
    };
    let mut sample = one_scan(&[(Rect::new(10, 10, 20, 20), false)]);
    replay(
        &mut sample,
        None,
        vec![erase(0, 20), erase(0, 20), Op::HorizontalFlip {}],
    );
    assert_eq!(sample.objects[0].visible.fraction(), 0.5);

    // In a later call, a crop keeps only the erased half.
    let crop = Op::Crop {
        rect: Rect::new(52, 0, 20, 60),
        min_visible: 0.0,
    };
    let plan = replay(&mut sample.clone(), None, vec![crop]);
    assert_eq!(
        (plan.dropped[0].reason, plan.dropped[0].visible),
        (DropReason::Cropped, 0.0)
    );

    let plan = replay(&mut sample, None, vec![erase(42, 5), erase(47, 4)]);
    assert_eq!((plan.dropped[0].op, plan.dropped[0].visible), (1, 0.05));
    assert!(sample.objects.is_empty());
}

#[test]
fn no_later_call_copies_what_is_left_of_a_dropped_object() {
    let mut cropped = one_scan(&[(Rect::new(30, 10, 30, 30), false)]);
    replay(
        &mut cropped,
        None,
        vec![Op::Crop {
            rect: Rect::new(0, 0, 40, 60),
            min_visible: 0.5,
        }],
    );
    assert!(cropped.objects.is_empty());
    let left = Rect::new(30, 10, 10, 30);
    for index in 0..50 {
        let spm = SelfPatchMixup::default();
        let owned = spm
            .apply_sample(&mut cropped.clone(), &mut rng(index))
            .unwrap();
        let in_place = spm
            .apply(&mut cropped.image.clone(), &[], &mut rng(index))
            .unwrap();
        assert_eq!(owned, in_place);
        assert!(
            !owned.ops.is_empty()
                && self_patches(&owned).all(|(from, _)| from.intersection(left).is_none())
        );
    }
}

#[test]
fn normalised_boxes_are_refused() {
    let normalised = [bbox([0.2, 0.1, 0.6, 1.0])];
    let mut image = noise(SIZE, Depth::U8, 3, 0);
    assert_error(
        SelfPatchMixup::default().apply(&mut image, &normalised, &mut rng(0)),
        &["0.2", "normalised", "72×60"],
    );
    let mut sample = Sample::new(image.clone(), vec![Object::new(normalised[0], 0)]).unwrap();
    assert_error(
        HorizontalFlip.apply_sample(&mut sample, &mut rng(0)),
        &["normalised"],
    );
    let bank = Bank::new(vec![sample]);
    assert_error(
        Mixup::default().apply_with(&mut one_scan(&[]), &bank, &mut rng(0)),
        &["donor", "normalised"],
    );

    for in_pixels in [
        &[bbox([0.0, 0.0, 1.0, 1.0])][..],
        &[normalised[0], bbox([5.0, 5.0, 9.0, 9.0])],
    ] {
        SelfPatchMixup::default()
            .apply(&mut image, in_pixels, &mut rng(0))
            .unwrap();
    }
}

#[test]
fn padding_uncovers_nothing_and_maps_back_to_nothing() {
    let overhang = vec![[60.0, 10.0], [90.0, 10.0], [90.0, 20.0], [60.0, 20.0]];
    let objects = vec![
        Object::new(bbox([60.0, 10.0, 72.0, 20.0]), 0)
            .with_mask(Mask::from_polygons(vec![overhang]).unwrap()),
        Object::new(bbox([60.0, 50.0, 80.0, 70.0]), 1),
        Object::new(bbox([80.0, 0.0, 90.0, 10.0]), 2),
    ];
    let mut sample = Sample::new(
        Scan::from_values(vec![0u8; 72 * 60], SIZE, 1).unwrap(),
        objects,
    )
    .unwrap();
    let pad = Op::Pad {
        size: [100, 100],
        at: [0, 0],
        fill: [255; 3],
    };
    replay(&mut sample, None, vec![pad.clone()]);
    assert_eq!(
        sample.boxes(),
        [
            bbox([60.0, 10.0, 72.0, 20.0]),
            bbox([60.0, 50.0, 72.0, 60.0])
        ]
    );
    assert_eq!(sample.objects[0].mask.as_ref().unwrap().area([100; 2]), 120);

    let plan = Plan::new(
        SIZE,
        vec![
            Op::Crop {
                rect: Rect::new(10, 10, 20, 20),
                min_visible: 0.0,
            },
            pad,
        ],
    );
    assert_eq!(plan.to_original(bbox([25.0, 5.0, 35.0, 15.0])), None);
    assert_eq!(
        plan.to_original(bbox([15.0, 5.0, 35.0, 15.0])),
        Some(bbox([25.0, 15.0, 30.0, 25.0]))
    );
}

#[test]
fn a_mixup_that_shows_only_one_image_has_only_its_labels() {
    let bank = Bank::new(samples(
        &[vec![Thing {
            rect: Rect::new(9, 9, 9, 9),
            masked: false,
        }]],
        |_| 0.4,
    ));
    for (alpha, kept) in [(0.0, Some(0)), (1.0, None)] {
        let mut sample = one_scan(&[(Rect::new(30, 30, 20, 20), true)]);
        let mixup = Mixup::default()
            .with_scale(1.0..=1.0)
            .unwrap()
            .with_alpha(alpha..=alpha)
            .unwrap();
        mixup.apply_with(&mut sample, &bank, &mut rng(0)).unwrap();
        assert_eq!(
            Vec::from_iter(sample.objects.iter().map(|object| object.origin.kept())),
            [kept]
        );
    }
}
