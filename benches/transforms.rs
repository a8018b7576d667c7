//! Every transform with its labels, and the loader's stages.

mod common;

use std::collections::BTreeMap;
use std::hint::black_box;

use bgmix::dataset::Dataset;
use bgmix::loader::{Element, Loader, LoaderOptions};
use bgmix::{Needs, prelude::*};
use common::{DRAWS, SEED, SIZES};
use criterion::{Criterion, criterion_group, criterion_main};

fn transforms(criterion: &mut Criterion) {
    let cases: BTreeMap<String, Pipeline> =
        serde_json::from_str(include_str!("common/cases.json")).expect("valid configs");
    for size in SIZES {
        let bags: Vec<Sample> = (0..3)
            .map(|index| common::bags(size).load(index).expect("a generated bag"))
            .collect();
        let mut original = bags[0].clone();
        original
            .objects
            .iter_mut()
            .for_each(|object| object.mask = None);
        let bank = Bank::new(bags);
        let mut own = original.image.clone();
        let mut group = common::group(
            criterion,
            &format!("transform {}x{}", size[0], size[1]),
            DRAWS,
        );

        let mut copy = original.image.bytes().to_vec();
        group.bench_function("copy", |bencher| {
            bencher.iter(|| {
                (0..DRAWS)
                    .for_each(|_| black_box(&mut copy).copy_from_slice(original.image.bytes()))
            })
        });
        for (name, pipeline) in &cases {
            // What keeps the size works on pixels that it owns, as it does after decoding. They
            // darken from call to call, which is why projection is allowed any place.
            let in_place = pipeline.needs() != Needs::Sample
                || name == "random erasing"
                || name.ends_with("flip");
            let mut call = |index| {
                let mut sample = original.clone();
                if in_place {
                    std::mem::swap(&mut sample.image, &mut own);
                }
                black_box(
                    pipeline
                        .apply_with(&mut sample, &bank, &mut SEED.rng(0, index))
                        .expect("a valid call"),
                );
                if in_place {
                    own = sample.image;
                }
            };
            group.bench_function(name, |bencher| {
                bencher.iter(|| (0..DRAWS).for_each(&mut call))
            });
            own = original.image.clone();
        }
    }
}

/// Each stage on its own, and the whole path fused, on one thread.
fn stages(criterion: &mut Criterion) {
    const IMAGES: usize = 128;

    fn epoch<T: Element>(samples: &[Sample], pipeline: Pipeline) -> impl Fn() + use<T> {
        let options = LoaderOptions {
            size: Some([512; 2]),
            threads: 1,
            ..LoaderOptions::default()
        };
        let loader = Loader::<T>::new(samples.to_vec(), pipeline, options).expect("valid options");
        move || {
            loader
                .epoch(0)
                .expect("threads")
                .for_each(|batch| drop(batch.expect("a batch")))
        }
    }

    let Some(data) = common::data() else { return };
    for name in [
        "pidray-yolo-seg",
        "sixray-voc",
        "opixray-yolo",
        "battery-txt",
    ] {
        let split = Dataset::open(data.join(name))
            .expect("a readable dataset")
            .splits()[0]
            .clone();
        let load = |index: usize| split.load(index % split.len()).expect("a readable scan");
        let samples: Vec<Sample> = (0..IMAGES).map(load).collect();
        let each = |pipeline: &Pipeline| -> Vec<Sample> {
            let transformed = samples.iter().cloned().zip(0..).map(|(mut sample, index)| {
                pipeline
                    .apply_sample(&mut sample, &mut SEED.rng(0, index))
                    .map(|_| sample)
            });
            transformed.collect::<Result<_, _>>().expect("a valid call")
        };
        let steps = |json| {
            Pipeline::from_json(&format!(r#"{{"type": "sequence", "steps": [{json}]}}"#))
                .expect("a valid config")
        };
        let mixup = r#"{"type": "background_mixup"}"#;
        let geometry = r#"{"type": "horizontal_flip", "probability": 0.5}, {"type": "resize", "width": 512, "height": 512, "keep_aspect": true}"#;

        let mut group = common::group(criterion, &format!("stage {name}"), IMAGES as u64);
        group.bench_function("decode", |bencher| {
            bencher.iter(|| (0..IMAGES).for_each(|index| drop(load(index))))
        });
        for (stage, pipeline) in [
            ("mixup", steps(mixup.to_owned())),
            ("flip and resize", steps(geometry.to_owned())),
        ] {
            let call = |(sample, index): (&Sample, u64)| {
                drop(
                    pipeline
                        .apply_sample(&mut sample.clone(), &mut SEED.rng(0, index))
                        .expect("a valid call"),
                )
            };
            group.bench_function(stage, |bencher| {
                bencher.iter(|| samples.iter().zip(0..).for_each(call))
            });
        }
        let normalise = epoch::<f32>(&each(&steps(geometry.to_owned())), steps(String::new()));
        let all = steps(format!("{mixup}, {geometry}"));
        let fused = epoch::<f32>(&samples, all.clone());
        let fused_u8 = epoch::<u8>(&samples, all);
        group.bench_function("pad and normalise", |bencher| bencher.iter(&normalise));
        group.bench_function("fused f32", |bencher| bencher.iter(&fused));
        group.bench_function("fused u8", |bencher| bencher.iter(&fused_u8));
    }
}

criterion_group!(name = benches; config = common::criterion(); targets = transforms, stages);
criterion_main!(benches);
