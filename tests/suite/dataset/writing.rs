use bgmix::dataset::{Augment, Format, Loss, Provenance};
use bgmix::prelude::*;
use bgmix::{Depth, PixelFormat};

use super::*;
use crate::common::*;

fn two_splits() -> Folder {
    let images = r#"{"id": 0, "file_name": "a.png", "width": 100, "height": 50}, {"id": 1, "file_name": "../../empty.png", "width": 100, "height": 50}"#;
    let annotations = r#"{"image_id": 0, "category_id": 3, "bbox": [10, 20, 20, 20], "difficult": 1, "segmentation": [[10, 20, 30, 20, 30, 40]]},
        {"image_id": 0, "category_id": 3, "iscrowd": 1, "segmentation": {"size": [50, 100], "counts": [52, 2, 98, 2, 4846]}}"#;
    let json = coco(images, annotations);
    Folder::with(&[
        ("train.json", &json),
        ("val.json", &json),
        ("train/a.png", ""),
        ("train/empty.png", ""),
        ("val/a.png", ""),
        ("val/empty.png", ""),
    ])
}

#[test]
fn each_format_keeps_what_it_can_and_reports_the_rest() {
    let input = two_splits();
    let original = input.open().unwrap();
    for (format, losses) in [
        (Format::Coco, vec![]),
        (
            Format::Yolo,
            vec![
                (Loss::CrowdFlag, 2),
                (Loss::DifficultFlag, 2),
                (Loss::ClassId, 2),
            ],
        ),
        (
            Format::Voc,
            vec![(Loss::Mask, 2), (Loss::CrowdFlag, 2), (Loss::ClassId, 2)],
        ),
    ] {
        let out = Folder::with(&[]);
        let summary = Augment {
            format: Some(format),
            ..Augment::default()
        }
        .run(&original, &Sequence::default(), out.path(), |_, _| ())
        .unwrap();
        assert_eq!(
            (
                summary.images,
                summary.objects,
                Vec::from_iter(summary.losses)
            ),
            (4, 4, losses)
        );

        let written = out.open().unwrap();
        assert_eq!(
            (written.format(), written.splits().len(), written.report()),
            (format, 2, &Default::default())
        );
        assert!(
            written
                .classes()
                .iter()
                .zip(original.classes())
                .all(|(a, b)| a.name == b.name && (a.id == b.id || format != Format::Coco))
        );
        for (after, before) in written.splits().iter().zip(original.splits()) {
            assert_eq!(
                (after.name(), after.len(), after.records()[1].objects.len()),
                (before.name(), 2, 0)
            );
            for (after, before) in after.records()[0]
                .objects
                .iter()
                .zip(&before.records()[0].objects)
            {
                assert_near(after.bbox, before.bbox, 1e-4);
                assert_eq!(
                    (after.class, after.crowd),
                    (before.class, before.crowd && format == Format::Coco)
                );
                assert_eq!(after.difficult, before.difficult && format != Format::Yolo);
                assert!(
                    format == Format::Voc
                        || after.to_bitmap([100, 50]) == before.to_bitmap([100, 50])
                );
            }
        }
    }
}

#[test]
fn outputs_are_lossless_remakeable_and_independent_of_threads() {
    let formats = [
        (Depth::U8, 3),
        (Depth::U16, 1),
        (Depth::U16, 4),
        (Depth::F32, 3),
    ]
    .map(|(depth, channels)| PixelFormat::new(depth, channels).unwrap());
    let samples: Vec<_> = bags(4, [80, 60])
        .into_iter()
        .zip(formats)
        .map(|(bag, format)| Sample {
            image: bag.image.converted(format),
            ..bag
        })
        .collect();
    let pipeline = Sequence::new(EVERY_TRANSFORM.map(config)).unwrap();
    let [one, many] = [1, 5].map(|threads| {
        let out = Folder::with(&[]);
        Augment {
            threads,
            copies: 2,
            ..Augment::default()
        }
        .run_source(
            samples.clone(),
            &bgmix::synthetic::CLASSES,
            &pipeline,
            out.path(),
        )
        .unwrap();
        out
    });
    assert_eq!(files(one.path()), files(many.path()));

    let written = Bank::new(one.open().unwrap().splits()[0].clone());
    let bank = Bank::new(samples);
    let plans = std::fs::read_to_string(one.path().join("plans.jsonl")).unwrap();
    assert_eq!(plans.lines().count(), 8);
    for line in plans
        .lines()
        .map(|line| serde_json::from_str::<Provenance>(line).unwrap())
    {
        let remade = line.remake(&bank).unwrap();
        let stored = written.load(&line.image).unwrap();
        assert!(line.image.starts_with(&format!("images/{}_", line.source)));
        assert_eq!(
            (&remade.image, remade.objects.len()),
            (&stored.image, stored.objects.len())
        );
    }
}

#[test]
fn nothing_is_overwritten_and_a_failed_run_leaves_nothing() {
    let input = two_splits();
    let dataset = input.open().unwrap();
    let before = files(input.path());
    let run =
        |out: &Path| Augment::default().run(&dataset, &BackgroundMixup::default(), out, |_, _| ());
    let out = Folder::with(&[("mine.txt", "precious")]);
    assert_error(run(out.path()), &["new or empty", "mine.txt"]);
    assert_error(run(&input.path().join("new/../sub")), &["inside the input"]);
    #[cfg(unix)]
    {
        std::os::unix::fs::symlink(input.path(), out.path().join("link")).unwrap();
        assert_error(run(&out.path().join("link/sub")), &["inside the input"]);
    }
    assert_eq!(files(input.path()), before);

    input.write("train/a.png", "junk");
    input.write(
        "val/empty.png",
        encode(&image::RgbImage::new(9, 9).into(), ImageFormat::Png),
    );
    assert_error(
        run(&out.path().join("failed")),
        &["2 problem(s)", "a.png", "empty.png: the image is 9×9"],
    );
    assert_eq!(
        std::fs::read_dir(out.path().join("failed"))
            .unwrap()
            .count(),
        0
    );
}

#[test]
fn labels_appear_only_after_the_last_image() {
    let input = two_splits();
    let out = Folder::with(&[]);
    let as_yolo = Augment {
        format: Some(Format::Yolo),
        threads: 1,
        ..Augment::default()
    };
    let only_images = |_, _| {
        assert!(
            files(out.path())
                .keys()
                .all(|path| path.starts_with(".partial/images") || path.ends_with(".lock"))
        )
    };
    assert_eq!(
        as_yolo
            .run(
                &input.open().unwrap(),
                &BackgroundMixup::default(),
                out.path(),
                only_images
            )
            .unwrap()
            .images,
        4
    );
}
