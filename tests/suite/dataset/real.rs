//! Real datasets, from the folder that `BGMIX_DATA` names: `cargo test --test suite -- --ignored`.

use bgmix::prelude::*;

use super::*;
use crate::common::*;

fn open(name: &str) -> Dataset {
    let data = std::env::var_os("BGMIX_DATA").expect("BGMIX_DATA names a folder of real datasets");
    Dataset::open(Path::new(&data).join(name)).unwrap()
}

#[test]
#[ignore = "needs BGMIX_DATA"]
fn every_set_has_its_published_counts() {
    for (name, classes, splits) in [
        ("pidray-yolo", 12, &[("all", 6, 9)][..]),
        ("pidray-yolo-seg", 12, &[("test", 493, 668)]),
        (
            "opixray-yolo",
            5,
            &[("test", 883, 883), ("valid", 1766, 1766)],
        ),
        ("sixray-voc", 3, &[("train", 770, 770), ("val", 220, 220)]),
        ("opixray-native", 2, &[("test", 6, 6), ("train", 4, 4)]),
        ("battery-txt", 2, &[("all", 6, 7)]),
        ("jinnan-coco", 5, &[("train_no_poly", 981, 5315)]),
    ] {
        let dataset = open(name);
        let count = |split: &bgmix::dataset::Split| {
            split
                .records()
                .iter()
                .map(|record| record.objects.len())
                .sum::<usize>()
        };
        assert_eq!(
            Vec::from_iter(dataset.splits().iter().map(|split| (
                split.name(),
                split.len(),
                count(split)
            ))),
            splits
        );
        assert_eq!(dataset.classes().len(), classes);
    }
}

#[test]
#[ignore = "needs BGMIX_DATA"]
fn sixray_has_its_classes_and_its_leaks() {
    let dataset = open("sixray-voc");
    let counts = ["train", "val"].map(|split| {
        ["Gun", "Wrench", "Knife"].map(|class| {
            labels(&dataset)
                .iter()
                .filter(|label| label.starts_with(split) && label.contains(class))
                .count()
        })
    });
    assert_eq!(counts, [[377, 207, 186], [106, 63, 51]]);
    let groups = dataset.duplicates().unwrap();
    let leaked = groups
        .iter()
        .filter(|group| group[0].0.name() == "train")
        .flatten()
        .filter(|(split, _)| split.name() == "val");
    assert_eq!(leaked.count(), 18);
}

#[test]
#[ignore = "needs BGMIX_DATA"]
fn every_transform_runs_and_replays_on_real_scans() {
    for dataset in [
        "pidray-yolo",
        "pidray-yolo-seg",
        "opixray-yolo",
        "sixray-voc",
        "battery-txt",
    ]
    .map(open)
    {
        let bank = Bank::new(dataset.splits()[0].clone());
        for (index, original) in
            (0..4).map(|index| (index as u64, bank.source().load(index).unwrap()))
        {
            for json in EVERY_TRANSFORM {
                let mut drawn = original.clone();
                let mut replayed = original.clone();
                let plan = config(json)
                    .apply_with(&mut drawn, &bank, &mut rng(index))
                    .unwrap();
                plan.apply_sample(&mut replayed, Some(&bank)).unwrap();
                assert!(
                    drawn == replayed && !(plan.ops.is_empty() && plan.skipped.is_empty()),
                    "{json}: {plan:?}"
                );
            }
        }
    }
}

#[test]
#[ignore = "needs BGMIX_DATA"]
fn opixray_has_its_occlusion_levels() {
    let dataset = open("opixray-native");
    for level in ["test_knife-1", "test_knife-2", "test_knife-3"] {
        assert_eq!(dataset.split(level).unwrap().len(), 2);
    }
}
