//! Users' own transforms, and pipelines as configs.

use bgmix::prelude::*;
use bgmix::{Depth, Draws, DropReason, Mask, Needs, Rect, Scene};
use serde_json::json;

use crate::common::*;

/// Replaces the first label with one of its own.
#[derive(Debug, serde::Deserialize)]
#[serde(deny_unknown_fields)]
struct Relabel {
    class: u32,
}

impl Transform for Relabel {
    fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
        scene.drop_object(0)?;
        let mask = Mask::from_bitmap(&[0, 1, 1, 0], [2, 2])?;
        let object = Object::new(Rect::whole([2, 2]).into(), self.class);
        scene.add_object(object.with_mask(mask).with_attribute("by", "user"))
    }

    fn needs(&self) -> Needs {
        Needs::Sample
    }
}

#[derive(Debug, serde::Deserialize)]
struct Nothing;

impl Transform for Nothing {
    fn draw(&self, _: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
        Ok(())
    }
}

#[test]
fn a_registered_transform_is_named_in_configs_changes_labels_and_replays() {
    let written = json!({"type": "sequence", "steps": [
        {"type": "relabel", "class": 9}, {"type": "nothing", "probability": 0.5}, {"type": "vertical_flip"}]});
    assert_error(
        Pipeline::from_json(&written.to_string()),
        &["steps[0].type", "relabel"],
    );
    bgmix::register_transform::<Relabel>("relabel").unwrap();
    bgmix::register_transform::<Nothing>("nothing").unwrap();
    assert_error(
        bgmix::register_transform::<Nothing>("relabel"),
        &["another transform"],
    );
    assert_error(
        bgmix::register_transform::<Nothing>("mixup"),
        &["another transform"],
    );
    assert_error(
        Pipeline::from_json(r#"{"type": "relabel", "class": -1}"#),
        &["config.class"],
    );

    let pipeline = config(&written.to_string());
    assert_eq!(serde_json::to_value(&pipeline).unwrap(), written);
    let original = bags(1, [60, 50]).remove(0);
    let mut drawn = original.clone();
    let plan = pipeline.apply_sample(&mut drawn, &mut rng(0)).unwrap();
    let added = drawn.objects.last().unwrap();
    assert_eq!(
        (added.class, added.bbox, added.origin.kept()),
        (9, bbox([0.0, 48.0, 2.0, 50.0]), None)
    );
    assert_eq!(
        (plan.dropped[0].reason, plan.dropped[0].bbox),
        (DropReason::Removed, original.objects[0].bbox)
    );

    let stored: Plan = serde_json::from_str(&serde_json::to_string(&plan).unwrap()).unwrap();
    let mut replayed = original.clone();
    stored.apply_sample(&mut replayed, None).unwrap();
    assert_eq!(replayed, drawn);
    replayed.objects.clear();
    assert_error(
        pipeline.apply_sample(&mut replayed, &mut rng(0)),
        &["object 0", "only 0"],
    );
}

#[test]
fn a_serialised_pipeline_draws_the_same_plans() {
    let twice = config(r#"{"type": "mixup", "probability": 0.9}"#)
        .with_probability(0.7)
        .unwrap();
    let built = RandomChoice::weighted([
        (0.3, twice.boxed()),
        (2.0, Resize::fit(50, 50).unwrap().boxed()),
    ])
    .unwrap();
    let presets = bgmix::PRESETS
        .iter()
        .map(|(name, _)| config(&format!(r#"{{"type": "preset", "name": "{name}"}}"#)));
    let bank = Bank::new(bags(3, [120, 96]));
    let original = bank.load("0").unwrap();
    let all = EVERY_TRANSFORM.map(config).into_iter().chain(presets);
    for pipeline in all.chain([built.with_white_level(250.0).unwrap().boxed()]) {
        let json = pipeline.to_json().unwrap();
        assert!(!json.contains("preset") && !json.contains("0000"), "{json}");
        for index in 0..6 {
            let plan = |pipeline: &Pipeline| {
                pipeline
                    .apply_with(&mut original.clone(), &bank, &mut rng(index))
                    .unwrap()
            };
            assert_eq!(plan(&config(&json)), plan(&pipeline), "{json}");
        }
    }
    let defaults = json!({"type": "copy_paste", "objects": [1, 100], "min_visible": 0.1});
    assert_eq!(CopyPaste::default().to_config().unwrap(), defaults);
    assert_error(Nothing.boxed().to_json(), &["Nothing", "to_config"]);
}

#[test]
fn boxed_transforms_apply() {
    let transforms: [Box<dyn Transform>; 2] =
        [Box::new(ColorPatchMixup::default()), Box::new(VerticalFlip)];
    let original = noise([20, 20], Depth::U8, 3, 0);
    for transform in &transforms {
        let mut sample = Sample::new(original.clone(), Vec::new()).unwrap();
        let changes = transform
            .apply_sample(&mut sample, &mut rng(0))
            .unwrap()
            .changes();
        assert!(changes.pixels && sample.image != original);
        assert_eq!(
            transform
                .apply(&mut original.clone(), &[], &mut rng(0))
                .is_err(),
            changes.geometry
        );
    }
}
