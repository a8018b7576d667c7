use std::sync::atomic::{AtomicUsize, Ordering::SeqCst};
use std::sync::{Arc, LazyLock};

use bgmix::loader::{Batch, Element, Layout, Loader, LoaderOptions};
use bgmix::prelude::*;
use bgmix::{Draws, PixelFormat, Scene};

use crate::common::*;

/// Bags of three sizes and all twelve pixel types.
static BAGS: LazyLock<Vec<Sample>> = LazyLock::new(|| {
    let all = [[90, 70], [60, 100], [120, 50]]
        .into_iter()
        .flat_map(|size| bags(7, size))
        .enumerate();
    all.map(|(index, bag)| Sample {
        image: bag
            .image
            .converted(PixelFormat::new(DEPTHS[index % 3], index % 4 + 1).unwrap()),
        ..bag
    })
    .collect()
});

/// Counts its loads, and fails on one index.
#[derive(Default)]
struct Watched {
    loads: AtomicUsize,
    broken: Option<usize>,
}

impl Source for Watched {
    fn len(&self) -> usize {
        BAGS.len()
    }

    fn load(&self, index: usize) -> bgmix::Result<Sample> {
        self.loads.fetch_add(1, SeqCst);
        if self.broken == Some(index) {
            Err(bgmix::Error::file("bad.png", "truncated"))
        } else {
            BAGS.load(index)
        }
    }
}

fn pipeline() -> Pipeline {
    config(
        r#"{"type": "sequence", "steps": [{"type": "threat_projection", "probability": 0.3}, {"type": "background_mixup"},
            {"type": "horizontal_flip", "probability": 0.5}, {"type": "resize", "short_side": [40, 64], "max_long_side": 90},
            {"type": "pad", "width": 70, "height": 50, "position": "center", "fill": [9, 99, 199], "probability": 0.3}]}"#,
    )
}

fn options() -> LoaderOptions {
    LoaderOptions {
        batch_size: 4,
        size: Some([80, 72]),
        threads: 2,
        ..LoaderOptions::default()
    }
}

fn epoch<T: Element>(options: LoaderOptions, epoch: u64) -> Vec<Batch<T>> {
    let loader = Loader::new(BAGS.clone(), pipeline(), options).unwrap();
    let batches: Vec<_> = loader.epoch(epoch).unwrap().map(Result::unwrap).collect();
    assert_eq!(batches.len(), loader.batch_count());
    batches
}

fn indices<T>(batches: &[Batch<T>]) -> Vec<usize> {
    batches
        .iter()
        .flat_map(|batch| &batch.items)
        .map(|item| item.index)
        .collect()
}

fn check_against_replay<T: Element>(options: LoaderOptions) {
    let bank = Bank::new(BAGS.clone());
    for batch in epoch::<T>(options.clone(), 1) {
        let [width, height] = batch.size.map(|side| side as usize);
        for (item, slot) in batch
            .items
            .iter()
            .zip(batch.pixels.chunks(width * height * options.channels))
        {
            let mut plain = BAGS[item.index].clone();
            item.plan.apply_sample(&mut plain, Some(&bank)).unwrap();
            assert_eq!(
                (plain.image.size(), &plain.objects),
                (batch.size, &item.objects)
            );
            let depth = plain.image.format().depth();
            for (at, value) in values(
                &plain
                    .image
                    .converted(PixelFormat::new(depth, options.channels).unwrap()),
            )
            .into_iter()
            .enumerate()
            {
                let pixel = at / options.channels;
                let channel = at % options.channels;
                let level = value * 255.0 / f64::from(depth.white());
                let found: f32 = slot[if options.layout == Layout::Nchw {
                    channel * width * height + pixel
                } else {
                    at
                }]
                .into();
                let normalised =
                    (level - f64::from(options.mean[channel])) / f64::from(options.std[channel]);
                let (expected, tolerance) = if T::NORMALISED {
                    (normalised, 1e-6)
                } else {
                    (level, 0.501)
                };
                assert!(
                    (f64::from(found) - expected).abs() <= tolerance,
                    "{found} is not {expected} with {options:?}"
                );
            }
        }
    }
}

#[test]
fn the_fused_pass_equals_the_plain_one() {
    for (layout, channels, size) in [
        (Layout::Nchw, 3, Some([80, 72])),
        (Layout::Nhwc, 3, None),
        (Layout::Nchw, 1, None),
        (Layout::Nhwc, 1, Some([33, 47])),
    ] {
        check_against_replay::<f32>(LoaderOptions {
            layout,
            channels,
            size,
            ..options()
        });
        check_against_replay::<u8>(LoaderOptions {
            layout,
            channels,
            size,
            ..options()
        });
    }
    for batch in epoch::<u8>(
        LoaderOptions {
            size: None,
            size_multiple: 32,
            ..options()
        },
        0,
    ) {
        assert_eq!(
            batch.size,
            [0, 1].map(|axis| batch
                .items
                .iter()
                .map(|item| item.size[axis])
                .max()
                .unwrap()
                .next_multiple_of(32))
        );
    }
}

#[test]
fn batches_depend_on_seed_and_epoch_alone() {
    let reference = epoch::<f32>(options(), 3);
    for (threads, prefetch, cache_bytes) in [(1, 1, 0), (5, 3, 100_000), (3, 8, usize::MAX)] {
        let loader = Loader::new(
            BAGS.clone(),
            pipeline(),
            LoaderOptions {
                threads,
                prefetch,
                cache_bytes,
                ..options()
            },
        )
        .unwrap();
        assert_eq!(loader.epoch(0).unwrap().count(), 6);
        assert_eq!(
            Vec::from_iter(loader.epoch(3).unwrap().map(Result::unwrap)),
            reference
        );
    }
    assert_ne!(indices(&epoch::<f32>(options(), 4)), indices(&reference));
    assert_ne!(
        indices(&epoch::<f32>(
            LoaderOptions {
                seed: Seed::new(1),
                ..options()
            },
            3
        )),
        indices(&reference)
    );
}

#[test]
fn resuming_skips_the_work_of_earlier_batches() {
    let source = Arc::new(Watched::default());
    let loader =
        Loader::<u8>::new(Arc::clone(&source), BackgroundMixup::default(), options()).unwrap();
    let resumed: Vec<_> = loader.resume(2, 4).unwrap().map(Result::unwrap).collect();
    assert_eq!(source.loads.load(SeqCst), 5);
    assert!(
        loader
            .epoch(2)
            .unwrap()
            .skip(4)
            .map(Result::unwrap)
            .eq(resumed)
    );
    assert_eq!(loader.resume(2, 6).unwrap().count(), 0);
    assert_error(loader.resume(2, 7), &["7", "6 batches"]);
}

#[test]
fn ranks_share_an_epoch() {
    let whole = epoch::<u8>(options(), 0);
    let alone = |index| {
        whole
            .iter()
            .flat_map(|batch| &batch.items)
            .find(|item| item.index == index)
    };
    for (drop_last, evaluation, batches, total, distinct) in [
        (false, false, 2, 24, 21),
        (true, false, 1, 16, 16),
        (true, true, 2, 21, 21),
    ] {
        let ranks = [0, 1, 2, 3].map(|rank| {
            epoch::<u8>(
                LoaderOptions {
                    rank,
                    world_size: 4,
                    drop_last,
                    evaluation,
                    ..options()
                },
                0,
            )
        });
        assert!(ranks.iter().all(|rank| rank.len() == batches));
        assert!(
            ranks
                .iter()
                .flatten()
                .flat_map(|batch| &batch.items)
                .all(|item| Some(item) == alone(item.index))
        );
        let seen: Vec<usize> = ranks.iter().flat_map(|rank| indices(rank)).collect();
        assert_eq!(
            (
                seen.len(),
                std::collections::HashSet::<&usize>::from_iter(&seen).len()
            ),
            (total, distinct)
        );
    }
}

#[test]
fn a_cache_of_half_the_size_saves_about_half_the_loads() {
    let source = Arc::new(Watched::default());
    let bytes = BAGS
        .iter()
        .map(|bag| bag.image.bytes().len())
        .sum::<usize>();
    let loader = Loader::<u8>::new(
        Arc::clone(&source),
        BackgroundMixup::default(),
        LoaderOptions {
            cache_bytes: bytes / 2,
            ..options()
        },
    )
    .unwrap();
    (0..3).for_each(|epoch| assert_eq!(loader.epoch(epoch).unwrap().count(), 6));
    assert!((21 + 2 * 4..=21 + 2 * 15).contains(&source.loads.load(SeqCst)));
}

#[test]
fn errors_and_panics_name_their_sample() {
    #[derive(Debug)]
    struct PanicsOnTall;

    impl Transform for PanicsOnTall {
        fn draw(&self, scene: &mut Scene<'_>, _: &mut Draws<'_>) -> bgmix::Result<()> {
            assert!(scene.size()[1] < 100, "too tall");
            Ok(())
        }
    }

    let source = Watched {
        broken: Some(2),
        ..Watched::default()
    };
    let mut batches = Loader::<f32>::new(
        source,
        PanicsOnTall,
        LoaderOptions {
            shuffle: false,
            ..options()
        },
    )
    .unwrap()
    .epoch(0)
    .unwrap();
    assert_error(
        batches.next().unwrap(),
        &["sample 2", "bad.png", "truncated"],
    );
    assert_error(batches.next().unwrap(), &["sample 7", "too tall"]);
    assert_eq!(
        Vec::from_iter(batches.map(|batch| batch.is_ok())),
        [false, false, true, true]
    );
}

#[test]
fn prefetch_is_bounded_dropping_stops_the_workers_and_buffers_are_reused() {
    let source = Arc::new(Watched::default());
    let loader = Loader::<f32>::new(
        Arc::clone(&source),
        BackgroundMixup::default(),
        LoaderOptions {
            batch_size: 3,
            ..options()
        },
    )
    .unwrap();
    let mut batches = loader.epoch(0).unwrap();
    batches.next();
    while source.loads.load(SeqCst) < 9 {
        std::thread::yield_now();
    }
    drop(batches);
    assert_eq!(source.loads.load(SeqCst), 9);

    let addresses = (0..100)
        .flat_map(|epoch| loader.epoch(epoch).unwrap())
        .map(|batch| batch.unwrap().pixels.as_ptr());
    assert!(std::collections::HashSet::<*const f32>::from_iter(addresses).len() <= 3);
    drop(loader);
    assert_eq!(Arc::strong_count(&source), 1);
}

#[test]
fn bad_options_are_named() {
    for (options, part) in [
        (
            LoaderOptions {
                batch_size: 0,
                ..options()
            },
            "batch_size",
        ),
        (
            LoaderOptions {
                rank: 2,
                world_size: 2,
                ..options()
            },
            "rank",
        ),
        (
            LoaderOptions {
                std: [1.0, 0.0, 1.0],
                ..options()
            },
            "std",
        ),
        (
            LoaderOptions {
                threads: 1 << 20,
                ..options()
            },
            "threads",
        ),
        (
            LoaderOptions {
                batch_size: 22,
                drop_last: true,
                ..options()
            },
            "no batch",
        ),
        (
            LoaderOptions {
                batch_size: 21,
                size: Some([16_000; 2]),
                ..options()
            },
            "limit",
        ),
    ] {
        assert_error(
            Loader::<f32>::new(BAGS.clone(), pipeline(), options),
            &[part],
        );
    }
}
