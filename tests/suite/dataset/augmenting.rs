//! What `augment` leaves alone, and what it records.

use bgmix::dataset::{Augment, Format, Loss, Summary};
use bgmix::prelude::*;
use bgmix::{Depth, Scan};
use serde_json::{Value, json};

use super::*;
use crate::common::*;

/// A VOC dataset of JPEG files, with one image in each of these folders.
fn photographs(splits: &[&str]) -> Folder {
    let folder = Folder::with(&[]);
    for (seed, split) in (0..).zip(splits) {
        let picture = noise([100, 50], Depth::U8, 3, seed).into_dynamic().unwrap();
        folder.write(
            &format!("{split}/a.jpg"),
            encode(&picture, ImageFormat::Jpeg),
        );
        folder.write(&format!("{split}/a.xml"), voc([100, 50], VOC_GUN));
    }
    folder
}

fn run(options: &Augment, input: &Path, pipeline: &impl Transform) -> (Folder, Summary) {
    let out = Folder::with(&[]);
    let dataset = Dataset::open(input).unwrap();
    let summary = options
        .run(&dataset, pipeline, out.path(), |_, _| ())
        .unwrap();
    (out, summary)
}

fn bytes(folder: &Folder, name: &str) -> Vec<u8> {
    std::fs::read(folder.path().join(name)).unwrap()
}

fn to(format: Format) -> Augment {
    Augment {
        format: Some(format),
        ..Augment::default()
    }
}

#[test]
fn splits_for_scoring_are_copied_untouched_unless_they_are_named() {
    let input = photographs(&["level1", "train", "val"]);
    let options = Augment {
        copies: 2,
        ..Augment::default()
    };
    let (out, summary) = run(&options, input.path(), &HorizontalFlip);
    assert_eq!(summary.copied_splits, ["level1", "val"]);
    assert_eq!(
        [summary.images, summary.augmented, summary.unchanged],
        [4, 2, 0]
    );
    assert_eq!(
        members(out.open().unwrap().splits()),
        ["level1: a", "train: a_0 a_1", "val: a"]
    );
    assert_eq!(
        bytes(&out, "JPEGImages/val/a.jpg"),
        bytes(&input, "val/a.jpg")
    );
    assert_eq!(
        bytes(&out, "ImageSets/Main/train.txt"),
        b"train/a_0\ntrain/a_1\n"
    );

    let options = Augment {
        splits: vec!["val".into()],
        ..Augment::default()
    };
    let (out, _) = run(&options, input.path(), &HorizontalFlip);
    assert_eq!(
        labels(&out.open().unwrap()),
        [
            "level1 JPEGImages/level1/a.jpg Gun [10, 20, 30, 40]",
            "val JPEGImages/val/a_0.png Gun [70, 20, 90, 40]"
        ]
    );

    let (_, summary) = run(
        &Augment::default(),
        photographs(&["test"]).path(),
        &HorizontalFlip,
    );
    assert!(summary.notes[0].contains("nothing was augmented"));
}

#[test]
fn an_image_that_comes_out_as_it_went_in_is_copied() {
    let input = photographs(&["train"]);
    let twice = Sequence::new([HorizontalFlip.boxed(), HorizontalFlip.boxed()]).unwrap();
    for pipeline in [Sequence::default(), twice] {
        let (out, summary) = run(&Augment::default(), input.path(), &pipeline);
        assert_eq!(summary.unchanged, 1);
        assert_eq!(
            bytes(&out, "JPEGImages/train/a_0.jpg"),
            bytes(&input, "train/a.jpg")
        );
    }
}

#[test]
fn jpeg_and_originals_are_options_and_the_run_is_recorded() {
    let input = photographs(&["train"]);
    let options = Augment {
        seed: Seed::new(7),
        jpeg_quality: Some(80),
        keep_originals: true,
        ..Augment::default()
    };
    let (out, summary) = run(&options, input.path(), &VerticalFlip);
    assert_eq!(
        [summary.images, summary.augmented, summary.unchanged],
        [2, 1, 0]
    );
    assert_eq!(
        bytes(&out, "JPEGImages/train/a.jpg"),
        bytes(&input, "train/a.jpg")
    );
    let changed = bytes(&out, "JPEGImages/train/a_0.jpg");
    assert_eq!(image::guess_format(&changed).unwrap(), ImageFormat::Jpeg);
    let config: Value = serde_json::from_slice(&bytes(&out, "config.json")).unwrap();
    assert_eq!(config, json!({"type": "vertical_flip"}));
    let record: Value = serde_json::from_slice(&bytes(&out, "run.json")).unwrap();
    assert_eq!(record["seed"], 7);
    assert_eq!(record["bgmix"], env!("CARGO_PKG_VERSION"));

    let float = Dataset::open(case("tiff-grey-float")).unwrap();
    let refused = options.run(&float, &HorizontalFlip, Folder::with(&[]).path(), |_, _| ());
    assert_error(refused, &["JPEG", "8-bit"]);
}

#[test]
fn attributes_survive_or_their_loss_is_counted() {
    let expected = json!({"ignore": 1, "track_id": 7, "attributes": {"occlusion": 2}});
    for format in [Format::Coco, Format::Voc] {
        let (out, summary) = run(&to(format), &case("coco-attributes"), &HorizontalFlip);
        let object = &out.open().unwrap().splits()[0].records()[0].objects[0].clone();
        assert_eq!(Some(&object.attributes), expected.as_object());
        assert!(!summary.losses.contains_key(&Loss::Attribute));
    }
    let (_, summary) = run(&to(Format::Yolo), &case("coco-attributes"), &HorizontalFlip);
    assert_eq!(summary.losses[&Loss::Attribute], 3);

    let annotation = r#"{"image_id": 0, "category_id": 7, "bbox": [10, 20, 20, 20],
        "keypoints": [15, 25, 2], "a <b>": 1, "note": "</note> & 007"}"#;
    let json = coco(
        r#"{"id": 0, "file_name": "a.png", "license": 3}"#,
        annotation,
    );
    let input = Folder::with(&[("a.png", ""), ("annotations.json", &json)]);
    let (out, summary) = run(&to(Format::Voc), input.path(), &HorizontalFlip);
    let object = &out.open().unwrap().splits()[0].records()[0].objects[0].clone();
    assert_eq!(
        Some(&object.attributes),
        json!({"note": "</note> & 007"}).as_object()
    );
    assert_eq!(
        [
            summary.losses[&Loss::Attribute],
            summary.losses[&Loss::MovedAttribute]
        ],
        [1, 1]
    );
    assert!(summary.notes[0].contains("license"));
}

#[test]
fn boxes_beside_masks_stay_boxes() {
    let mixup = config(r#"{"type": "mixup"}"#);
    let several = |format| Augment {
        copies: 8,
        ..to(format)
    };
    let (yolo, summary) = run(&several(Format::Yolo), &case("mixed-rows"), &mixup);
    assert!(summary.losses[&Loss::Mask] > 0);
    for record in yolo.open().unwrap().splits()[0].records() {
        let masks = record
            .objects
            .iter()
            .filter(|object| object.mask.is_some())
            .count();
        assert!(masks == 0 || masks == record.objects.len());
    }

    let (coco, summary) = run(&to(Format::Coco), &case("mixed-rows"), &Sequence::default());
    assert_eq!(summary.losses[&Loss::AbsentMask], 1);
    let dataset = coco.open().unwrap();
    let has_mask = dataset.splits()[0]
        .records()
        .iter()
        .map(|record| record.objects[0].mask.is_some());
    assert_eq!(Vec::from_iter(has_mask), [false, true]);
}

#[test]
fn splits_and_subsets_of_any_name_open_again() {
    let input = photographs(&["download", "easy", "hard", "train", "train_night"]);
    input.write("hard/test_hard-1.txt", "a");
    for format in [Format::Coco, Format::Voc, Format::Yolo] {
        let (out, _) = run(&to(format), input.path(), &HorizontalFlip);
        let dataset = out.open().unwrap();
        assert_eq!(labels(&dataset).len(), 5, "{format}");
        for name in ["download", "easy", "hard", "train_night"] {
            assert_eq!(dataset.split(name).unwrap().len(), 1, "{format} {name}");
        }
        assert_eq!(
            dataset.split("test_hard-1").unwrap().records(),
            dataset.split("hard").unwrap().records()
        );
        let yaml = std::fs::read_to_string(out.path().join("data.yaml")).unwrap_or_default();
        assert!(
            !yaml.contains("\"download\":"),
            "Ultralytics runs the value of this key"
        );
    }
}

#[test]
fn energies_and_grey_floats_read_back_as_they_were() {
    let values = || (0..20 * 10 * 4).map(|value| value as u16);
    let floats = || values().map(|value| f32::from(value) / 800.0);
    let scans = [
        Scan::from_values(values().collect(), [40, 10], 2).unwrap(),
        Scan::from_values(values().collect(), [20, 10], 4)
            .unwrap()
            .with_alpha(false),
        Scan::from_values(floats().collect(), [40, 20], 1).unwrap(),
        Scan::from_values(floats().collect(), [40, 10], 2)
            .unwrap()
            .with_alpha(true),
    ];
    for image in scans {
        let samples = || {
            vec![Sample {
                image: image.clone(),
                objects: Vec::new(),
            }]
        };
        let out = Folder::with(&[]);
        Augment::default()
            .run_source(samples(), &[], &Sequence::default(), out.path())
            .unwrap();
        let read = out.open().unwrap().splits()[0].load(0).unwrap().image;
        assert_eq!(
            (read.format(), read.bytes()),
            (image.format(), image.bytes())
        );
        if image.format().energies().is_some() {
            let refused = to(Format::Yolo).run_source(
                samples(),
                &[],
                &Sequence::default(),
                Folder::with(&[]).path(),
            );
            assert_error(refused, &["Ultralytics"]);
        }
    }
}

#[test]
fn floats_reach_yolo_in_16_bits_and_on_their_own_scale() {
    let (out, summary) = run(
        &Augment::default(),
        &case("tiff-grey-float"),
        &Sequence::default(),
    );
    assert_eq!(summary.losses, [(Loss::FloatPixels, 1)].into());
    assert_eq!(
        out.open().unwrap().splits()[0]
            .load(0)
            .unwrap()
            .image
            .range(),
        Some([0.0, 65535.0])
    );

    let write = |white_level| {
        let image = Scan::from_values(vec![51.0f32; 400], [20, 20], 1).unwrap();
        let samples = vec![Sample {
            image,
            objects: Vec::new(),
        }];
        let options = Augment {
            white_level,
            ..to(Format::Yolo)
        };
        let out = Folder::with(&[]);
        options.run_source(samples, &["Gun"], &Sequence::default(), out.path())?;
        Ok(out.open()?.splits()[0].load(0)?.image.range())
    };
    assert_error(write(None), &["white", "51"]);
    assert_eq!(write(Some(255.0)).unwrap(), Some([13107.0; 2]));
}

#[test]
fn a_killed_run_can_be_repeated_but_a_live_one_is_left_alone() {
    let input = photographs(&["train"]);
    let dataset = input.open().unwrap();
    let again =
        |out: &Folder| Augment::default().run(&dataset, &HorizontalFlip, out.path(), |_, _| ());
    let out = Folder::with(&[
        (".partial/JPEGImages/train/a_0.png", "cut short"),
        (".partial/.lock", ""),
    ]);
    let meanwhile = |_, _| assert_error(again(&out), &["another run"]);
    Augment::default()
        .run(&dataset, &HorizontalFlip, out.path(), meanwhile)
        .unwrap();
    assert_eq!(
        files(out.path()),
        files(
            run(&Augment::default(), input.path(), &HorizontalFlip)
                .0
                .path()
        )
    );

    let foreign = Folder::with(&[(".partial/thesis.tex", "precious")]);
    assert_error(again(&foreign), &["thesis.tex"]);
    assert_eq!(bytes(&foreign, ".partial/thesis.tex"), b"precious");
}

#[cfg(unix)]
#[test]
fn nothing_is_written_into_a_linked_folder_of_the_input() {
    let store = Folder::with(&[("a.txt", YOLO_GUN)]);
    let input = Folder::with(&[("images/a.png", "")]);
    std::os::unix::fs::symlink(store.path(), input.path().join("labels")).unwrap();
    let dataset = input.open().unwrap();
    for out in [store.path().join("new"), input.path().join("labels/new")] {
        assert_error(
            Augment::default().run(&dataset, &HorizontalFlip, out, |_, _| ()),
            &["inside the input"],
        );
    }
    assert_eq!(store.path().read_dir().unwrap().count(), 1);
}

/// COCO files that each list some of the images a, b and c.
fn coco_files(files: &[(&str, &str)]) -> Folder {
    let folder = Folder::with(&[
        ("images/a.png", ""),
        ("images/b.png", ""),
        ("images/c.png", ""),
    ]);
    for (name, stems) in files {
        let image = |(id, stem)| json!({"id": id, "file_name": format!("{stem}.png"), "width": 100, "height": 50});
        let images = Vec::from_iter((1..).zip(stems.chars()).map(image));
        let document =
            json!({"images": images, "annotations": [], "categories": [{"id": 1, "name": "Gun"}]});
        folder.write(&format!("{name}.json"), document.to_string());
    }
    folder
}

#[test]
fn no_image_is_written_both_for_training_and_for_scoring() {
    let folds = [
        ("fold0_train", "ab"),
        ("fold0_val", "c"),
        ("fold1_train", "bc"),
        ("fold1_val", "a"),
    ];
    for (files, named, expected, note) in [
        (
            &[("train", "a"), ("val", "b"), ("trainval", "ab")][..],
            None,
            ["train: a_0", "val: b"],
            "`trainval` is not written",
        ),
        (
            &[("trainval", "ab"), ("val", "b")],
            None,
            ["trainval: a_0", "val: b"],
            "1 images of `trainval`",
        ),
        (
            &folds,
            Some("fold0_train"),
            ["fold0_train: a_0 b_0", "fold0_val: c"],
            "`fold1_val` is not written",
        ),
    ] {
        let input = coco_files(files);
        assert!(
            input
                .open()
                .unwrap()
                .report()
                .to_string()
                .contains("are also in")
        );
        let options = Augment {
            splits: Vec::from_iter(named.map(String::from)),
            ..Augment::default()
        };
        let (out, summary) = run(&options, input.path(), &HorizontalFlip);
        assert_eq!(members(out.open().unwrap().splits()), expected);
        assert!(summary.notes.concat().contains(note), "{:?}", summary.notes);
    }
    let input = coco_files(&folds);
    let refused = Augment::default().run(
        &input.open().unwrap(),
        &HorizontalFlip,
        Folder::with(&[]).path(),
        |_, _| (),
    );
    assert_error(refused, &["fold0_train", "folds", "name one"]);
}

#[test]
fn a_split_keeps_its_role_from_run_to_run() {
    let input = photographs(&["hard_train", "trainval/train", "trainval/val"]);
    let (first, summary) = run(&to(Format::Yolo), input.path(), &HorizontalFlip);
    assert_eq!([summary.augmented, summary.copied_splits.len()], [2, 1]);
    let (_, summary) = run(&to(Format::Yolo), first.path(), &HorizontalFlip);
    assert_eq!([summary.augmented, summary.copied_splits.len()], [2, 1]);
}

#[test]
fn autosplit_lists_are_splits_and_a_yolo_jpeg_gets_its_end_marker() {
    let picture = encode(
        &noise([100, 50], Depth::U8, 3, 0).into_dynamic().unwrap(),
        ImageFormat::Jpeg,
    );
    let row = "0 0.5 0.5 0.2 0.2";
    let input = Folder::with(&[
        ("images/a.png", ""),
        ("labels/a.txt", row),
        ("labels/b.txt", row),
        ("autosplit_train.txt", "./images/a.png"),
        ("autosplit_val.txt", "./images/b.jpg"),
    ]);
    input.write("images/b.jpg", &picture[..picture.len() - 2]);
    let (out, _) = run(&Augment::default(), input.path(), &HorizontalFlip);
    assert_eq!(bytes(&out, "images/val/b.jpg"), picture);
}
