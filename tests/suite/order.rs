//! The loader's weighted epochs, later pipelines, and partners from nearby.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};

use bgmix::loader::{Item, Loader, LoaderOptions};
use bgmix::prelude::*;
use bgmix::{Depth, Op};

use crate::common::*;

const LEN: usize = 200;

/// 150 scans of class 0, 10 of class 1, and 40 without objects. It counts its loads.
#[derive(Default)]
struct Skewed(AtomicUsize);

impl Source for Skewed {
    fn len(&self) -> usize {
        LEN
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        self.0.fetch_add(1, SeqCst);
        let object = Object::new(bbox([2.0, 2.0, 9.0, 8.0]), (index >= 150).into());
        let objects = Vec::from_iter((index < 160).then_some(object));
        Sample::new(noise([16, 12], Depth::U8, 3, index as u64), objects)
    }
}

fn loader(options: LoaderOptions) -> bgmix::Result<Loader<u8>> {
    Loader::new(Skewed::default(), Mosaic::default(), options)
}

fn items(loader: &Loader<u8>, epoch: u64) -> Vec<Item> {
    loader
        .epoch(epoch)
        .unwrap()
        .flat_map(|batch| batch.unwrap().items)
        .collect()
}

fn balanced() -> LoaderOptions {
    LoaderOptions {
        balanced: true,
        ..LoaderOptions::default()
    }
}

#[test]
fn balanced_classes_come_equally_often_and_repeats_differ() {
    let items = items(&loader(balanced()).unwrap(), 0);
    let count = |indices: std::ops::Range<usize>| {
        items
            .iter()
            .filter(|item| indices.contains(&item.index))
            .count()
    };
    assert_eq!(
        [count(0..150), count(150..160), count(160..200)],
        [80, 80, 40]
    );
    let repeats = items.iter().filter(|item| item.index == 155);
    assert_eq!(
        HashSet::<String>::from_iter(repeats.map(|item| format!("{:?}", item.plan))).len(),
        8
    );
}

#[test]
fn over_epochs_each_sample_comes_as_its_weight_says() {
    let weights = Vec::from_iter((0..LEN).map(|index| (index % 4) as f32));
    let options = LoaderOptions {
        weights: Some(weights.clone()),
        ..LoaderOptions::default()
    };
    let loader = Loader::new(Skewed::default(), HorizontalFlip, options).unwrap();
    let mut counts = [0.0; LEN];
    for item in (0..100).flat_map(|epoch| items(&loader, epoch)) {
        counts[item.index] += 0.01;
    }
    for (count, weight) in counts.into_iter().zip(weights) {
        assert!(
            (count - weight / 1.5).abs() <= 0.2 * weight.min(1.0),
            "{count} for {weight}"
        );
    }
}

#[test]
fn ranks_threads_and_resuming_change_no_sample() {
    let whole = items(
        &loader(LoaderOptions {
            threads: 1,
            ..balanced()
        })
        .unwrap(),
        3,
    );
    for (world_size, rank) in [(2, 1), (5, 3), (8, 0)] {
        let options = LoaderOptions {
            world_size,
            rank,
            threads: 3,
            batch_size: 5,
            ..balanced()
        };
        let resumed = loader(options).unwrap().resume(3, 2).unwrap();
        let expected = whole
            .iter()
            .skip(rank)
            .step_by(world_size)
            .skip(10)
            .cloned();
        assert!(resumed.flat_map(|batch| batch.unwrap().items).eq(expected));
    }
}

#[test]
fn a_mosaic_takes_about_one_load_a_sample_and_four_different_scans() {
    for world_size in [1, 4] {
        let source = Arc::new(Skewed::default());
        let options = LoaderOptions {
            world_size,
            threads: 1,
            prefetch: 1,
            ..LoaderOptions::default()
        };
        let loader = Loader::new(Arc::clone(&source), Mosaic::default(), options).unwrap();
        let items = items(&loader, 0);
        assert!(source.0.load(SeqCst) <= items.len() + 1);
        for item in items {
            let Op::Mosaic { images, .. } = &item.plan.ops[0] else {
                panic!("{item:?}")
            };
            let all = images.iter().cloned().chain([item.index.to_string()]);
            assert_eq!(HashSet::<String>::from_iter(all).len(), 4);

            let mut replayed = source.load(item.index).unwrap();
            item.plan
                .apply_sample(&mut replayed, Some(loader.bank()))
                .unwrap();
            assert_eq!(replayed.objects, item.objects);
        }
    }
}

#[test]
fn later_epochs_run_their_own_pipeline() {
    let loader = loader(balanced())
        .unwrap()
        .with_pipeline_from(7, VerticalFlip)
        .with_pipeline_from(5, HorizontalFlip);
    let first_op = |epoch| items(&loader, epoch)[0].plan.ops[0].clone();
    assert!(matches!(first_op(4), Op::Mosaic { .. }));
    assert_eq!(
        [5, 6].map(first_op),
        [Op::HorizontalFlip {}, Op::HorizontalFlip {}]
    );
    assert_eq!(first_op(100), Op::VerticalFlip {});
}

#[test]
fn bad_weights_are_named_and_an_evaluation_has_none() {
    let with = |weights| {
        loader(LoaderOptions {
            weights: Some(weights),
            ..LoaderOptions::default()
        })
    };
    assert_error(with(vec![1.0; 3]), &["weights", "3", "200"]);
    assert_error(with(vec![0.0; LEN]), &["weights", "all are 0"]);
    assert_error(
        with([vec![1.0; LEN - 1], vec![f32::NAN]].concat()),
        &["NaN", "index 199"],
    );

    let evaluation = loader(LoaderOptions {
        evaluation: true,
        ..balanced()
    })
    .unwrap();
    assert!(
        items(&evaluation, 0)
            .iter()
            .map(|item| item.index)
            .eq(0..LEN)
    );
}

#[test]
fn one_grey_scan_among_a_loaders_own_is_left_unmixed() {
    let mut scans = bags(40, [60, 50]);
    let grey = scans[0]
        .image
        .converted(bgmix::PixelFormat::new(Depth::U8, 1).unwrap());
    scans[0].image = grey.converted(bgmix::PixelFormat::RGB8);
    let loader = Loader::new(scans, Overlay::default(), LoaderOptions::default()).unwrap();
    let odd = (0..8)
        .flat_map(|epoch| items(&loader, epoch))
        .filter(|item| item.index == 0);
    assert!(
        odd.flat_map(|item| item.plan.skipped)
            .any(|reason| reason.contains("grey"))
    );
}
