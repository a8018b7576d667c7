use bgmix::Source;
use bgmix::dataset::{Dataset, Format, OpenOptions, Repair};

use super::*;
use crate::common::assert_error;

const IMAGE: &str = r#"{"id": 0, "file_name": "a.png", "width": 100, "height": 50}"#;
const GUN: &str = r#"{"image_id": 0, "category_id": 7, "bbox": [10, 20, 20, 20]}"#;

fn names(splits: &[bgmix::dataset::Split]) -> Vec<(&str, usize)> {
    splits
        .iter()
        .map(|split| (split.name(), split.len()))
        .collect()
}

#[test]
fn pidray_as_its_authors_ship_it() {
    let json = coco(IMAGE, GUN);
    let folder = Folder::with(&[
        ("annotations/xray_train.json", &json),
        ("annotations/xray_test_easy.json", &json),
        ("annotations/xray_test_hidden.json", &json),
        ("annotations/._xray_train.json", "junk"),
        ("__MACOSX/easy/a.png", "junk"),
        ("train/a.png", ""),
        ("easy/a.png", ""),
        ("hidden/a.PNG", ""),
    ]);
    let expected = [
        "easy easy/a.png",
        "hidden hidden/a.PNG",
        "train train/a.png",
    ]
    .map(|image| format!("{image} Gun [10, 20, 30, 40]"));
    assert_eq!(labels(&folder.open().unwrap()), expected);
    assert_eq!(
        labels(&Dataset::open(folder.path().join("annotations/xray_test_easy.json")).unwrap()),
        expected[..1]
    );

    std::fs::rename(
        folder.path().join("easy/a.png"),
        folder.path().join("easy/b.png"),
    )
    .unwrap();
    assert_error(
        folder.open(),
        &["xray_test_easy.json, line 2, images[0]", "missing"],
    );
}

#[test]
fn opixray_with_its_occlusion_levels() {
    let folder = Folder::with(&[
        ("train/train_image/1.jpg", ""),
        (
            "train/train_annotation/1.txt",
            "\u{feff}old name.jpg\tFolding Knife 30 40 10 20\r\n\r\n",
        ),
        ("test/test_image/1.TIFF", ""),
        ("test/test_image/2.tiff", ""),
        ("test/test_annotation/1.txt", "9.TIFF 剪刀 -5 0 120 9"),
        ("test/test_annotation/3.txt", "9.TIFF 剪刀 1 1 2 2"),
        ("test/test_knife-1.txt", "1\n"),
    ]);
    let dataset = folder.open().unwrap();
    assert_eq!(
        labels(&dataset),
        [
            "test test/test_image/1.TIFF 剪刀 [0, 0, 100, 9]",
            "train train/train_image/1.jpg Folding Knife [10, 20, 30, 40]"
        ]
    );
    assert_eq!(
        (dataset.format(), names(dataset.subsets())),
        (Format::SixColumn, vec![("test_knife-1", 1)])
    );
    let repairs = [
        Repair::ClippedBox,
        Repair::OrderedCorners,
        Repair::LabelWithoutImage,
        Repair::ImageWithoutLabel,
    ];
    assert_eq!(
        dataset.report().repairs,
        repairs.map(|repair| (repair, 1)).into()
    );
}

#[test]
fn voc_with_image_sets_and_either_origin() {
    let xml = voc([0, 0], &format!("<object/>{VOC_GUN}"));
    let folder = Folder::with(&[
        ("JPEGImages/a.jpg", ""),
        ("JPEGImages/B.jpg", ""),
        ("JPEGImages/c.jpg", ""),
        ("SegmentationClass/a.png", ""),
        ("Annotations/a.XML", &xml),
        ("Annotations/b.xml", &xml),
        ("ImageSets/Main/train.txt", "a\r\n"),
        ("ImageSets/Main/val.txt", "B"),
        ("ImageSets/Main/trainval.txt", "a\nB"),
    ]);
    let dataset = folder.open().unwrap();
    assert_eq!(
        names(dataset.splits()),
        [("train", 1), ("unlisted", 1), ("val", 1)]
    );
    assert_eq!(
        labels(&dataset),
        [
            "train JPEGImages/a.jpg Gun [10, 20, 30, 40]",
            "val JPEGImages/B.jpg Gun [10, 20, 30, 40]"
        ]
    );
    let one_based = Dataset::open_with(
        folder.path(),
        &OpenOptions {
            voc_one_based: true,
            ..OpenOptions::default()
        },
    )
    .unwrap();
    assert!(labels(&one_based)[0].ends_with("[9, 19, 30, 40]"));
}

#[test]
fn voc_is_read_in_the_encoding_that_it_declares() {
    let xml = voc([100, 50], VOC_GUN);
    let (before, after) = xml.split_once("Gun").unwrap();
    let spellings: [(&str, &[u8], &str); 3] = [
        ("GB2312", b"\xb5\xb6", "刀"),
        ("ISO-8859-1", b"Cl\xe9", "Clé"),
        // Programs often declare UTF-16 for a string that they then save as UTF-8.
        ("utf-16", "刀".as_bytes(), "刀"),
    ];
    for (encoding, bytes, name) in spellings {
        let start = format!("<?xml version=\"1.0\" encoding=\"{encoding}\"?>{before}");
        let folder = Folder::with(&[("a.jpg", "")]);
        folder.write(
            "a.xml",
            [start.as_bytes(), bytes, after.as_bytes()].concat(),
        );
        assert_eq!(folder.open().unwrap().classes()[0].name, name);
    }
}

#[test]
fn yolo_names_from_any_of_their_files() {
    for (file, text, name) in [
        ("data.yaml", "names: [x, 'no: yes']", "no: yes"),
        ("data.yaml", "names: [7, 007]", "007"),
        ("data.yaml", "\u{feff}names:\r\n  1: no\r\n", "no"),
        (
            "labels/classes.txt",
            "x\r\nPower bank\r\n\r\n",
            "Power bank",
        ),
        ("README.txt", "hello", "1"),
    ] {
        let folder = Folder::with(&[
            (file, text),
            ("images/val/a.png", ""),
            ("labels/val/a.txt", "1.0\t0.1 0.4  0.3 0.4 0.3 0.8\r\r\n"),
        ]);
        let dataset = folder.open().unwrap();
        assert_eq!(
            labels(&dataset),
            [format!("val images/val/a.png {name} [10, 20, 30, 40]")]
        );
        assert!(
            dataset.splits()[0].records()[0].objects[0].mask.is_some()
                && dataset.report().repairs.is_empty()
        );
    }
}

#[test]
fn coco_with_oddly_typed_values_and_every_kind_of_mask() {
    let annotations = r#"{"image_id": "0", "category_id": 7.0, "bbox": ["10", "20", 20, 20], "area": [], "iscrowd": null, "segmentation": [[]]},
        {"image_id": 0, "category_id": 7, "segmentation": [[10, 20, 30, 20, 30, 40, 10, 40], [1, 1]]},
        {"image_id": 0, "category_id": 7, "iscrowd": true, "bbox": [], "segmentation": {"size": [50, 100], "counts": [52, 2, 48, 2, 4896]}}"#;
    let folder = Folder::with(&[
        (
            "_annotations.coco.json",
            &coco(
                r#"{"id": 0, "file_name": "C:\\old\\a.jpg", "width": 0}"#,
                annotations,
            ),
        ),
        ("a.png", ""),
    ]);
    let dataset = folder.open().unwrap();
    assert_eq!(
        labels(&dataset),
        ["[10, 20, 30, 40]", "[10, 20, 30, 40]", "[1, 2, 3, 4]"]
            .map(|corners| format!("all a.png Gun {corners}"))
    );
    let objects = dataset.splits()[0].records()[0].objects.iter();
    assert_eq!(
        Vec::from_iter(objects.map(|object| (object.area([100, 50]), object.crowd))),
        [(400.0, false), (400.0, false), (4.0, true)]
    );
    assert_eq!(
        Vec::from_iter(dataset.classes().iter().map(|class| class.id)),
        [3, 7]
    );
}

#[test]
fn faults_are_listed_together_or_their_images_left_out_whole() {
    let yolo = Folder::with(&[
        ("classes.txt", "Gun"),
        ("good.png", ""),
        ("good.txt", YOLO_GUN),
        ("a.png", ""),
        (
            "a.txt",
            &format!(
                "{YOLO_GUN}\n\n0 20 30 20 20\n1 0.5 0.5 0.1 0.1\n0 1.3 0.5 0.1 0.1\n0 0,5,1 0.5 0.1 0.1\n0 0.5 nan 0.1 0.1\n0 0.5"
            ),
        ),
        ("twice.png", ""),
        ("twice.jpg", ""),
        ("twice.txt", YOLO_GUN),
    ]);
    let yolo_faults = [
        "a.txt, line 3: 20 is not normalised",
        "line 4: class 1",
        "line 5: box",
        "outside",
        "\"0,5,1\"",
        "\"nan\"",
        "line 8",
        "twice.jpg: its stem is ambiguous",
    ];
    let voc = Folder::with(&[
        ("good.png", ""),
        ("good.xml", &voc([100, 50], VOC_GUN)),
        ("a.png", ""),
        ("a.xml", &voc([50, 100], VOC_GUN)),
        ("b.png", ""),
        (
            "b.xml",
            &voc(
                [100, 50],
                &format!("{VOC_GUN}\n<object><name>Knife</name></object>"),
            ),
        ),
        ("c.png", ""),
        ("c.xml", &"<a>".repeat(100_000)),
    ]);
    let voc_faults = [
        "a.png: the image is 100×50, but its labels state 50×100",
        "b.xml, line 4",
        "Knife",
        "c.xml: not valid XML",
    ];
    let images = [
        IMAGE.replace("a.png", "good.png"),
        IMAGE.replace(": 0,", ": 1,"),
        IMAGE
            .replace(": 0,", ": 2,")
            .replace("a.png", "../../etc/gone.png"),
    ];
    let on_second = GUN.replace(": 0,", ": 1,");
    let annotations = [
        GUN.into(),
        on_second.replace(": 7", ": 8"),
        GUN.replace(": 0,", ": 9,"),
        on_second.replace("10,", "\"x\","),
    ];
    let coco = Folder::with(&[
        ("good.png", ""),
        ("a.png", ""),
        (
            "annotations.json",
            &coco(&images.join(","), &annotations.join(",\n")),
        ),
    ]);
    let coco_faults = [
        "images[2]",
        "gone.png",
        "line 5, annotations[1]: category id 8",
        "image id 9",
        "line 7, annotations[3]: bbox[0]: \"x\"",
    ];

    for (folder, faults) in [
        (yolo, &yolo_faults[..]),
        (voc, &voc_faults),
        (coco, &coco_faults),
    ] {
        assert_error(folder.open(), faults);
        let dataset = Dataset::open_with(
            folder.path(),
            &OpenOptions {
                skip_invalid: true,
                ..OpenOptions::default()
            },
        )
        .unwrap();
        assert_eq!(
            (labels(&dataset), dataset.splits()[0].len()),
            (vec!["all good.png Gun [10, 20, 30, 40]".to_owned()], 1)
        );
        assert!(dataset.report().left_out.len() >= 3);
    }
}

#[test]
fn unusual_layouts_are_named_rather_than_guessed() {
    assert_error(
        Folder::with(&[("a.png", ""), ("b.txt", YOLO_GUN)]).open(),
        &["no labels found"],
    );
    assert_error(
        Folder::with(&[("a.png", ""), ("train.json", &coco(IMAGE, GUN)[..150])]).open(),
        &["train.json", "EOF"],
    );
    assert_error(
        Folder::with(&[
            ("train/a.png", ""),
            ("val/a.png", ""),
            ("labels/a.txt", YOLO_GUN),
        ])
        .open(),
        &["ambiguous"],
    );

    let folder = Folder::with(&[
        ("scans/a.png", ""),
        ("thumbs/a.png", ""),
        ("v1/a.txt", YOLO_GUN),
        ("v2/a.xml", &voc([100, 50], VOC_GUN)),
    ]);
    assert_error(folder.open(), &["both voc and yolo"]);
    let options = OpenOptions {
        format: Some(Format::Voc),
        images: Some("scans".into()),
        labels: Some("v2".into()),
        ..OpenOptions::default()
    };
    let dataset = Dataset::open_with(folder.path(), &options).unwrap();
    assert_eq!(labels(&dataset), ["all a.png Gun [10, 20, 30, 40]"]);
    assert_error(dataset.split("train"), &["train", "all"]);
}

#[test]
fn unicode_forms_an_outer_folder_and_other_json_make_no_difference() {
    let named = |name: &str| voc([100, 50], &VOC_GUN.replace("Gun", name));
    let folder = Folder::with(&[
        ("unpacked/train/e\u{301}.png", ""),
        ("unpacked/train/é.xml", &named("Épée")),
        ("unpacked/val/a.png", ""),
        ("unpacked/val/a.xml", &named("E\u{301}pe\u{301}e")),
        ("evaluation.json", r#"{"images": 2}"#),
    ]);
    let dataset = folder.open().unwrap();
    assert_eq!(
        (names(dataset.splits()), dataset.classes().len()),
        (vec![("train", 1), ("val", 1)], 1)
    );
    assert_eq!(labels(&dataset).len(), 2);
    assert_error(
        Folder::with(&[("train.json", " "), ("val.json", &coco(IMAGE, GUN))]).open(),
        &["train.json", "EOF"],
    );
}

#[test]
fn a_shared_label_folder_serves_all_splits_but_a_splits_own_does_not() {
    let shared = Folder::with(&[
        ("train/a.png", ""),
        ("labels/a.txt", YOLO_GUN),
        ("overview.png", ""),
    ]);
    assert_eq!(
        labels(&shared.open().unwrap()),
        ["train train/a.png 0 [10, 20, 30, 40]"]
    );
    let own = Folder::with(&[
        ("train/a.png", ""),
        ("train/a.txt", YOLO_GUN),
        ("train/b.txt", YOLO_GUN),
        ("val/b.png", ""),
    ]);
    assert_error(own.open(), &["b.png", "ambiguous", "train/b.txt"]);
}

#[test]
fn rows_read_alike_whatever_parts_their_values() {
    for row in [
        "0;0,2;0,6;0,2;0,4",
        "0, 0.2, 0.6, 0.2, 0.4,\n,,,,",
        "0\t0,200\t0,600\t0,200\t0,400",
    ] {
        let folder = Folder::with(&[("a.png", ""), ("a.txt", row)]);
        assert_eq!(
            labels(&folder.open().unwrap()),
            ["all a.png 0 [10, 20, 30, 40]"],
            "{row}"
        );
    }
    let six_column = |row| Folder::with(&[("a.png", ""), ("a.txt", row)]).open();
    assert_eq!(
        labels(&six_column("a.png,Folding Knife,10,20,30,40").unwrap()),
        ["all a.png Folding Knife [10, 20, 30, 40]"]
    );
    assert_error(
        six_column("a.png Gun 10 20 1,030 40"),
        &["line 1", "1,030", "thousands"],
    );
}

#[test]
fn a_list_of_classes_decides_between_spellings() {
    let xml = ["Folding_Knife", "folding knife", "folding knife"]
        .map(|name| VOC_GUN.replace("Gun", name));
    for (list, expected) in [
        ("\n", &["folding knife"][..]),
        ("FOLDING-KNIFE", &["FOLDING-KNIFE"]),
        (
            "folding knife\nFolding_Knife",
            &["folding knife", "Folding_Knife"],
        ),
    ] {
        let folder = Folder::with(&[
            ("a.png", ""),
            ("a.xml", &voc([100, 50], &xml.concat())),
            ("classes.txt", list),
        ]);
        let dataset = folder.open().unwrap();
        assert_eq!(dataset.splits()[0].class_names(), expected);
        assert_eq!(labels(&dataset).len(), expected.len());
    }
}

#[test]
fn coco_files_that_share_a_stem_are_told_apart_by_their_folders() {
    let image = |id: usize, name: &str| {
        IMAGE
            .replace(": 0,", &format!(": {id},"))
            .replace("a.png", name)
    };
    let open = |images: &[String]| {
        let json = coco(&images.join(","), GUN);
        Folder::with(&[
            ("annotations.json", &json),
            ("x/bag1/top.png", ""),
            ("x/bag2/top.png", ""),
        ])
        .open()
    };
    let dataset = open(&[image(0, "/old/bag2/top.png"), image(1, "bag1/top.png")]).unwrap();
    assert_eq!(
        labels(&dataset),
        ["all x/bag2/top.png Gun [10, 20, 30, 40]"]
    );
    assert_error(
        open(&[image(0, "top.png")]),
        &["ambiguous", "bag1/top.png", "bag2/top.png"],
    );
}

#[test]
fn not_a_number_is_refused_by_name_where_it_matters() {
    let open = |annotation: &str| {
        Folder::with(&[("a.png", ""), ("a.json", &coco(IMAGE, annotation))]).open()
    };
    assert_error(
        open(&GUN.replace("10,", "NaN,")),
        &["annotations[0]", "bbox[0]", "NaN"],
    );
    let dataset = open(&GUN.replace('}', r#", "area": -Infinity, "note": "a \" NaN"}"#)).unwrap();
    assert_eq!(
        dataset.splits()[0].records()[0].objects[0].attributes["note"],
        "a \" NaN"
    );
}

#[test]
fn a_missing_file_keeps_its_kind_of_error() {
    let error = Dataset::open(Folder::with(&[]).path().join("absent")).unwrap_err();
    assert_eq!(error.io_kind(), Some(std::io::ErrorKind::NotFound));
}
