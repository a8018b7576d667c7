//! A bank's classes, and what it does about images that cannot be read.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use bgmix::prelude::*;
use bgmix::synthetic::{Bags, CLASSES};
use bgmix::{Depth, Origin, Rect};

use crate::common::*;

const WITH_DONORS: [&str; 3] = [
    r#"{"type": "threat_projection"}"#,
    r#"{"type": "copy_paste"}"#,
    r#"{"type": "mixup"}"#,
];

fn empty_bag() -> Sample {
    Sample::new(scan([120, 96], Depth::U8, 3, |_, _, _| 0.9), Vec::new()).unwrap()
}

fn generated() -> Bags {
    Bags::new(12, [120, 96], Seed::new(5)).unwrap()
}

#[test]
fn classes_are_matched_by_name_or_refused() {
    let donors = bags(12, [120, 96]);
    let ours = ["scissors ", "Firearm", "KNIFE"];
    let bank = Bank::new(donors.clone().with_class_names(CLASSES));
    assert_error(
        bank.clone().for_classes(&ours),
        &["Gun", "Wrench", "Firearm", "rename or exclude"],
    );
    assert_error(bank.clone().with_excluded("Baton"), &["Baton", "Knife"]);
    assert_error(Bank::new(donors.clone()).for_classes(&ours), &["no names"]);

    let bank = bank
        .with_renamed([("Gun", "Firearm")])
        .unwrap()
        .with_excluded("Wrench")
        .unwrap();
    let bank = bank.for_classes(&ours).unwrap();
    for json in WITH_DONORS {
        let mut arrived = [0; 3];
        for index in 0..60 {
            let mut sample = empty_bag();
            config(json)
                .apply_with(&mut sample, &bank, &mut rng(index))
                .unwrap();
            for object in &sample.objects {
                let Origin::Donor { image, object: at } = &object.origin else {
                    panic!("{object:?}")
                };
                let name =
                    CLASSES[donors[image.parse::<usize>().unwrap()].objects[*at].class as usize];
                assert_eq!(name, ["Scissors", "Gun", "Knife"][object.class as usize]);
                arrived[object.class as usize] += 1;
            }
        }
        assert!(!arrived.contains(&0), "{json}: {arrived:?}");
    }
}

#[test]
fn no_region_with_an_excluded_object_is_taken() {
    let gun = Rect::new(30, 30, 40, 30);
    let knife = Rect::new(35, 35, 10, 20);
    let image = scan([120, 96], Depth::U8, 3, |x, y, _| {
        if within(gun, x, y) { 0.4 } else { 1.0 }
    });
    let donor = Sample::new(
        image,
        vec![Object::new(gun.into(), 0), Object::new(knife.into(), 1)],
    )
    .unwrap();
    let bank = Bank::new(vec![donor].with_class_names(["Gun", "Knife"]))
        .with_excluded("Knife")
        .unwrap();
    for json in WITH_DONORS {
        let plan = config(json)
            .apply_with(&mut empty_bag(), &bank, &mut rng(0))
            .unwrap();
        assert!(plan.ops.is_empty() && !plan.skipped.is_empty(), "{plan:?}");
    }
}

/// Generated bags, of which the first cannot be read for now.
struct Flaky(Arc<AtomicBool>);

impl Source for Flaky {
    fn len(&self) -> usize {
        3
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        if index == 0 && self.0.load(SeqCst) {
            Err(std::io::Error::from(std::io::ErrorKind::TimedOut))?;
        }
        generated().load(index)
    }
}

#[test]
fn a_read_error_fails_no_other_sample_and_is_not_remembered() {
    for json in WITH_DONORS {
        let plans = |bank: &Bank, count| {
            let plan = |index| {
                config(json)
                    .apply_with(&mut empty_bag(), bank, &mut rng(index))
                    .unwrap()
            };
            Vec::from_iter((0..count).map(plan))
        };
        let broken = Arc::new(AtomicBool::new(true));
        plans(&Bank::new(Flaky(Arc::clone(&broken))), 12);

        let bank = Bank::new(Flaky(Arc::clone(&broken)));
        plans(&bank, 1);
        broken.store(false, SeqCst);
        assert_eq!(
            plans(&bank, 12)[1..],
            plans(&Bank::new(Flaky(broken)), 12)[1..]
        );
    }
}

/// Bags under the given keys.
struct Keyed(Vec<(usize, &'static str)>);

impl Source for Keyed {
    fn len(&self) -> usize {
        self.0.len()
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        generated().load(self.0[index].0)
    }

    fn key(&self, index: usize) -> String {
        self.0[index].1.into()
    }
}

#[test]
fn an_image_may_come_twice_but_two_cannot_share_a_key() {
    for json in WITH_DONORS {
        let apply =
            |keys| config(json).apply_with(&mut empty_bag(), &Bank::new(Keyed(keys)), &mut rng(0));
        assert!(
            !apply(vec![(0, "a"), (0, "a"), (1, "b")])
                .unwrap()
                .ops
                .is_empty()
        );
        assert_error(
            apply(vec![(0, "a"), (1, "a")]),
            &["two different images", "\"a\""],
        );
    }
}

#[cfg(feature = "loader")]
#[test]
fn a_loader_matches_its_own_bank_and_fails_only_a_corrupt_images_batch() {
    use bgmix::loader::{Loader, LoaderOptions};

    let options = LoaderOptions {
        batch_size: 1,
        shuffle: false,
        ..LoaderOptions::default()
    };
    let loader =
        |source| Loader::<u8>::new(source, config(WITH_DONORS[0]), options.clone()).unwrap();
    let reversed = ["Scissors", "Wrench", "Gun", "Knife"];
    let own = loader(vec![empty_bag(); 4].with_class_names(reversed));
    for batch in own
        .with_bank(Bank::new(generated()))
        .unwrap()
        .epoch(0)
        .unwrap()
    {
        let object = batch.unwrap().items.remove(0).objects.remove(0);
        let Origin::Donor { image, object: at } = object.origin else {
            panic!()
        };
        assert_eq!(
            Bank::new(generated()).load(&image).unwrap().objects[at].class,
            3 - object.class
        );
    }
    let unnamed = loader(bags(1, [120, 96]).with_class_names([""; 0]));
    assert_error(unnamed.with_bank(Bank::new(generated())), &["no names"]);

    for json in WITH_DONORS {
        let loader =
            Loader::<u8>::new(Flaky(Arc::new(true.into())), config(json), options.clone()).unwrap();
        for epoch in 0..4 {
            let errors = loader
                .epoch(epoch)
                .unwrap()
                .map(|batch| batch.err().map(|error| error.io_kind()));
            assert_eq!(
                Vec::from_iter(errors),
                [Some(Some(std::io::ErrorKind::TimedOut)), None, None]
            );
        }
    }
}
