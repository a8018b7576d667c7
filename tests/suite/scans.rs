//! White levels and energies.

use bgmix::prelude::*;
use bgmix::{Canvas, Depth, Op, Rect, Scan};

use crate::common::*;

const ITEM: Rect = Rect::new(20, 15, 20, 16);

/// Air at `air`, and an item that passes less of each further channel.
fn raw(depth: Depth, channels: usize, air: f32) -> Sample {
    let image = scan([64, 48], depth, channels, |x, y, channel| {
        let passed = if within(ITEM, x, y) {
            0.5 - 0.1 * channel as f32
        } else {
            1.0
        };
        passed * air / depth.white()
    });
    Sample::new(image.with_alpha(false), vec![Object::new(ITEM.into(), 0)]).unwrap()
}

fn stated(mut sample: Sample, level: f32) -> Sample {
    sample.image = sample.image.with_white_level(level).unwrap();
    sample
}

#[test]
fn an_unstated_level_that_the_pixels_contradict_is_an_error_where_it_matters() {
    for (depth, air, likely) in [
        (Depth::U16, 4000.0, "4095"),
        (Depth::U16, 16_383.0, "16383"),
        (Depth::U16, 255.0, "255"),
        (Depth::F32, 250.0, "255"),
    ] {
        let original = raw(depth, 1, air);
        for kind in ["color_patch_mixup", "background_mixup", "random_erasing"] {
            // Also on a draw that would have painted nothing.
            let rarely = config(&format!(r#"{{"type": "{kind}", "probability": 1e-9}}"#));
            let error = rarely.apply_sample(&mut original.clone(), &mut rng(0));
            assert_error(error, &["white_level", &format!("probably {likely}")]);
        }
        let bank = Bank::new(vec![original.clone()]);
        for kind in [
            "self_patch_mixup",
            "quarter_turn",
            "copy_paste",
            "threat_projection",
        ] {
            let indifferent = config(&format!(r#"{{"type": "{kind}"}}"#));
            indifferent
                .apply_with(&mut original.clone(), &bank, &mut rng(0))
                .unwrap();
        }
        let mut as_its_type = stated(original, depth.white());
        ColorPatchMixup::default()
            .apply_sample(&mut as_its_type, &mut rng(0))
            .unwrap();
    }
    for (depth, air) in [(Depth::U16, 60_000.0), (Depth::U16, 0.0), (Depth::F32, 1.1)] {
        ColorPatchMixup::default()
            .apply_sample(&mut raw(depth, 3, air), &mut rng(0))
            .unwrap();
    }
}

#[test]
fn a_level_holds_for_the_whole_call_wherever_it_is_stated() {
    let white_pad = r#"{"type": "pad", "width": 70, "height": 50}"#;
    let inner = format!(
        r#"{{"type": "sequence", "steps": [{white_pad}, {{"type": "sequence", "probability": 0.5,
            "steps": [{{"type": "vertical_flip", "white_level": 4095}}]}}]}}"#
    );
    for index in 0..10 {
        let on_scan = (stated(raw(Depth::U16, 1, 4095.0), 4095.0), white_pad);
        for (mut sample, json) in [(raw(Depth::U16, 1, 4095.0), &inner[..]), on_scan] {
            let plan = config(json)
                .apply_sample(&mut sample, &mut rng(index))
                .unwrap();
            assert_eq!(sample.image.range().unwrap()[1], 4095.0);
            assert_eq!(
                (plan.white_level, sample.image.white_level()),
                (Some(4095.0), Some(4095.0))
            );
        }
    }
    let mut fourteen_bit = stated(raw(Depth::U16, 1, 16_383.0), 16_383.0);
    assert_error(
        config(&inner).apply_sample(&mut fourteen_bit, &mut rng(0)),
        &["4095", "16383"],
    );
    assert_error(
        config(&inner).with_white_level(255.0),
        &["both", "255", "4095"],
    );
}

#[test]
fn donors_are_brought_to_the_samples_level() {
    let paste = |donor: Sample, level: Option<f32>| {
        let mut sample = stated(raw(Depth::U16, 1, 4095.0), 4095.0);
        let bank = Bank::new(vec![donor]);
        let bank = level.map_or(bank.clone(), |level| bank.with_white_level(level).unwrap());
        CopyPaste::default()
            .apply_with(&mut sample, &bank, &mut rng(0))
            .map(|_| sample.image.range().unwrap())
    };
    for (depth, air, level) in [
        (Depth::F32, 255.0, Some(255.0)),
        (Depth::F32, 1.0, None),
        (Depth::U16, 65_535.0, Some(65_535.0)),
        (Depth::U16, 4095.0, None),
    ] {
        let [item, air] = paste(raw(depth, 1, air), level).unwrap();
        assert!((item - 2047.5).abs() <= 0.5 && air == 4095.0);
    }
    assert_error(
        paste(raw(Depth::F32, 1, 255.0), None),
        &["donor image", "probably 255", "the bank"],
    );
    assert_error(
        paste(raw(Depth::U16, 1, 65_535.0), None),
        &["donor image", "probably 65535"],
    );
}

#[test]
fn two_plain_channels_are_energies_unless_the_type_or_the_caller_says_alpha() {
    let mut values = vec![9u8; 8];
    assert_eq!(
        Canvas::new(&mut values, [2, 2], 2)
            .unwrap()
            .view()
            .format()
            .energies(),
        Some(2)
    );
    assert_eq!(
        Scan::from_values(values.clone(), [2, 2], 2)
            .unwrap()
            .format()
            .energies(),
        Some(2)
    );
    assert!(
        Scan::from_values(values.clone(), [2, 2], 2)
            .unwrap()
            .with_alpha(true)
            .format()
            .has_alpha()
    );
    assert!(
        Scan::from_values(values, [2, 1], 4)
            .unwrap()
            .format()
            .has_alpha()
    );
    assert!(
        Scan::try_from(image::GrayAlphaImage::new(2, 2))
            .unwrap()
            .format()
            .has_alpha()
    );
}

#[test]
fn every_energy_is_transformed_as_a_grey_scan_of_its_own_would_be() {
    let energy = |sample: &Sample, channel: usize| {
        let channels = sample.image.format().channels();
        let own = sample
            .image
            .values::<u16>()
            .unwrap()
            .iter()
            .skip(channel)
            .step_by(channels);
        let image = Scan::from_values(own.copied().collect(), sample.image.size(), 1).unwrap();
        Sample::new(image, sample.objects.clone()).unwrap()
    };
    // Power fusion draws a weight for each channel, and noise a deviate.
    for json in EVERY_TRANSFORM
        .into_iter()
        .filter(|json| !json.contains("power") && !json.contains("noise"))
    {
        for channels in [2, 4] {
            let original = raw(Depth::U16, channels, 60_000.0);
            let mut all = original.clone();
            let plan = config(json)
                .apply_with(&mut all, &Bank::new(vec![original.clone()]), &mut rng(1))
                .unwrap();
            for channel in 0..channels {
                let mut alone = energy(&original, channel);
                let bank = Bank::new(vec![alone.clone()]);
                let mut plan = plan.clone();
                for op in &mut plan.ops {
                    if let Op::Affine { fill: values, .. }
                    | Op::Mosaic { fill: values, .. }
                    | Op::Overlay { air: values, .. }
                    | Op::ColorJitter {
                        air: Some(values), ..
                    }
                    | Op::Occlude { ground: values, .. } = op
                    {
                        *values = vec![values[channel]];
                    }
                    if let Op::Mosaic { airs, .. } = op {
                        airs.iter_mut().for_each(|air| *air = vec![air[channel]]);
                    }
                }
                plan.apply_sample(&mut alone, Some(&bank)).unwrap();
                assert_eq!(
                    alone.image,
                    energy(&all, channel).image,
                    "{json}, energy {channel}"
                );
            }
        }
    }
}

#[cfg(feature = "loader")]
mod in_batches {
    use bgmix::DropReason;
    use bgmix::loader::{Batch, Layout, Loader, LoaderOptions};

    use super::*;

    fn batch(sample: Sample, options: LoaderOptions) -> bgmix::Result<Batch<u8>> {
        Loader::new(vec![sample], Sequence::default(), options)?
            .epoch(0)?
            .next()
            .unwrap()
    }

    #[test]
    fn a_loader_without_transforms_scales_by_the_stated_level_or_refuses() {
        let twelve_bit = raw(Depth::U16, 3, 4095.0);
        assert_error(
            batch(twelve_bit.clone(), LoaderOptions::default()),
            &["white_level", "4095"],
        );
        for (channels, darkest) in [(3, 77), (1, 107)] {
            let options = LoaderOptions {
                channels,
                size: Some([70, 50]),
                ..LoaderOptions::default()
            };
            let on_scan = batch(stated(twelve_bit.clone(), 4095.0), options.clone()).unwrap();
            let on_loader = batch(
                twelve_bit.clone(),
                LoaderOptions {
                    white_level: Some(4095.0),
                    ..options
                },
            );
            assert_eq!(on_scan, on_loader.unwrap());
            assert_eq!(on_scan.pixels.iter().max(), Some(&255));
            assert!(on_scan.pixels.iter().min().unwrap().abs_diff(darkest) <= 1);
        }
    }

    #[test]
    fn all_energies_reach_the_batch() {
        for (channels, depth) in [2, 4]
            .into_iter()
            .flat_map(|channels| DEPTHS.map(|depth| (channels, depth)))
        {
            let sample = raw(depth, channels, depth.white());
            assert_error(
                batch(sample.clone(), LoaderOptions::default()),
                &[&format!("{channels} energies")],
            );
            for (layout, size) in [
                (Layout::Nchw, [32, 30]),
                (Layout::Nchw, [70, 50]),
                (Layout::Nhwc, [32, 30]),
            ] {
                let options = LoaderOptions {
                    channels,
                    layout,
                    size: Some(size),
                    ..LoaderOptions::default()
                };
                let batch = batch(sample.clone(), options).unwrap();
                let mut expected = sample.clone();
                batch.items[0]
                    .plan
                    .apply_sample(&mut expected, None)
                    .unwrap();
                let pixels = (size[0] * size[1]) as usize;
                for (at, value) in values(&expected.image).into_iter().enumerate() {
                    let planar = at % channels * pixels + at / channels;
                    let found = batch.pixels[if layout == Layout::Nchw { planar } else { at }];
                    assert!(
                        (f64::from(found) - value * 255.0 / f64::from(depth.white())).abs()
                            <= 0.501
                    );
                }
            }
        }
    }

    #[test]
    fn transparent_pixels_become_air_and_outside_boxes_are_dropped() {
        let image = image::GrayAlphaImage::from_raw(3, 1, vec![0, 0, 0, 102, 7, 255]).unwrap();
        let objects = [[5.0, 0.0, 9.0, 1.0], [1.0, 0.0, 9.0, 1.0]]
            .map(|corners| Object::new(bbox(corners), 0));
        let options = LoaderOptions {
            channels: 1,
            ..LoaderOptions::default()
        };
        let batch = batch(Sample::new(image, objects.into()).unwrap(), options).unwrap();
        assert_eq!(batch.pixels[..], [255, 153, 7]);
        let item = &batch.items[0];
        assert_eq!(
            (item.objects.len(), item.objects[0].bbox),
            (1, bbox([1.0, 0.0, 3.0, 1.0]))
        );
        assert_eq!(
            (item.objects[0].origin.kept(), item.plan.dropped[0].reason),
            (Some(1), DropReason::Cropped)
        );
    }
}
