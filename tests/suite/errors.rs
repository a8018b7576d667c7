//! Bad input gets an error that names the cause, and the image is untouched.

use bgmix::prelude::*;
use bgmix::{Canvas, Depth, Draws, Op, PatchSize, Scene};

use crate::common::*;

#[test]
fn builders_refuse_bad_values() {
    let spm = SelfPatchMixup::default;
    assert_error(
        spm().with_alpha(0.5..=0.1),
        &["alpha", "0.5..=0.1", "reversed"],
    );
    assert_error(spm().with_alpha(f32::NAN..=0.1), &["alpha", "NaN"]);
    assert_error(spm().with_patches(1..=u32::MAX), &["patches", "0..=1000"]);
    assert_error(spm().with_probability(f32::NAN), &["probability", "NaN"]);
    assert_error(spm().with_white_level(0.0), &["white_level", "positive"]);
    assert_error(PatchSize::sides(0.0..=0.5), &["size"]);
    assert_error(RandomChoice::new([]), &["empty"]);
    assert_error(
        RandomChoice::weighted([(1.0, spm().boxed()), (0.0, spm().boxed())]),
        &["choices[1].weight", "0 is not"],
    );
    assert_error(Resize::exact(60_000, 60_000), &["60000×60000", "limit"]);
    assert_error(
        (0..100).try_fold(spm().boxed(), |inner, _| {
            Sequence::new([inner]).map(Transform::boxed)
        }),
        &["32 deep"],
    );
    assert_error(
        BBox::from_xyxy(0.0, f32::INFINITY, 1.0, 1.0),
        &["inf", "not finite"],
    );
    assert_error(BBox::from_xywh(5.0, 5.0, -1.0, 1.0), &["inverted"]);
    assert_error(
        Canvas::new(&mut [0u8; 10], [2, 2], 3),
        &["10 values", "2×2×3"],
    );
}

#[test]
fn configs_name_the_place_and_the_cause() {
    let deep = |depth| {
        format!(
            "{}{}",
            r#"{"type": "sequence", "steps": ["#.repeat(depth),
            "]}".repeat(depth)
        )
    };
    for (json, parts) in [
        (
            r#"{"type": "sequence", "steps": [{"type": "self_patch_mixup", "alhpa": 0.2}]}"#,
            &["config.steps[0]", "alhpa", "`alpha`"][..],
        ),
        (
            r#"{"type": "horizontal_flip", "p": 0.5}"#,
            &["unknown field `p`"],
        ),
        (
            r#"{"type": "self_patch"}"#,
            &["config.type", "self_patch_mixup"],
        ),
        (r#"{"tpye": "mixup"}"#, &["`type`", "tpye"]),
        (
            r#"{"type": "mixup", "probability": 1.5}"#,
            &["config.probability", "1.5"],
        ),
        (r#"{"type": "mixup", "weight": 2}"#, &["weight"]),
        (
            r#"{"type": "mixup", "alpha": 0.1, "alpha": 0.2}"#,
            &["duplicate", "alpha", "line 1"],
        ),
        (
            r#"{"type": "random_choice", "choices": []}"#,
            &["config.choices", "empty"],
        ),
        (
            r#"{"type": "random_choice", "choices": [{"type": "mixup", "weight": 0}]}"#,
            &["config.choices[0].weight"],
        ),
        (
            r#"{"type": "background_mixup", "color_patch": {"patches": [1, 4000000000]}}"#,
            &["config.color_patch.patches", "4000000000"],
        ),
        (
            r#"{"type": "color_patch_mixup", "patches": 1.5}"#,
            &["whole"],
        ),
        (
            r#"{"type": "color_patch_mixup", "colors": []}"#,
            &["config.colors", "empty"],
        ),
        (r#"{"type": "resize", "width": 10}"#, &["`height`"]),
        (r#"{"type": "preset", "name": "best"}"#, &["best", "paper"]),
        ("[]", &["not a transform"]),
        (&deep(40), &["32 deep"]),
        (&deep(20_000), &["recursion limit"]),
        (&" ".repeat(2 << 20), &["limit"]),
    ] {
        assert_error(Pipeline::from_json(json), parts);
    }
}

#[test]
fn a_plan_that_does_not_fit_paints_nothing() {
    let original = noise([20, 10], Depth::U8, 3, 1);
    let good = r#"{"type": "color_patch", "to": [0, 0, 5, 5], "color": [1, 2, 3], "alpha": 1}"#;
    let plan = |head: &str, op: &str| {
        serde_json::from_str::<Plan>(&format!(r#"{{{head}, "ops": [{good}, {op}]}}"#)).unwrap()
    };
    let fits = r#""version": 1, "width": 20, "height": 10"#;
    for (plan, parts) in [
        (
            plan(r#""version": 3, "width": 20, "height": 10"#, good),
            &["version is 3"][..],
        ),
        (
            plan(r#""version": 1, "width": 10, "height": 20"#, good),
            &["10×20", "20×10"],
        ),
        (
            plan(&format!(r#"{fits}, "white_level": 4095"#), good),
            &["4095", "U8"],
        ),
        (
            plan(fits, &good.replace("[0, 0", "[4294967295, 0")),
            &["operation 1", "does not fit"],
        ),
        (plan(fits, &good.replace(": 1}", ": 1.5}")), &["alpha 1.5"]),
        (
            plan(
                fits,
                r#"{"type": "self_patch", "from": [0, 0, 2, 2], "to": [0, 0, 3, 2], "alpha": 1}"#,
            ),
            &["differ in size"],
        ),
        (
            plan(
                fits,
                r#"{"type": "custom", "name": "blur", "params": null}"#,
            ),
            &["blur", "user's code"],
        ),
        (
            plan(
                fits,
                r#"{"type": "paste", "image": "a", "object": 0, "shift": [0, 0], "min_visible": 0}"#,
            ),
            &["second images"],
        ),
    ] {
        let mut sample = Sample {
            image: original.clone(),
            objects: Vec::new(),
        };
        assert_error(plan.apply(&mut sample.image), parts);
        assert_error(plan.apply_sample(&mut sample, None), parts);
        assert_eq!(sample.image, original);
    }
}

#[test]
fn a_pipeline_that_could_relabel_refuses_a_bare_image_at_once() {
    let rarely = Sequence::new([
        ColorPatchMixup::default().boxed(),
        HorizontalFlip.with_probability(1e-6).unwrap().boxed(),
    ])
    .unwrap();
    let mut image = image::RgbImage::new(9, 9);
    assert_error(
        rarely.apply(&mut image, &[], &mut rng(0)),
        &["size or labels"],
    );
    assert_eq!(image, image::RgbImage::new(9, 9));

    let mut sample = Sample::new(image, Vec::new()).unwrap();
    assert_error(
        Mixup::default().apply_sample(&mut sample, &mut rng(0)),
        &["bank"],
    );
    assert_error(
        Mixup::default().apply_with(&mut sample, &Bank::new(Vec::new()), &mut rng(0)),
        &["no images"],
    );
    let without_objects = Bank::new(vec![sample.clone()]);
    assert_error(
        ThreatProjection::default().apply_with(&mut sample, &without_objects, &mut rng(0)),
        &["object to cut"],
    );
}

#[test]
fn a_users_own_operation_composes_and_is_recorded() {
    #[derive(Debug)]
    struct Invert;

    impl Transform for Invert {
        fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
            scene.paint_custom("invert", 7.into(), |mut canvas| {
                canvas
                    .rows_mut::<u8>()
                    .map(|rows| rows.flatten().for_each(|value| *value = !*value))
            })
        }
    }

    let mut sample = Sample::new(
        image::GrayImage::from_raw(2, 1, vec![0, 55]).unwrap(),
        Vec::new(),
    )
    .unwrap();
    let plan = Sequence::new([HorizontalFlip.boxed(), Invert.boxed()])
        .unwrap()
        .apply_sample(&mut sample, &mut rng(0))
        .unwrap();
    assert_eq!(sample.image.bytes(), [200, 255]);
    assert_eq!(
        plan.ops[1],
        Op::Custom {
            name: "invert".into(),
            params: 7.into()
        }
    );
    assert_error(plan.apply_sample(&mut sample, None), &["invert"]);
}
