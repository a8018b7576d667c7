//! Telling the bag from the empty belt.

use super::palette::is_tinted;
use crate::geometry::{BBox, Rect, span};
use crate::pixels::{PixelFormat, View};

/// Cells along each side of the grid on which the image is probed.
const GRID: usize = 24;

/// A probe belongs to the bag when it passes less than this fraction of what air passes.
pub(super) const DENSE: f32 = 0.93;

/// The rank of air among the probes: bright, yet below any glare or white lettering.
const AIR_RANK: usize = GRID * GRID * 9 / 10;

/// Probes within this fraction of each other show the same surface, noise aside.
const ALIKE: f32 = 0.04;

/// The belts of one scanner differ by up to this fraction from scan to scan.
const SAME_BELT: f32 = 0.02;

/// A belt's channels differ by less than this fraction. SIXray has pink ones that reach 0.1.
const MOST_BELT_TINT: f32 = 0.15;

/// The colour of the belt is read on up to this many probes.
const BELT_PROBES: usize = 32;

/// A belt inside padding makes up at least this fraction of the unpadded part's rim.
const BELT_RIM: f32 = 0.6;

/// At least this fraction of that part must be something unlabelled that lies on the belt.
/// Otherwise it is a plain bag, and the padding is the belt.
const LEAST_LOAD: f32 = 0.08;

/// A coarse outline of what lies on the belt.
pub(crate) struct Bag {
    /// The value of air, which is grey on some scanners.
    pub air: f32,
    /// The parts of the image that hold no bag.
    pub belt: Vec<Rect>,
}

/// The darkest channel in the middle of each cell. It shows pale fabric that brightness would miss.
struct Probes<'a> {
    image: View<'a>,
    values: [[f32; GRID]; GRID],
}

impl<'a> Probes<'a> {
    fn of(image: View<'a>) -> Self {
        let mut values = [[0.0; GRID]; GRID];
        if !image.size().contains(&0) {
            // Naming the common pixel type lets the compiler drop the per-pixel choice of type.
            match image.format() {
                PixelFormat::RGB8 => Self::read(image, PixelFormat::RGB8, &mut values),
                format => Self::read(image, format, &mut values),
            }
        }
        Self { image, values }
    }

    #[inline(always)]
    fn read(image: View<'_>, format: PixelFormat, values: &mut [[f32; GRID]; GRID]) {
        let [width, height] = image.size();
        let starts: [usize; GRID] =
            std::array::from_fn(|x| centre(x, width) as usize * format.bytes());
        for (y, values) in values.iter_mut().enumerate() {
            let row = image.row(centre(y, height));
            for (value, &start) in values.iter_mut().zip(&starts) {
                let [red, green, blue] = format.read_rgb(&row[start..]);
                *value = red.min(green).min(blue);
            }
        }
    }

    /// The value of air, and the cells that are not padding.
    fn air(&self, labelled: &[BBox]) -> (f32, Rect) {
        let corners = [self.values[GRID - 1][GRID - 1], self.values[0][0]];
        let paddings = corners.chunk_by(f32::eq).map(|same| same[0]);
        paddings
            .filter_map(|padding| self.belt_within(padding, labelled))
            .next()
            .unwrap_or_else(|| {
                let mut sorted = self.values;
                let air = *sorted
                    .as_flattened_mut()
                    .select_nth_unstable_by(AIR_RANK, f32::total_cmp)
                    .1;
                (air, Rect::whole([GRID as u32; 2]))
            })
    }

    /// If a loaded grey belt lies inside padding of this value: its value, and its cells.
    fn belt_within(&self, padding: f32, labelled: &[BBox]) -> Option<(f32, Rect)> {
        let differing = self.rows(|value| !alike(value, padding));
        let columns = differing.iter().fold(0, |all, row| all | row);
        let top = differing.iter().position(|&row| row != 0)? as u32;
        let bottom = differing.iter().rposition(|&row| row != 0)? as u32 + 1;
        let inner = Rect::between(
            columns.trailing_zeros(),
            top,
            u32::BITS - columns.leading_zeros(),
            bottom,
        )?;
        // A bag does not fill its bounds, whereas an image fills the room inside its padding.
        let filled: u32 = differing.iter().map(|row| row.count_ones()).sum();
        if inner.size() == [GRID as u32; 2]
            || (filled as f32) < (1.0 - LEAST_LOAD) * inner.area() as f32
        {
            return None;
        }

        let rows = Vec::from_iter(span::of_rect(inner));
        let value = |[x, y]: [u32; 2]| self.values[y as usize][x as usize];
        let is_rim = |&[x, y]: &[u32; 2]| {
            x == inner.x || y == inner.y || x + 1 == inner.right() || y + 1 == inner.bottom()
        };
        let mut rim = Vec::from_iter(span::pixels(&rows).filter(is_rim));
        let middle = rim.len() / 2;
        let typical = *rim
            .select_nth_unstable_by(middle, |&a, &b| value(a).total_cmp(&value(b)))
            .1;
        let belt = value(typical);
        let on_belt = rim.iter().filter(|&&cell| alike(value(cell), belt)).count();
        let is_grey = self.pixel(typical).is_some_and(|rgb| !is_tinted(rgb, belt));

        let is_load = |&cell: &[u32; 2]| {
            let [x, y] = self.place(cell);
            let place = Rect::new(x, y, 1, 1);
            value(cell) < DENSE * belt
                && !labelled
                    .iter()
                    .any(|bbox| bbox.touches(place, self.image.size()))
        };
        let is_loaded = || {
            span::pixels(&rows).filter(is_load).count() as f32 >= LEAST_LOAD * inner.area() as f32
        };
        let is_belt = is_grey && on_belt as f32 >= BELT_RIM * rim.len() as f32 && is_loaded();
        is_belt.then_some((belt, inner))
    }

    /// For each row, a bit for each cell whose value passes the test.
    fn rows(&self, test: impl Fn(f32) -> bool) -> [u32; GRID] {
        let mut rows = [0; GRID];
        for (bits, values) in rows.iter_mut().zip(&self.values) {
            for (x, &value) in values.iter().enumerate() {
                *bits |= u32::from(test(value)) << x;
            }
        }
        rows
    }

    fn place(&self, cell: [u32; 2]) -> [u32; 2] {
        [0, 1].map(|axis| centre(cell[axis] as usize, self.image.size()[axis]))
    }

    fn pixel(&self, cell: [u32; 2]) -> Option<[f32; 3]> {
        let [x, y] = self.place(cell);
        self.image.rgb(x, y)
    }
}

/// Where a cell starts, along a side of this length.
fn edge(cell: u32, side: u32) -> u32 {
    (u64::from(cell) * u64::from(side) / GRID as u64) as u32
}

pub(super) fn centre(cell: usize, side: u32) -> u32 {
    edge(2 * cell as u32 + 1, side) / 2
}

fn alike(a: f32, b: f32) -> bool {
    (a - b).abs() <= ALIKE * b
}

impl Bag {
    /// The value of air alone.
    pub fn air_of(image: View<'_>) -> f32 {
        Probes::of(image).air(&[]).0
    }

    /// Whether two values of air differ by noise alone.
    pub fn is_same_belt(air: f32, other: f32) -> bool {
        (air - other).abs() <= SAME_BELT * other
    }

    /// The value of air in each channel but alpha: positive, and in the middle of the belt's noise.
    pub fn air_by_channel(image: View<'_>, labelled: &[BBox]) -> Vec<f32> {
        let probes = Probes::of(image);
        Self::colour_at(&probes, probes.air(labelled).0)
    }

    /// The same without boxes, unless the image seems padded.
    pub fn air_unless_padded(image: View<'_>) -> Option<Vec<f32>> {
        let probes = Probes::of(image);
        let (air, unpadded) = probes.air(&[]);
        (unpadded.size() == [GRID as u32; 2]).then(|| Self::colour_at(&probes, air))
    }

    /// The median colour of the probes that are alike to `air`.
    fn colour_at(probes: &Probes<'_>, air: f32) -> Vec<f32> {
        let image = probes.image;
        let format = image.format();
        let mut cells = Vec::with_capacity(GRID * GRID);
        let values = probes.values.as_flattened().iter();
        cells.extend(
            (0..)
                .zip(values)
                .filter(|&(_, &value)| alike(value, air))
                .map(|(cell, _)| cell),
        );
        let some = cells.iter().step_by(cells.len() / BELT_PROBES + 1);
        let belt = Vec::from_iter(
            some.map(|cell: &u32| probes.place([cell % GRID as u32, cell / GRID as u32])),
        );
        if belt.is_empty() || !air.is_normal() || air < 0.0 {
            return vec![format.depth().white(); format.colors()];
        }
        let median = |channel: usize| {
            let read = |&[x, y]: &[u32; 2]| {
                format
                    .depth()
                    .read(image.onwards(x, y), format.stored_index(channel))
            };
            let mut values = Vec::from_iter(belt.iter().map(read));
            let median = *values
                .select_nth_unstable_by(belt.len() / 2, f32::total_cmp)
                .1;
            if median > 0.0 && median.is_finite() {
                median
            } else {
                air
            }
        };
        let mut values = Vec::from_iter((0..format.colors()).map(median));

        // A scan that shows no belt has only the bag's palest colour, whose brightest channel is
        // the nearest to air.
        if let [red, green, blue] = values[..] {
            let brightest = red.max(green).max(blue);
            if red.min(green).min(blue) < (1.0 - MOST_BELT_TINT) * brightest {
                values.fill(brightest);
            }
        }
        values
    }

    /// `labelled` are the boxes of the image's objects. A `known` air holds against a brighter one.
    pub fn find(image: View<'_>, labelled: &[BBox], known: Option<f32>) -> Self {
        let [width, height] = image.size();
        let probes = Probes::of(image);
        let (found, unpadded) = probes.air(labelled);
        let air = known
            .filter(|&known| !alike(known, found))
            .map_or(found, |known| known.min(found));
        let mut dense = probes.rows(|value| value < DENSE * air);
        let columns = (1 << unpadded.right()) - (1 << unpadded.x);
        for (y, row) in (0..).zip(&mut dense) {
            *row &= if (unpadded.y..unpadded.bottom()).contains(&y) {
                columns
            } else {
                0
            };
        }
        let inside = enclosed(dense);

        // Equal rows share their rectangles, since each one slows the search for free space.
        let mut belt = Vec::with_capacity(2 * GRID);
        let mut top = 0;
        for rows in inside.chunk_by(u32::eq) {
            let bottom = top + rows.len() as u32;
            let runs = span::select(Rect::new(0, 0, GRID as u32, 1), |x, _| {
                rows[0] >> x & 1 == 0
            });
            belt.extend(runs.iter().filter_map(|run| {
                Rect::between(
                    edge(run.left, width),
                    edge(top, height),
                    edge(run.right, width),
                    edge(bottom, height),
                )
            }));
            top = bottom;
        }
        Self { air, belt }
    }
}

/// The cells, one bit each, with dense cells on all four sides: a bag's hollows are bag too.
fn enclosed(dense: [u32; GRID]) -> [u32; GRID] {
    let union = |rows: &[u32]| rows.iter().fold(0, |all, row| all | row);
    std::array::from_fn(|y| match dense[y] {
        0 => 0,
        row => {
            (u32::MAX >> row.leading_zeros())
                & (u32::MAX << row.trailing_zeros())
                & union(&dense[..=y])
                & union(&dense[y..])
        }
    })
}
