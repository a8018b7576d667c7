//! Affine warps, mosaics, antialiasing and crops that keep an object.

use bgmix::prelude::*;
use bgmix::{BoxRule, Depth, Mask, Op, PixelFormat, Rect, Scan, Size};
use image::imageops::FilterType;
use proptest::prelude::*;

use crate::common::*;

/// What a naive warp gives for each value, or `None` where the point lies on the scan's very edge.
fn warp_naively(
    scan: &Scan,
    [[a, b, e], [c, d, f]]: [[f64; 3]; 2],
    to: Size,
    fill: &[f32],
) -> Vec<Option<f64>> {
    let input = values(scan);
    let [width, height] = scan.size().map(f64::from);
    let channels = scan.format().channels();
    let mut out = Vec::new();
    for (row, column) in (0..to[1]).flat_map(|y| (0..to[0]).map(move |x| (y, x))) {
        let [u, v] = [f64::from(column) + 0.5 - e, f64::from(row) + 0.5 - f];
        let [x, y] = [d * u - b * v, a * v - c * u].map(|value| value / (a * d - b * c));
        let inset = x.min(width - x).min(y).min(height - y);
        let taps = |at: f64, side: f64| {
            let at = (at - 0.5).clamp(0.0, side - 1.0);
            [(at.floor(), 1.0 - at.fract()), (at.ceil(), at.fract())]
        };
        for channel in 0..channels {
            let terms = taps(y, height).into_iter().flat_map(|(y, down)| {
                taps(x, width).map(|(x, across)| {
                    down * across * input[(y * width + x) as usize * channels + channel]
                })
            });
            let outside = fill.get(channel).copied().unwrap_or(scan.white()).into();
            out.push((inset.abs() > 1e-6).then(|| if inset > 0.0 { terms.sum() } else { outside }));
        }
    }
    out
}

/// A dark bar from one point to another on a grey belt, with the box or the mask around it.
fn knife(size: Size, [[x1, y1], [x2, y2]]: [[f32; 2]; 2], masked: bool) -> Sample {
    let holds = |x: u32, y: u32| {
        let [dx, dy] = [x2 - x1, y2 - y1];
        let [px, py] = [x as f32 - x1, y as f32 - y1];
        let along = ((px * dx + py * dy) / (dx * dx + dy * dy)).clamp(0.0, 1.0);
        (px - along * dx).hypot(py - along * dy) < 4.0
    };
    let image = scan(
        size,
        Depth::U8,
        1,
        |x, y, _| if holds(x, y) { 0.2 } else { 0.8 },
    );
    let mask = dark(&image).unwrap();
    let object = Object::new(mask.bounds().unwrap(), 0);
    Sample {
        image,
        objects: vec![if masked {
            object.with_mask(mask)
        } else {
            object
        }],
    }
}

fn dark(image: &Scan) -> Option<Mask> {
    let bitmap = Vec::from_iter(image.bytes().iter().map(|&value| u8::from(value < 128)));
    bitmap
        .contains(&1)
        .then(|| Mask::from_bitmap(&bitmap, image.size()).unwrap())
}

proptest! {
    #![proptest_config(cases(150))]

    #[test]
    fn a_warp_is_bilinear(size in [1..170u32, 1..30u32], upright: bool, depth in 0..3usize, channels in 1..=4usize, seed: u64) {
        let image = noise(size, DEPTHS[depth], channels, seed);
        let json = if upright { r#"{"type": "affine", "angle": 0}"# } else { r#"{"type": "affine", "shear": [-30, 30]}"# };
        let mut sample = Sample { image: image.clone(), objects: Vec::new() };
        let plan = config(json).apply_sample(&mut sample, &mut rng(seed)).unwrap();
        let Op::Affine { matrix, fill, .. } = &plan.ops[0] else { panic!("{plan:?}") };
        // Places are `f32`, which on noise of full contrast costs a 16-bit value a few levels.
        let tolerance = [1.1, 4.0, 5e-5][depth];
        for (ours, exact) in values(&sample.image).into_iter().zip(warp_naively(&image, *matrix, size, fill)) {
            prop_assert!(exact.is_none_or(|exact| (ours - exact).abs() <= tolerance), "{ours} is not {exact:?}");
        }
    }

    #[test]
    fn antialiasing_agrees_with_the_image_crate(from in [1..150u32, 1..90u32], to in [1..100u32, 1..100u32], depth in 0..3usize, seed: u64) {
        let image = noise(from, DEPTHS[depth], 3, seed);
        let floats = PixelFormat::new(Depth::F32, 3).unwrap();
        let expected = image.converted(floats).into_dynamic().unwrap().resize_exact(to[0], to[1], FilterType::Triangle);
        let ours = paint(&image, vec![Op::ResizeAntialiased { size: to }]).converted(floats);
        let error = worst(&values(&ours), &values(&expected.try_into().unwrap()));
        prop_assert!(error <= [1.25 / 255.0, 5e-5, 5e-5][depth], "{error}");
    }

    #[test]
    fn steps_after_a_warp_give_the_same_in_one_pass(steps in prop::collection::vec(prop::sample::select(&[12, 15, 17, 18, 21, 22, 25, 26, 27][..]), 2..5), depth in 0..3usize, channels in 1..=4usize, seed: u64) {
        let original = noise([83, 61], DEPTHS[depth], channels, seed);
        let mut fused = Sample { image: original.clone(), objects: Vec::new() };
        let pipeline = Sequence::new(steps.into_iter().map(|index| config(EVERY_TRANSFORM[index]))).unwrap();
        let plan = pipeline.apply_sample(&mut fused, &mut rng(seed)).unwrap();
        prop_assert_eq!(fused.image, plan.ops.into_iter().fold(original, |image, op| paint(&image, vec![op])));
    }

    #[test]
    fn a_masked_box_is_tight_also_where_the_edge_cuts_it(ends in [[10.0..40f32, 10.0..90f32], [70.0..110f32, 10.0..90f32]], seed: u64) {
        let mut sample = knife([120, 100], ends, true);
        let affine = config(r#"{"type": "affine", "shear": [-20, 20], "translate": [-0.3, 0.3]}"#);
        affine.apply_sample(&mut sample, &mut rng(seed)).unwrap();
        if let Some(seen) = dark(&sample.image).filter(|seen| seen.area([120, 100]) > 100) {
            let mask = sample.objects[0].mask.as_ref().unwrap();
            let differing = mask.to_bitmap([120, 100]).into_iter().zip(seen.to_bitmap([120, 100])).filter(|(a, b)| a != b);
            prop_assert!(differing.count() < 60);
            assert_near(sample.objects[0].bbox, mask.bounds().unwrap(), 1.5);
        }
    }

    #[test]
    fn a_crop_keeps_an_object(ends in [[5.0..195f32, 5.0..145f32], [5.0..195f32, 5.0..145f32]], masked: bool, seed: u64) {
        let mut sample = knife([200, 150], ends, masked);
        let [_, _, width, height] = sample.objects[0].bbox.xywh();
        let crop = RandomCrop::new(20..=80, 20..=60).unwrap().with_keep_object(true);
        crop.apply_sample(&mut sample, &mut rng(seed)).unwrap();
        prop_assert_eq!(sample.objects.len(), 1);
        prop_assert_eq!(sample.objects[0].visible.fraction() == 1.0, width <= 80.0 && height <= 60.0);
        let [width, height] = sample.image.size();
        prop_assert!((20..=80).contains(&width) && (20..=60).contains(&height));
    }
}

#[test]
fn a_quarter_turn_by_affine_is_exact() {
    let object = Object::new(bbox([3.0, 5.0, 20.0, 11.0]), 0);
    let mut ours = Sample::new(noise([40, 40], Depth::U8, 3, 0), vec![object]).unwrap();
    let mut expected = ours.clone();
    let affine = config(r#"{"type": "affine", "angle": 90, "scale": 1, "translate": 0}"#);
    affine.apply_sample(&mut ours, &mut rng(0)).unwrap();
    QuarterTurn::new(1..=1)
        .unwrap()
        .apply_sample(&mut expected, &mut rng(0))
        .unwrap();
    assert_eq!(ours, expected);
}

#[test]
fn a_knifes_new_box_follows_its_pixels_on_the_scans_own_air() {
    let mean_iou = |rule| {
        let iou = |index: u64| {
            let end = 60.0 + 2.0 * index as f32;
            let mut sample = knife([200, 200], [[60.0, end], [140.0, 200.0 - end]], false);
            let affine = Affine::default().with_boxes(rule);
            affine.apply_sample(&mut sample, &mut rng(index)).unwrap();
            assert_eq!(sample.image.range(), Some([51.0, 204.0]));
            sample.objects[0]
                .bbox
                .iou(dark(&sample.image).unwrap().bounds().unwrap())
        };
        (0..40).map(iou).sum::<f32>() / 40.0
    };
    let [shape, ellipse, corners] =
        [BoxRule::Shape, BoxRule::Ellipse, BoxRule::Corners].map(mean_iou);
    assert!(
        shape > 0.85 && shape > ellipse + 0.1 && ellipse > corners,
        "{shape} {ellipse} {corners}"
    );
}

#[test]
fn a_mosaic_is_four_scans_around_a_point() {
    let scans = [[40, 30], [80, 20], [20, 60], [40, 30]];
    let scans = Vec::from_iter((0..).zip(scans).map(|(class, size)| Sample {
        image: scan(size, Depth::U8, 3, |x, y, c| {
            if (x + y) % 3 == 0 {
                ((x * 7 + y * 13 + c as u32 * 29 + class * 31) % 90) as f32 / 100.0
            } else {
                1.0
            }
        }),
        objects: vec![Object::new(Rect::whole(size).into(), class)],
    }));
    let bank = Bank::new(scans.clone());
    for index in 0..20 {
        let mut sample = scans[0].clone();
        let plan = Mosaic::default()
            .apply_with(&mut sample, &bank, &mut rng(index))
            .unwrap();
        let Op::Mosaic {
            center: [x, y],
            images,
            fill,
            ..
        } = &plan.ops[0]
        else {
            panic!("{plan:?}")
        };
        assert!((20..=60).contains(x) && (15..=45).contains(y));

        let air = image::Rgb([0, 1, 2].map(|channel| fill[channel] as u8));
        let mut expected = image::RgbImage::from_pixel(80, 60, air);
        let sources = [0]
            .into_iter()
            .chain(images.iter().map(|key| key.parse().unwrap()));
        for (corner, source) in sources.enumerate() {
            let size = [[40, 30], [40, 10], [10, 30], [40, 30]][source];
            let tile = paint(&scans[source].image, vec![Op::Resize { size }]).to_rgb8();
            let left = i64::from(*x) - i64::from(size[0]) * i64::from(corner % 2 == 0);
            let top = i64::from(*y) - i64::from(size[1]) * i64::from(corner < 2);
            image::imageops::replace(&mut expected, &tile, left, top);
            let whole =
                BBox::from_xywh(left as f32, top as f32, size[0] as f32, size[1] as f32).unwrap();
            assert_near(
                sample.objects[corner].bbox,
                whole.clipped([80, 60]).unwrap(),
                1e-4,
            );
            assert_eq!(sample.objects[corner].class, source as u32);
        }
        assert!(
            worst(
                &values(&sample.image),
                &values(&expected.try_into().unwrap())
            ) <= 1.0
        );
    }
}

#[test]
fn a_warp_after_a_mosaic_shows_what_two_passes_would() {
    let scans = bags(4, [60, 50]);
    let bank = Bank::new(scans.clone());
    let warp = config(
        r#"{"type": "affine", "angle": 180, "scale": 1, "translate": 0, "width": 70, "height": 60}"#,
    );
    for index in 0..10 {
        let mut fused = scans[0].clone();
        let both = Sequence::new([Mosaic::default().boxed(), warp.clone()]).unwrap();
        let plan = both.apply_with(&mut fused, &bank, &mut rng(index)).unwrap();
        let mut apart = scans[0].clone();
        for op in plan.ops {
            Plan::new(apart.image.size(), vec![op])
                .apply_sample(&mut apart, Some(&bank))
                .unwrap();
        }
        assert_eq!(fused, apart);
    }
}
