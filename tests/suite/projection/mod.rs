//! Which items are projected, where they go, and in what colour.

#[cfg(feature = "items")]
mod libraries;

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bgmix::prelude::*;
use bgmix::{Depth, Op, Rect, Size};

use crate::common::*;

const STEEL: [f32; 3] = [0.2, 0.45, 0.7];
const ORANGE: [f32; 3] = [0.95, 0.7, 0.3];

fn painted(size: Size, colour: impl Fn(u32, u32) -> [f32; 3], objects: Vec<Object>) -> Sample {
    Sample::new(
        scan(size, Depth::U8, 3, |x, y, channel| colour(x, y)[channel]),
        objects,
    )
    .unwrap()
}

/// A bar of 40×16 pixels on white.
fn bar(colour: [f32; 3], class: u32) -> Sample {
    let rect = Rect::new(20, 20, 40, 16);
    let pixel = |x, y| if within(rect, x, y) { colour } else { [1.0; 3] };
    painted([80, 60], pixel, vec![Object::new(rect.into(), class)])
}

/// An orange bag on a belt of this brightness.
fn orange_bag(belt: f32) -> Sample {
    let in_bag = |x: u32, y: u32| x.abs_diff(120).pow(2) + y.abs_diff(120).pow(2) < 80 * 80;
    let pixel = |x, y| {
        if in_bag(x, y) {
            ORANGE.map(|value| value * belt)
        } else {
            [belt; 3]
        }
    };
    painted([240, 240], pixel, Vec::new())
}

fn one_item(keys: &str) -> Pipeline {
    config(&format!(
        r#"{{"type": "threat_projection", "items": 1 {keys}}}"#
    ))
}

fn project(pipeline: &Pipeline, bag: &Sample, bank: &Bank, index: u64) -> Sample {
    let mut sample = bag.clone();
    pipeline
        .apply_with(&mut sample, bank, &mut rng(index))
        .unwrap();
    sample
}

#[test]
fn an_item_keeps_its_size_relative_to_the_bag() {
    let bank = Bank::new(vec![bar(STEEL, 0)]);
    let unturned = one_item(r#", "scale": 1, "angle": 0"#);
    let halve = Resize::exact(120, 120).unwrap().boxed();
    let in_one_call = Sequence::new([halve.clone(), unturned.clone()])
        .unwrap()
        .boxed();
    let halved = project(&halve, &orange_bag(1.0), &bank, 0);
    for out in [
        project(&in_one_call, &orange_bag(1.0), &bank, 0),
        project(&unturned, &halved, &bank, 0),
    ] {
        assert_eq!(out.objects[0].bbox.xywh()[2..], [20.0, 8.0]);
    }
}

#[test]
fn the_bag_is_found_on_a_grey_belt_inside_padding() {
    let bank = Bank::new(vec![bar(STEEL, 0)]);
    for (fill, position, width) in [
        (255, "center", 400),
        (255, "top_left", 400),
        (255, "center", 240),
        (0, "center", 400),
    ] {
        let pad = format!(
            r#"{{"type": "pad", "width": {width}, "height": 400, "position": "{position}", "fill": [{fill}, {fill}, {fill}]}}"#
        );
        let padded = project(&config(&pad), &orange_bag(0.85), &bank, 0);
        for index in 0..40 {
            let [x, y, width, height] = project(&one_item(""), &padded, &bank, index).objects[0]
                .bbox
                .xywh();
            let [red, _, blue] = padded
                .image
                .view()
                .rgb((x + width / 2.0) as u32, (y + height / 2.0) as u32)
                .unwrap();
            assert!(
                red > 2.0 * blue && red > 0.0,
                "{pad}: the item lies outside the bag"
            );
        }
    }
}

#[test]
fn items_keep_off_objects_and_metal_unless_difficulty_allows() {
    let threat = Rect::new(50, 60, 60, 120);
    let plate = Rect::new(130, 50, 70, 70);
    let bag = orange_bag(1.0);
    let pixel = |x, y| match within(threat, x, y) || within(plate, x, y) {
        true => [0.1, 0.1, 0.3],
        false => bag
            .image
            .view()
            .rgb(x, y)
            .unwrap()
            .map(|value| value / 255.0),
    };
    let bag = painted([240, 240], pixel, vec![Object::new(threat.into(), 1)]);
    let bank = Bank::new(vec![bar(STEEL, 0)]);
    let worst = |keys: &str, obstacle: Rect| {
        let covered = |index| {
            let item = project(&one_item(keys), &bag, &bank, index).objects[1]
                .bbox
                .pixels([240; 2])
                .unwrap();
            item.intersection(obstacle).map_or(0, Rect::area) as f32 / item.area() as f32
        };
        (0..100).map(covered).fold(0.0, f32::max)
    };
    for obstacle in [threat, plate] {
        assert!(worst(r#", "angle": 0"#, obstacle) < 0.35);
        assert!(worst(r#", "angle": 0, "difficulty": 0"#, obstacle) < 0.12);
        assert_eq!(worst(r#", "angle": 0, "difficulty": 1"#, obstacle), 1.0);
    }
}

#[test]
fn grey_items_stay_out_of_colour_bags() {
    let grey = bar([0.3; 3], 0);
    let only_grey = Bank::new(vec![grey.clone()]);
    assert_error(
        one_item("").apply_with(&mut orange_bag(1.0), &only_grey, &mut rng(0)),
        &["grey", "colour"],
    );

    let mixed = Bank::new(vec![grey, bar(STEEL, 1)]);
    assert!((0..20).all(|index| {
        project(&one_item(""), &orange_bag(1.0), &mixed, index).objects[0].class == 1
    }));

    // A colour patch does not make a grey scan a colour one.
    let grey_bag = painted([240, 240], |_, _| [0.9; 3], Vec::new());
    let tinted = Sequence::new([
        config(r#"{"type": "color_patch_mixup", "alpha": 0.3}"#),
        one_item(""),
    ])
    .unwrap();
    assert_eq!(
        project(&tinted.boxed(), &grey_bag, &only_grey, 0)
            .objects
            .len(),
        1
    );
}

/// A grey bag, stored as RGB.
fn grey_bag() -> Sample {
    let pixel = |x, y| {
        [if within(Rect::new(40, 40, 160, 160), x, y) {
            0.7
        } else {
            1.0
        }; 3]
    };
    painted([240, 240], pixel, Vec::new())
}

#[test]
fn coloured_items_turn_grey_in_grey_bags() {
    let bank = Bank::new(vec![bar(STEEL, 0)]);
    let mut bag = grey_bag();
    let plan = one_item("")
        .apply_with(&mut bag, &bank, &mut rng(0))
        .unwrap();
    assert!(bag.image != grey_bag().image);
    assert!(bag.image.bytes().chunks(3).all(|rgb| rgb == [rgb[0]; 3]));

    let mut replayed = grey_bag();
    let stored: Plan = serde_json::from_value(serde_json::to_value(&plan).unwrap()).unwrap();
    stored.apply_sample(&mut replayed, Some(&bank)).unwrap();
    assert_eq!(replayed, bag);
}

#[test]
fn no_transform_mixes_grey_donors_with_colour_bags() {
    for name in ["copy_paste", "mixup"] {
        let transform = config(&format!(r#"{{"type": "{name}"}}"#));
        for (mut bag, donor) in [
            (orange_bag(1.0), bar([0.3; 3], 0)),
            (grey_bag(), bar(STEEL, 0)),
        ] {
            let outcome = transform.apply_with(&mut bag, &Bank::new(vec![donor]), &mut rng(0));
            assert_error(outcome, &["grey", "colour"]);
        }
    }
}

#[test]
fn a_large_bank_without_a_good_item_is_refused() {
    let mut donors = vec![bar([1.0; 3], 0); 1000];
    let outcome = one_item("").apply_with(
        &mut orange_bag(1.0),
        &Bank::new(donors.clone()),
        &mut rng(0),
    );
    assert_error(outcome, &["none of its 1000 objects", "too faint"]);

    donors.push(bar(STEEL, 0));
    let outcome = one_item("").apply_with(&mut orange_bag(1.0), &Bank::new(donors), &mut rng(0));
    assert!(outcome.is_ok());
}

#[test]
fn classes_are_chosen_weighted_and_otherwise_as_frequent_as_their_labels() {
    // Of nine labels of class "b", eight have nothing to cut out.
    let mut donors = vec![bar([1.0; 3], 1); 8];
    donors.extend([bar(STEEL, 0), bar(STEEL, 1), bar(STEEL, 2), bar(STEEL, 2)]);
    let bank = Bank::new(donors.with_class_names(["a", "b", "c", "d"]));
    let bag = orange_bag(1.0);
    for (keys, expected) in [
        ("", [50, 450, 100]),
        (r#", "balanced": true"#, [200, 200, 200]),
        (r#", "classes": ["a", "C"]"#, [200, 0, 400]),
        (r#", "classes": {"a": 3, "b": 1, "c": 0}"#, [450, 150, 0]),
    ] {
        let pipeline = one_item(keys);
        let mut counts = [0u32; 3];
        (0..600).for_each(|index| {
            counts[project(&pipeline, &bag, &bank, index).objects[0].class as usize] += 1
        });
        let is_near = |(count, expected): (&u32, u32)| count.abs_diff(expected) <= 35.min(expected);
        assert!(
            counts.iter().zip(expected).all(is_near),
            "{keys}: {counts:?}"
        );
    }
    for (name, cause) in [("d", "no object"), ("e", "no class")] {
        let pipeline = one_item(&format!(r#", "classes": ["{name}"]"#));
        assert_error(
            pipeline.apply_with(&mut bag.clone(), &bank, &mut rng(0)),
            &[cause, name],
        );
    }
    assert_error(
        Pipeline::from_json(r#"{"type": "threat_projection", "classes": {"a": -1}}"#),
        &["classes", "-1"],
    );
}

#[test]
fn without_substitutes_an_item_comes_as_often_as_its_label_is_drawn() {
    // Of four labels of class 1, three have nothing to cut out.
    let mut donors = vec![bar([1.0; 3], 1); 3];
    donors.extend([bar(STEEL, 0), bar(STEEL, 1)]);
    let bank = Bank::new(donors);
    let bag = orange_bag(1.0);
    let sparing = one_item(r#", "substitute": false"#);
    let mut counts = [0u32; 2];
    for index in 0..600 {
        for object in project(&sparing, &bag, &bank, index).objects {
            counts[object.class as usize] += 1;
        }
    }
    assert!(
        counts.iter().all(|count| count.abs_diff(600 / 5) <= 30),
        "{counts:?}"
    );

    let useless = Bank::new(vec![bar([1.0; 3], 0); 100]);
    let outcome = sparing.apply_with(&mut bag.clone(), &useless, &mut rng(0));
    assert_error(outcome, &["none of its 100 objects"]);
}

#[test]
fn the_order_of_use_changes_nothing() {
    let donors = bags(10, [160, 120]);
    let bag = orange_bag(1.0);
    let forwards = Bank::new(donors.clone());
    let expected =
        Vec::from_iter((0..20).map(|index| project(&one_item(""), &bag, &forwards, index)));
    let backwards = Bank::new(donors);
    assert!(
        (0..20).rev().all(
            |index| project(&one_item(""), &bag, &backwards, index) == expected[index as usize]
        )
    );
}

#[test]
fn a_source_with_only_len_and_load_is_not_read_whole() {
    struct Counted(Arc<AtomicUsize>, usize);

    impl Source for Counted {
        fn len(&self) -> usize {
            5000
        }

        fn load(&self, index: usize) -> bgmix::Result<Sample> {
            self.0.fetch_add(1, SeqCst);
            let mut sample = bar(STEEL, 0);
            sample.objects.retain(|_| index.is_multiple_of(self.1));
            Ok(sample)
        }
    }

    let loads = Arc::new(AtomicUsize::new(0));
    let count = |every| {
        project(
            &one_item(""),
            &orange_bag(1.0),
            &Bank::new(Counted(Arc::clone(&loads), every)),
            0,
        )
        .objects
        .len()
    };
    assert_eq!(count(1), 1);
    assert!(loads.load(SeqCst) < 30);
    // One object among all those images is still found.
    assert_eq!(count(5000), 1);
}

#[test]
fn steel_takes_the_colour_that_the_banks_scanner_gives_it() {
    // In this scanner, only half of the ground's blue shows through steel.
    let behind_steel = |ground: [f32; 3]| [ground[0], ground[1], 0.5 + 0.5 * ground[2]];
    let on =
        |ground: [f32; 3]| [0, 1, 2].map(|channel| STEEL[channel] * behind_steel(ground)[channel]);
    let steel = Rect::new(40, 40, 160, 160);
    let donor = |index: u32| {
        let ground = [0.95, 0.9 - 0.03 * index as f32, 0.8 - 0.05 * index as f32];
        let pixel = |x, y| match (
            within(steel, x, y),
            within(Rect::new(16, 16, 208, 208), x, y),
        ) {
            (true, _) => on(ground),
            (false, true) => ground,
            (false, false) => [1.0; 3],
        };
        painted([240, 240], pixel, vec![Object::new(steel.into(), 0)])
    };
    let bank = Bank::new(Vec::from_iter((0..12).map(donor)));
    for index in 0..10 {
        let mut bag = orange_bag(1.0);
        let plan = one_item(r#", "scale": 0.3"#)
            .apply_with(&mut bag, &bank, &mut rng(index))
            .unwrap();
        let Op::Project { center: [x, y], .. } = plan.ops[0] else {
            panic!("{plan:?}")
        };
        let found = bag.image.view().rgb(x as u32, y as u32).unwrap();
        let is_near = |(found, expected): (&f32, f32)| (found - 255.0 * expected).abs() < 4.0;
        assert!(found.iter().zip(on(ORANGE)).all(is_near), "{found:?}");

        let mut replayed = orange_bag(1.0);
        let stored: Plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
        stored.apply_sample(&mut replayed, Some(&bank)).unwrap();
        assert_eq!(replayed, bag);
    }
}
