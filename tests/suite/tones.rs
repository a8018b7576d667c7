//! Colour jitter and noise.

use bgmix::prelude::*;
use bgmix::{Canvas, Depth, Op};
use proptest::prelude::*;

use crate::common::*;

/// Hue in degrees, saturation and value, by the textbook.
fn to_hsv([red, green, blue]: [f64; 3]) -> [f64; 3] {
    let value = red.max(green).max(blue);
    let chroma = value - red.min(green).min(blue);
    let sextants = match value {
        _ if chroma == 0.0 => return [0.0, 0.0, value],
        _ if value == red => (green - blue) / chroma,
        _ if value == green => (blue - red) / chroma + 2.0,
        _ => (red - green) / chroma + 4.0,
    };
    [(60.0 * sextants).rem_euclid(360.0), chroma / value, value]
}

fn from_hsv([hue, saturation, value]: [f64; 3]) -> [f64; 3] {
    [5.0, 3.0, 1.0].map(|offset: f64| {
        let k = (offset + hue / 60.0).rem_euclid(6.0);
        value - value * saturation * k.min(4.0 - k).clamp(0.0, 1.0)
    })
}

proptest! {
    #![proptest_config(cases(100))]

    #[test]
    fn hue_saturation_and_value_are_the_textbooks(hue in -360.0..360f32, saturation in 0.0..2f32, brightness in 0.5..1.5f32, depth in 0..3usize, alpha: bool, seed: u64) {
        let channels = 3 + usize::from(alpha);
        let image = noise([77, 3], DEPTHS[depth], channels, seed);
        let white = f64::from(image.white());
        let ours = paint(&image, vec![Op::ColorJitter { hue, saturation, brightness, contrast: 1.0, gamma: 1.0, air: None }]);
        let mut exact = values(&image);
        for pixel in exact.chunks_mut(channels) {
            let [h, s, v] = to_hsv([pixel[0], pixel[1], pixel[2]]);
            let changed = [h + f64::from(hue), (s * f64::from(saturation)).min(1.0), (v * f64::from(brightness)).min(white)];
            pixel[..3].copy_from_slice(&from_hsv(changed));
        }
        let error = worst(&values(&ours), &exact);
        prop_assert!(error <= [0.501, 0.6, 1e-5][depth], "{error}");
    }

    #[test]
    fn the_curve_follows_its_formula(brightness in 0.5..1.5f32, contrast in 0.5..1.5f32, gamma in 0.8..2f32, keep_air: bool, depth in 0..3usize, channels in 1..=2usize, seed: u64) {
        let image = noise([150, 3], DEPTHS[depth], channels, seed);
        let air = keep_air.then_some(0.8 * image.white());
        let ours = paint(&image, vec![Op::ColorJitter { hue: 0.0, saturation: 1.0, brightness, contrast, gamma, air: air.map(|air| vec![air; channels]) }]);
        let [b, c, g, top] = [brightness, contrast, gamma, air.unwrap_or(image.white())].map(f64::from);
        let pivot = if keep_air { 1.0 } else { 0.5 };
        let curve = |value: f64| {
            let t = (pivot + c * ((value / top).powf(g) - pivot)).clamp(0.0, 1.0);
            match keep_air {
                true if value >= top => value,
                true => top * b * t / (1.0 + (b - 1.0) * t),
                false => top * (b * t).min(1.0),
            }
        };
        let exact = Vec::from_iter(values(&image).into_iter().map(curve));
        let error = worst(&values(&ours), &exact) / f64::from(image.white());
        prop_assert!(error <= [0.501 / 255.0, 4e-4, 4e-4][depth], "{error}");
    }
}

#[test]
fn by_default_a_grey_belt_stays_and_materials_keep_their_colour() {
    let materials: [[u8; 3]; 4] = [[235, 140, 40], [80, 175, 70], [40, 95, 205], [10, 20, 70]];
    let colour = |x: u32| materials.get(x as usize / 5).copied().unwrap_or([238; 3]);
    let original = image::RgbImage::from_fn(80, 20, |x, _| colour(x).into());
    for index in 0..300 {
        let mut image = original.clone();
        let both =
            Sequence::new([ColorJitter::default().boxed(), Noise::default().boxed()]).unwrap();
        both.apply(&mut image, &[], &mut rng(index)).unwrap();
        assert!(
            image
                .enumerate_pixels()
                .all(|(x, _, pixel)| x < 20 || pixel.0 == [238; 3])
        );
        for x in 0..20 {
            let [before, after] =
                [&original, &image].map(|image| to_hsv(image[(x, 9)].0.map(f64::from))[0]);
            assert!(
                (before - after).abs() < 20.0,
                "{:?} became {:?}",
                colour(x),
                image[(x, 9)]
            );
        }
    }
}

#[test]
fn blue_first_gives_the_same_colours() {
    let bag = &bags(1, [200, 160])[0];
    let swapped =
        |bytes: &[u8]| Vec::from_iter(bytes.chunks(3).flat_map(|rgb| [rgb[2], rgb[1], rgb[0]]));
    for json in [25, 26, 27, 29, 30, 31].map(|index| EVERY_TRANSFORM[index]) {
        let mut rgb = bag.image.clone();
        config(json)
            .apply(&mut rgb, &bag.boxes(), &mut rng(1))
            .unwrap();
        let mut bgr = swapped(bag.image.bytes());
        let mut canvas = Canvas::new(&mut bgr, [200, 160], 3).unwrap().bgr();
        config(json)
            .apply(&mut canvas, &bag.boxes(), &mut rng(1))
            .unwrap();
        assert!(rgb != bag.image && swapped(&bgr) == rgb.bytes(), "{json}");
    }
}

#[test]
fn noise_is_white_and_grows_with_the_loss() {
    const SIDE: usize = 200;
    for (depth, level) in [(Depth::U8, 0.4), (Depth::U16, 0.3), (Depth::F32, 0.7)] {
        let image = scan([SIDE as u32; 2], depth, 2, |_, _, _| level);
        let air = 0.9 * image.white();
        let noisy = paint(
            &image,
            vec![Op::Noise {
                strength: 0.1,
                air: vec![air; 2],
                seed: 7,
            }],
        );
        let deviation = f64::from(0.1 * (air - level * image.white()));
        let errors = Vec::from_iter(
            values(&noisy)
                .iter()
                .zip(values(&image))
                .map(|(a, b)| (a - b) / deviation),
        );
        let covariance = |lag: usize| {
            errors
                .iter()
                .zip(&errors[lag..])
                .map(|(a, b)| a * b)
                .sum::<f64>()
                / errors.len() as f64
        };
        assert!((errors.iter().sum::<f64>() / errors.len() as f64).abs() < 0.02);
        assert!((covariance(0) - 1.0).abs() < 0.03);
        // The other energy, the next pixel and the next row.
        assert!(
            [1, 2, 2 * SIDE]
                .iter()
                .all(|&lag| covariance(lag).abs() < 0.02)
        );
    }
}
