//! Which images belong to which split. `python/tests` compares `data.yaml` with Ultralytics.

use bgmix::Source;
use bgmix::dataset::{Format, OpenOptions, Repair};

use super::*;
use crate::common::assert_error;

/// A YOLO dataset with `a` in `train` and `b` in `val`, and these other files.
fn yolo(others: &[(&str, &str)]) -> Folder {
    let usual = [
        ("images/train/a.png", ""),
        ("labels/train/a.txt", YOLO_GUN),
        ("images/val/b.png", ""),
        ("labels/val/b.txt", YOLO_GUN),
    ];
    Folder::with(&[&usual, others].concat())
}

#[test]
fn a_data_yaml_opens_after_its_dataset_has_moved() {
    for yaml in [
        "path: /content/gone\ntrain: images/train\nval: images/val",
        "train: /content/gone/images/train\nval: 'C:\\gone\\images\\val'",
        "train: ../images/train\nvalidation: ./images/val/",
        "train: lists/old.txt\nval: images/val",
    ] {
        let folder = yolo(&[
            ("data.yaml", yaml),
            ("lists/old.txt", "/gone/images/train/a.png\r\n\r\n"),
        ]);
        for path in [folder.path(), &folder.path().join("data.yaml")] {
            let dataset = Dataset::open(path).unwrap();
            assert_eq!(members(dataset.splits()), ["train: a", "val: b"], "{yaml}");
            assert_eq!(labels(&dataset).len(), 2);
        }
    }
}

#[test]
fn what_a_data_yaml_names_must_exist_in_whole_or_not_at_all() {
    let folder = yolo(&[("fold.txt", "./images/train/a.png\n./images/train/x.png")]);
    let open = |yaml: &str| Dataset::open(folder.write("data.yaml", yaml));
    assert_error(
        open("train: [images/train, images/gone]"),
        &["data.yaml", "images/gone"],
    );
    assert_error(
        open("train: fold.txt"),
        &["fold.txt, line 2", "x.png", "missing"],
    );
    let dataset = open("train: images/train\ntest: images/gone").unwrap();
    assert_eq!(members(dataset.splits()), ["train: a"]);
    let report = dataset.report().to_string();
    assert!(
        report.contains("images/gone") && report.contains("images/val/"),
        "{report}"
    );
    assert_eq!(dataset.split("val").unwrap().records()[0].objects.len(), 1);
}

#[test]
fn folds_are_chosen_by_opening_their_file() {
    let folder = yolo(&[
        ("fold1.yaml", "train: images/train\nval: images/val"),
        ("fold2.yaml", "train: images/val\nval: images/train"),
    ]);
    assert_error(folder.open(), &["fold1.yaml", "fold2.yaml"]);
    let second = Dataset::open(folder.path().join("fold2.yaml")).unwrap();
    assert_eq!(members(second.splits()), ["train: b", "val: a"]);
    assert_eq!(second.split("train").unwrap().key(0), "images/val/b.png");
}

#[test]
fn a_training_split_without_any_label_is_an_error() {
    let yaml = [("data.yaml", "train: images/train\nval: images/val")];
    for others in [&yaml[..], &[]] {
        let folder = yolo(others);
        std::fs::remove_dir_all(folder.path().join("labels/train")).unwrap();
        assert_error(folder.open(), &["training split `train`", "label file"]);
        #[cfg(unix)]
        {
            std::os::unix::fs::symlink("unmounted", folder.path().join("labels/train")).unwrap();
            assert_error(folder.open(), &["labels/train", "unmounted"]);
        }
    }
}

#[test]
fn an_unlabelled_folder_is_data_only_if_a_file_names_it() {
    let named = yolo(&[
        ("images/clean/c.png", ""),
        (
            "data.yaml",
            "train: [images/train, images/clean]\nval: images/val",
        ),
    ]);
    assert_eq!(
        members(named.open().unwrap().splits()),
        ["train: a c", "val: b"]
    );

    let predicted = yolo(&[
        ("runs/detect/predict/c.png", ""),
        ("runs/detect/predict/labels/c.txt", YOLO_GUN),
    ]);
    assert_eq!(
        members(predicted.open().unwrap().splits()),
        ["train: a", "val: b"]
    );

    let image = r#"{"id": 0, "file_name": "a.png", "width": 100, "height": 50}"#;
    let folder = Folder::with(&[
        ("train.json", &coco(image, "")),
        ("train/a.png", ""),
        ("plots/c.png", ""),
    ]);
    let dataset = folder.open().unwrap();
    assert!(dataset.report().to_string().contains("plots/"));
    assert_eq!(dataset.split("plots").unwrap().len(), 1);
}

#[test]
fn images_alone_are_threat_free_only_if_the_user_says_so() {
    let options = OpenOptions {
        format: Some(Format::ThreatFree),
        ..OpenOptions::default()
    };
    let folder = Folder::with(&[("a.png", ""), ("b.png", ""), ("info.json", "{}")]);
    assert_error(folder.open(), &["no labels found", "threat-free"]);
    let dataset = Dataset::open_with(folder.path(), &options).unwrap();
    assert_eq!(members(dataset.splits()), ["all: a b"]);
    assert_eq!(dataset.report(), &Default::default());
    assert_error(
        Dataset::open_with(yolo(&[]).path(), &options),
        &["yolo labels"],
    );
}

#[test]
fn image_sets_outrank_folders_and_each_year_has_its_own() {
    let xml = voc([100, 50], VOC_GUN);
    let folder = Folder::with(&[
        ("2007/JPEGImages/a.png", ""),
        ("2007/Annotations/a.xml", &xml),
        ("2007/ImageSets/Main/test.txt", "a\ngone"),
        ("2007/ImageSets/Main/gun_test.txt", "a  1\ngone -1"),
        ("2012/JPEGImages/a.png", ""),
        ("2012/Annotations/a.xml", &xml),
        ("2012/ImageSets/Main/train.txt", "a"),
    ]);
    let dataset = folder.open().unwrap();
    assert_eq!(members(dataset.splits()), ["2007/test: a", "2012/train: a"]);
    assert_eq!(dataset.splits()[1].key(0), "2012/JPEGImages/a.png");
    assert_eq!(
        dataset.report().repairs,
        [(Repair::ListedWithoutImage, 1)].into()
    );
    assert!(dataset.subsets().is_empty());
}

#[test]
fn sixrays_smallest_variant_gives_the_splits() {
    let open = |small: &str| {
        Folder::with(&[
            ("JPEGImage/P1.jpg", ""),
            ("negatives/N1.jpg", ""),
            ("negatives/N2.jpg", ""),
            ("Annotation/P1.xml", &voc([100, 50], VOC_GUN)),
            ("ImageSet/10/train.csv", small),
            ("ImageSet/100/train.csv", "P1,1\nN1,-1\nN2,-1"),
        ])
        .open()
    };
    let dataset = open("\u{feff}name;Gun\r\n\"P1\";1\r\n;\r\nN1;-1\r\n").unwrap();
    assert_eq!(members(dataset.splits()), ["train: N1 P1", "unlisted: N2"]);
    assert_eq!(members(dataset.subsets()), ["100/train: N1 N2 P1"]);
    assert_error(
        open("name,Gun\nP1,maybe\nN1,-1"),
        &["train.csv, line 2", "maybe"],
    );
}
