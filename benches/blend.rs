//! The blend kernels beside a copy of the same rows, and whole `apply` calls.

mod common;

use std::hint::black_box;

use bgmix::prelude::*;
use bgmix::{Blend, Canvas, Channel, Op, Rect, SimdLevel, Size};
use common::{DRAWS, SEED, SIZES};
use criterion::{Criterion, criterion_group, criterion_main};

/// One patch of each kind, from the top left of an image to its bottom right.
fn patch<T: Channel>(
    criterion: &mut Criterion,
    name: &str,
    value: T,
    channels: usize,
    patch: Size,
    size: Size,
) {
    let mut values = vec![value; size[0] as usize * size[1] as usize * channels];
    let from = Rect::new(3, 1, patch[0], patch[1]);
    let to = Rect::new(
        size[0] - patch[0] - 7,
        size[1] - patch[1],
        patch[0],
        patch[1],
    );
    let mut group = common::group(
        criterion,
        &format!("patch {name} {}x{}", patch[0], patch[1]),
        1,
    );
    group.bench_function("copy", |bencher| {
        let start = |rect: Rect, row: u32| ((rect.y + row) * size[0] + rect.x) as usize * channels;
        let len = patch[0] as usize * channels;
        bencher.iter(|| {
            (0..patch[1]).rev().for_each(|row| {
                black_box(&mut values)
                    .copy_within(start(from, row)..start(from, row) + len, start(to, row))
            })
        });
    });
    // `transmit` gets white patches, as darkening again and again would end in slow subnormal
    // floats.
    for (kind, blend) in [("alpha", Blend::Alpha), ("transmit", Blend::Transmit)] {
        let spm = Op::SelfPatch {
            from,
            to,
            alpha: 0.2,
            blend,
            shrunk_from: None,
            image: None,
        };
        let cpm = Op::ColorPatch {
            to,
            color: if blend == Blend::Alpha {
                [230, 140, 12]
            } else {
                [255; 3]
            },
            alpha: 0.8,
            blend,
        };
        for (transform, op) in [("SPM", spm), ("CPM", cpm)] {
            values.fill(value);
            let plan = Plan::new(size, vec![op]);
            let mut canvas = Canvas::new(&mut values, size, channels).expect("a whole image");
            group.bench_function(format!("{transform} {kind}"), |bencher| {
                bencher.iter(|| plan.apply(&mut canvas).expect("a plan that fits"))
            });
        }
    }
}

fn patches(criterion: &mut Criterion) {
    let [small, medium, large] = SIZES;
    for (side, size) in [
        ([32; 2], small),
        ([128; 2], small),
        ([274; 2], small),
        ([860, 670], medium),
        ([2800, 2100], large),
    ] {
        patch(criterion, "RGB u8", u8::MAX, 3, side, size);
    }
    for side in [[128; 2], [274; 2]] {
        patch(criterion, "grey u8", u8::MAX, 1, side, small);
        patch(criterion, "RGBA u8", u8::MAX, 4, side, small);
        patch(criterion, "grey u16", u16::MAX, 1, side, small);
        patch(criterion, "RGB u16", u16::MAX, 3, side, small);
        patch(criterion, "RGB f32", 1.0, 3, side, small);
    }
    for level in &SimdLevel::available()[1..] {
        level.force(|| {
            patch(
                criterion,
                &format!("RGB u8 on {}", level.name()),
                u8::MAX,
                3,
                [274; 2],
                small,
            )
        });
    }
}

fn apply(criterion: &mut Criterion) {
    let generated = SIZES.map(|size| {
        (
            format!("generated {}x{}", size[0], size[1]),
            common::bags(size).load(0),
        )
    });
    let real = common::data().into_iter().flat_map(|data| {
        ["pidray-yolo", "opixray-yolo", "sixray-voc"].map(|name| {
            (
                name.to_owned(),
                bgmix::dataset::Dataset::open(data.join(name))
                    .and_then(|dataset| dataset.splits()[0].load(0)),
            )
        })
    });
    let transforms = [
        ("SPM", SelfPatchMixup::default().boxed()),
        ("CPM", ColorPatchMixup::default().boxed()),
        ("BGM", BackgroundMixup::default().ungated().boxed()),
    ];
    for (name, sample) in generated.into_iter().chain(real) {
        let sample = sample.expect("a readable scan");
        let mut image = sample.image.to_rgb8();
        let boxes = sample.boxes();
        let mut group = common::group(criterion, &format!("apply {name}"), DRAWS);
        for (name, transform) in &transforms {
            group.bench_function(*name, |bencher| {
                bencher.iter(|| {
                    (0..DRAWS).for_each(|index| {
                        drop(black_box(
                            transform
                                .apply(&mut image, &boxes, &mut SEED.rng(0, index))
                                .expect("a valid call"),
                        ))
                    })
                });
            });
        }
    }
}

criterion_group!(name = benches; config = common::criterion(); targets = patches, apply);
criterion_main!(benches);
