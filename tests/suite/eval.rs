//! Cases that can be scored by hand. `python/tests` compares real labels with pycocotools.

use bgmix::Object;
use bgmix::dataset::{Class, Dataset};
use bgmix::eval::{CategoryIds, Detection, Evaluator, Labelled, Results, read_results};

use crate::common::*;
use crate::dataset::{Folder, YOLO_GUN, case};

fn found(x: f32, score: f64) -> Detection {
    Detection::new(bbox([x, 0.0, x + 10.0, 10.0]), 0, score)
}

#[test]
fn operating_points_follow_the_harmless_bags() {
    let threat = [Object::new(bbox([0.0, 0.0, 10.0, 10.0]), 0)];
    let harmless: Vec<_> = (1..=10)
        .map(|tenth| [found(0.0, f64::from(tenth) / 10.0)])
        .collect();
    let dangerous = [
        vec![found(1.0, 0.95), found(0.0, 0.93)],
        vec![found(0.0, 0.85)],
        vec![found(50.0, 2.0)],
        vec![],
    ];
    let image = |objects, detections| Labelled {
        size: [99, 99],
        objects,
        detections,
    };
    let images: Vec<_> = harmless
        .iter()
        .map(|found| image(&[][..], &found[..]))
        .chain(dangerous.iter().map(|found| image(&threat[..], &found[..])))
        .collect();
    let evaluator = Evaluator {
        false_alarm_rates: vec![0.0, 0.1, 0.25, 1.0],
        ..Evaluator::default()
    };
    let scores = evaluator
        .score(&Class::numbered(["Knife"]), &images)
        .unwrap();
    let points: Vec<_> = scores
        .screening
        .iter()
        .map(|point| (point.threshold, point.threats_found, point.bags_flagged))
        .collect();
    assert_eq!(
        points,
        [
            (Some(1.0), 0.0, 0.25),
            (Some(0.9), 0.25, 0.5),
            (Some(0.8), 0.5, 0.75),
            (None, 0.5, 0.75)
        ]
    );
}

#[test]
fn splits_whose_ids_restart_are_pooled_apart() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: &str| {
        std::fs::write(folder.path().join(name), text)
            .map(|()| folder.path().join(name))
            .unwrap()
    };
    for (split, count) in [("easy", 3), ("hard", 1)] {
        let objects: Vec<_> = (0..count)
            .map(|n| {
                format!(
                    r#"{{"image_id": 0, "category_id": 5, "bbox": [{}, 0, 10, 10]}}"#,
                    20 * n
                )
            })
            .collect();
        let head = r#""images": [{"id": 0, "file_name": "a.png", "width": 99, "height": 99}], "categories": [{"id": 5, "name": "a|b"}]"#;
        write(
            &format!("{split}.json"),
            &format!(r#"{{{head}, "annotations": [{}]}}"#, objects.join(",")),
        );
    }
    let dataset = Dataset::open(folder.path()).unwrap();
    let (classes, [easy, hard]) = (dataset.classes(), dataset.splits()) else {
        panic!()
    };
    let read = |json: &str| read_results(write("results", json), classes, hard);
    let result = r#"[{"image_id": 0, "category_id": 5, "bbox": [0, 0, 10, 10], "score": 0.5}]"#;

    let evaluation = Evaluator::default()
        .evaluate(
            classes,
            &[(easy, &read("[]").unwrap()), (hard, &read(result).unwrap())],
        )
        .unwrap();
    let figures = [
        evaluation.splits[0].scores.coco.ap,
        evaluation.splits[1].scores.coco.ap,
        evaluation.mean.ap,
        evaluation.pooled.coco.ap,
    ];
    assert!(
        figures
            .iter()
            .zip([0.0, 1.0, 0.5, 26.0 / 101.0])
            .all(|(ap, expected)| (ap.unwrap() - expected).abs() < 1e-9),
        "{figures:?}"
    );
    assert!(evaluation.to_string().contains(r"| a\|b "));

    assert_eq!(
        read(&result.replace(": 0,", r#": "a.png","#)).unwrap(),
        read(result).unwrap()
    );
    assert_error(
        read(&result.replace(": 0,", ": 9,")),
        &["result 0", "image id 9"],
    );
    assert_error(read(&result.replace(": 5,", ": 0,")), &["category id 0"]);
    assert_error(
        Evaluator::default().evaluate(classes, &[(easy, &[vec![found(0.0, f64::NAN)]])]),
        &["easy", "NaN"],
    );
    assert_error(
        Evaluator {
            masks: true,
            ..Evaluator::default()
        }
        .evaluate(classes, &[(easy, &[vec![]])]),
        &["no mask"],
    );
}

fn ap(dataset: &Dataset, detections: &[Vec<Detection>]) -> f64 {
    let splits = [(&dataset.splits()[0], detections)];
    let evaluation = Evaluator::default()
        .evaluate(dataset.classes(), &splits)
        .unwrap();
    (evaluation.pooled.coco.ap.unwrap() * 1e6).round() / 1e6
}

#[test]
fn ultralytics_predictions_and_difficult_objects_score_in_full() {
    for (name, file) in [
        ("ultralytics-predictions", "predictions.json"),
        ("voc-difficult", "results.json"),
    ] {
        let dataset = Dataset::open(case(name)).unwrap();
        let found = read_results(
            case(name).join(file),
            dataset.classes(),
            &dataset.splits()[0],
        )
        .unwrap();
        assert_eq!(ap(&dataset, &found), 1.0, "{name}");
    }
}

#[test]
fn ids_that_are_off_by_one_are_refused_until_they_are_stated() {
    // Image 2 is the first by position, so taking a stem for a position would miss it.
    let folder = Folder::with(&[
        ("classes.txt", "Gun\nKnife"),
        ("002.png", ""),
        ("002.txt", YOLO_GUN),
        ("a.png", ""),
        ("a.txt", YOLO_GUN),
    ]);
    let dataset = folder.open().unwrap();
    let result = |id| {
        format!(r#"{{"image_id": {id}, "category_id": 1, "bbox": [10, 20, 20, 20], "score": 1}}"#)
    };
    let file = folder.write(
        "predictions.json",
        format!("[{}, {}]", result("2"), result("\"a\"")),
    );
    let read = |ids| Results::read(&file, dataset.classes(), &dataset.splits()[0], ids);
    assert_error(read(None), &["category ids {1}", "ultralytics"]);
    assert_eq!(
        ap(
            &dataset,
            &read(Some(CategoryIds::Ultralytics)).unwrap().detections
        ),
        1.0
    );
    assert_eq!(
        ap(
            &dataset,
            &read(Some(CategoryIds::Dataset)).unwrap().detections
        ),
        0.0
    );
}

#[test]
fn every_detection_of_a_difficult_object_is_ignored() {
    let difficult = Object {
        difficult: true,
        ..Object::new(bbox([50.0, 0.0, 60.0, 10.0]), 0)
    };
    let objects = [Object::new(bbox([0.0, 0.0, 10.0, 10.0]), 0), difficult];
    let detections = [found(50.0, 0.9), found(50.0, 0.8), found(0.0, 0.7)];
    let image = |objects, detections| Labelled {
        size: [99, 99],
        objects,
        detections,
    };
    let images = [
        image(&objects[..], &detections[..]),
        image(&objects[1..], &[]),
        image(&[], &[]),
    ];
    let scores = Evaluator::default()
        .score(&Class::numbered(["Knife"]), &images)
        .unwrap();
    assert!(scores.coco.ap.unwrap() > 0.999_999);
    assert_eq!(scores.screening[0].threats_found, 1.0);
    assert_eq!(scores.screening[0].bags_flagged, 1.0);
}

#[test]
fn a_split_gives_its_subsets_and_no_image_is_pooled_twice() {
    let folder = Folder::with(&[
        ("test/1.png", ""),
        ("test/1.txt", YOLO_GUN),
        ("test/2.png", ""),
        ("test/2.txt", YOLO_GUN),
        ("test/test-easy.txt", "1"),
        ("test/test-hard.txt", "2"),
    ]);
    let dataset = folder.open().unwrap();
    let detections = [
        vec![Detection::new(bbox([10.0, 20.0, 30.0, 40.0]), 0, 0.9)],
        vec![],
    ];
    let whole = (&dataset.splits()[0], &detections[..]);
    let alone = Evaluator::default()
        .evaluate_with_subsets(&dataset, &[whole])
        .unwrap();
    let subsets = alone
        .subsets
        .iter()
        .map(|subset| (&subset.name[..], subset.scores.coco.ap.unwrap().round()));
    assert_eq!(
        Vec::from_iter(subsets),
        [("test-easy", 1.0), ("test-hard", 0.0)]
    );
    assert!(alone.to_string().contains("| test-hard "));

    let part = (dataset.split("test-easy").unwrap(), &detections[..1]);
    let both = Evaluator::default()
        .evaluate_with_subsets(&dataset, &[part, whole, whole])
        .unwrap();
    assert_eq!(both.pooled, alone.pooled);
    assert_eq!(both.mean, alone.mean);
}

#[test]
fn each_of_many_classes_keeps_its_own_score() {
    let classes = Class::numbered((0..50_000).map(|class| class.to_string()));
    let place = bbox([0.0, 0.0, 10.0, 10.0]);
    let objects = Vec::from_iter((0..300).map(|n| Object::new(place, 100 * n)));
    let detections = Vec::from_iter(
        (0..400)
            .step_by(3)
            .map(|n| Detection::new(place, 100 * n, 0.5)),
    );
    let image = Labelled {
        size: [99, 99],
        objects: &objects,
        detections: &detections,
    };
    let scores = Evaluator::default().score(&classes, &[image]).unwrap().coco;
    assert!((scores.ap.unwrap() - 1.0 / 3.0).abs() < 1e-9);
    for (class, ap) in scores.ap_by_class.iter().enumerate() {
        let expected = (class % 100 == 0 && class < 30_000).then_some(class % 300 == 0);
        assert_eq!(ap.map(|ap| ap > 0.5), expected, "{class}");
    }
}
