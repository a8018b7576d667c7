//! Plain figures on a flat ground, where the right answer is known.

use super::{Rejection, Window, cut, margin};

const TINT: [f32; 3] = [0.9, 0.7, 0.5];
const IMAGE: [i64; 2] = [100, 80];
const LOOSE: [u32; 4] = [28, 20, 44, 42];

type Figure = fn(i64, i64) -> bool;

fn disc(x: i64, y: i64) -> bool {
    (x - 50).pow(2) + (y - 40).pow(2) <= 225
}

fn rectangle(x: i64, y: i64) -> bool {
    (34..66).contains(&x) && (32..48).contains(&y)
}

fn ell(x: i64, y: i64) -> bool {
    let in_square = (35..65).contains(&x) && (25..55).contains(&y);
    in_square && (x < 43 || y >= 47)
}

/// The image's coordinates of each pixel in the window around a box.
fn places([x, y, width, height]: [u32; 4]) -> impl Iterator<Item = (i64, i64)> {
    let margin = i64::from(margin([width, height]));
    let range =
        move |start: u32, side: u32| i64::from(start) - margin..i64::from(start + side) + margin;
    range(y, height).flat_map(move |row| range(x, width).map(move |column| (column, row)))
}

fn window(label: [u32; 4], colour: impl Fn(i64, i64) -> [f32; 3]) -> Window {
    let [_, _, width, height] = label;
    let margin = margin([width, height]);
    let seen = |x, y| (0..IMAGE[0]).contains(&x) && (0..IMAGE[1]).contains(&y);
    let pixels = places(label).map(|(x, y)| seen(x, y).then(|| colour(x, y)));
    Window {
        size: [width, height].map(|side| side + 2 * margin),
        pixels: pixels.collect(),
        label: [margin, margin, width, height],
    }
}

fn dark_on(ground: [f32; 3], label: [u32; 4], figure: impl Fn(i64, i64) -> bool) -> Window {
    let passed = |x, y| if figure(x, y) { 0.4 } else { 1.0 };
    window(label, |x, y| ground.map(|level| level * passed(x, y)))
}

fn drawn(label: [u32; 4], figure: Figure) -> Vec<bool> {
    places(label).map(|(x, y)| figure(x, y)).collect()
}

#[test]
fn plain_figures_are_cut_exactly_at_any_depth() {
    let figures: [(Figure, _); 3] = [
        (disc, [35, 25, 31, 31]),
        (rectangle, [34, 32, 32, 16]),
        (ell, [35, 25, 30, 30]),
    ];
    for (figure, tight) in figures {
        for label in [tight, LOOSE] {
            for ground in [TINT, TINT.map(|level| level * 65535.0), [200.0; 3]] {
                let cut = cut(&dark_on(ground, label, figure)).unwrap();
                assert!(cut == drawn(label, figure), "{tight:?} in {label:?}");
            }
        }
    }
}

#[test]
fn an_organic_item_is_found_in_blue() {
    let orange = |x, y| {
        if disc(x, y) {
            [0.95, 0.6, 0.2]
        } else {
            [1.0; 3]
        }
    };
    assert!(cut(&window(LOOSE, orange)).unwrap() == drawn(LOOSE, disc));
}

#[test]
fn a_disc_under_a_bar_runs_into_clutter() {
    for label in [LOOSE, [35, 25, 31, 31]] {
        let barred = dark_on(TINT, label, |x, y| disc(x, y) || (30..50).contains(&y));
        assert_eq!(cut(&barred).err(), Some(Rejection::RunsIntoClutter));
    }
}

#[test]
fn a_disc_is_lifted_off_a_faint_bar() {
    let passed = |x, y| match (disc(x, y), (30..50).contains(&y)) {
        (true, _) => 0.4,
        (false, true) => 0.85,
        (false, false) => 1.0,
    };
    let barred = window(LOOSE, |x, y| TINT.map(|level| level * passed(x, y)));
    let shape = cut(&barred).unwrap();
    let pairs = shape.into_iter().zip(drawn(LOOSE, disc));
    let wrong = pairs.filter(|(found, drawn)| found != drawn).count();
    // One column of the bar on either side.
    assert!(wrong <= 40, "{wrong} pixels are wrong");
}

#[test]
fn rejections_name_their_reason() {
    let blank = dark_on(TINT, LOOSE, |_, _| false);
    assert_eq!(cut(&blank).err(), Some(Rejection::TooFaint));
    let halved = dark_on(TINT, [0, 25, 16, 31], |x, y| disc(x + 50, y));
    assert_eq!(cut(&halved).err(), Some(Rejection::Clipped));
    let lost = dark_on(TINT, [30, 20, 68, 58], |x, y| {
        rectangle(x, y) && x < 60 && y < 44
    });
    assert_eq!(cut(&lost).err(), Some(Rejection::DoesNotFillBox));
    let crumb = dark_on(TINT, [29, 27, 16, 16], |x, y| {
        rectangle(x, y) && x < 40 && y < 38
    });
    assert_eq!(cut(&crumb).err(), Some(Rejection::TooSmall));
}

#[test]
fn odd_windows_give_a_shape_of_their_size_or_a_reason() {
    let values = [0.0, -1.0, 0.3, 1.0, f32::NAN, f32::INFINITY, f32::MAX];
    for size in [[1, 1], [1, 40], [40, 1], [63, 9], [64, 9], [65, 30]] {
        for label in [[0; 4], [0, 0, size[0], size[1]], [3, 3, 20, 20]] {
            for run in [1, 7, 150, 10_000] {
                let value = |at: u32| values[(at / run) as usize % values.len()];
                let pixel = |at| (at % 97 != 1).then(|| [value(at), 0.5, value(at + 1)]);
                let pixels = (0..size[0] * size[1]).map(pixel).collect();
                let window = Window {
                    size,
                    pixels,
                    label,
                };
                assert!(
                    cut(&window)
                        .iter()
                        .all(|shape| shape.len() == window.pixels.len())
                );
            }
        }
    }
}
