//! The made-up datasets of `tests/data/cases`, each of which stands for a kind of real one.

use bgmix::Source;
use bgmix::dataset::{OpenOptions, Repair};

use super::*;
use crate::common::assert_error;

fn open(name: &str) -> Dataset {
    Dataset::open(case(name)).unwrap()
}

#[test]
fn every_way_of_writing_one_knife_reads_as_that_knife() {
    for (name, has_mask, repairs) in [
        ("pose-rows", false, &[(Repair::Keypoints, 1)][..]),
        ("sixth-column", false, &[(Repair::ExtraColumn, 2)]),
        ("commas", false, &[]),
        ("repeated-rows", false, &[(Repair::RepeatedObject, 1)]),
        ("darknet-names", false, &[]),
        ("voc-polygon", true, &[]),
        ("coco-flat-polygon", true, &[]),
        ("coco-nan", false, &[]),
        ("coco-captions", false, &[]),
        ("webp", false, &[]),
        ("tiff-palette", false, &[]),
        ("tiff-grey-float", false, &[]),
        ("jpeg-no-end-marker", false, &[]),
    ] {
        let dataset = open(name);
        let [split] = dataset.splits() else {
            panic!("{name} has {:?}", dataset.splits())
        };
        assert_eq!(split.class_names(), ["knife"], "{name}");
        assert_eq!(
            Vec::from_iter(dataset.report().repairs.clone()),
            repairs,
            "{name}"
        );
        for index in 0..split.len() {
            let sample = split.load(index).unwrap();
            let found = sample
                .objects
                .iter()
                .map(|object| (object.bbox.xyxy(), object.mask.is_some()));
            assert_eq!(sample.image.size(), [64, 48]);
            assert_eq!(
                Vec::from_iter(found),
                [([16.0, 12.0, 48.0, 36.0], has_mask)],
                "{name}"
            );
        }
    }
}

#[test]
fn files_that_state_splits_define_them() {
    for (name, expected) in [
        ("yaml-folder-list", ["train: a b", "val: c"]),
        ("yaml-fold-lists", ["train: a c", "val: b"]),
        ("yaml-subfolders", ["train: a b", "val: c"]),
        ("yaml-path", ["train: a", "val: b"]),
        ("yaml-path/configs", ["train: a", "val: b"]),
        ("yaml-path/configs/data.yaml", ["train: a", "val: b"]),
        ("voc-trainval", ["test: b", "trainval: a"]),
    ] {
        let dataset = open(name);
        assert_eq!(members(dataset.splits()), expected, "{name}");
        assert_eq!(dataset.report(), &Default::default(), "{name}");
    }
}

#[test]
fn plots_and_drawn_copies_are_reported_and_open_only_by_name() {
    let dataset = open("runs-folder");
    assert_eq!(members(dataset.splits()), ["all: a"]);
    for folder in ["visualized", "runs/detect/train"] {
        assert!(dataset.report().to_string().contains(folder));
        assert_eq!(dataset.split(folder).unwrap().load(0).unwrap().objects, []);
    }
    assert_error(dataset.split("train"), &["not one of"]);
}

#[test]
fn a_threat_without_boxes_is_a_fault() {
    assert_error(
        Dataset::open(case("sixray-csv")),
        &["test.csv, line 3", "P00003", "Gun"],
    );
    let options = OpenOptions {
        skip_invalid: true,
        ..OpenOptions::default()
    };
    let dataset = Dataset::open_with(case("sixray-csv"), &options).unwrap();
    assert_eq!(
        members(dataset.splits()),
        ["test: P00002", "train: N0000001 P00001"]
    );
    assert!(dataset.report().repairs.is_empty());
}

#[test]
fn a_box_of_zeros_is_refused() {
    assert_error(
        Dataset::open(case("zero-box")),
        &["a.xml, line 1", "position"],
    );
}

#[test]
fn two_spellings_are_one_class() {
    let dataset = open("class-spellings");
    assert_eq!(dataset.classes().len(), 1);
    assert_eq!(
        dataset.report().repairs,
        [(Repair::ClassSpelling, 1)].into()
    );
}
