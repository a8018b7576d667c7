//! Cases that can be scored by hand. `python/tests` compares real labels with pycocotools.

use bgmix::Object;
use bgmix::dataset::{Class, Dataset};
use bgmix::eval::{Detection, Evaluator, Labelled, read_results};

use crate::common::*;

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
