//! Telling the bag from the empty belt.

use crate::geometry::{Rect, span};
use crate::pixels::View;

/// Cells along each side of the grid on which the image is probed.
const GRID: usize = 24;

/// A probe belongs to the bag when it passes less than this fraction of what air passes.
const DENSE: f32 = 0.93;

/// The rank of air among the probes: bright, yet below any glare or white lettering.
const AIR_RANK: usize = GRID * GRID * 9 / 10;

/// A coarse outline of what lies on the belt.
pub(crate) struct Bag {
    /// The value of air, which is grey on some scanners.
    pub air: f32,
    /// The parts of the image that hold no bag.
    pub belt: Vec<Rect>,
}

impl Bag {
    pub fn find(image: View<'_>) -> Self {
        let [width, height] = image.size();
        let edge = |cell: u32, side: u32| (u64::from(cell) * u64::from(side) / GRID as u64) as u32;
        let centre = |cell: usize, side: u32| edge(2 * cell as u32 + 1, side) / 2;
        // The darkest channel shows pale orange fabric that brightness would miss.
        let probe = |x, y| {
            image
                .rgb(centre(x, width), centre(y, height))
                .map_or(0.0, |[r, g, b]| r.min(g).min(b))
        };
        let probes: [[f32; GRID]; GRID] =
            std::array::from_fn(|y| std::array::from_fn(|x| probe(x, y)));

        let mut sorted = probes;
        let air = *sorted
            .as_flattened_mut()
            .select_nth_unstable_by(AIR_RANK, f32::total_cmp)
            .1;
        let dense = probes.map(|row| {
            row.iter().rev().fold(0u32, |bits, &value| {
                bits << 1 | u32::from(value < DENSE * air)
            })
        });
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
