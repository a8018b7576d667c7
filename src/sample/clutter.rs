//! Cutting an unlabelled thing out of a bag.

use crate::geometry::bits::{Bits, Run};
use crate::geometry::parts::Parts;
use crate::geometry::{Affine, FreeSpace, Rect, Size, Span, raster, span};
use crate::pixels::{PixelFormat, View};
use crate::random::Draws;

/// Windows that are compared at a glance, and how many of the best are then cut.
const WINDOWS: usize = 12;
const CUTS: usize = 3;

/// Probes along each side of a window, for that glance.
const GLANCE: u32 = 5;

/// A larger window is read in cells of several pixels.
const MOST_CELLS: u32 = 48;

/// The brightest and darkest parts of a window are read on this many cells, and at these ranks.
const SAMPLES: usize = 199;
const CLEAR: f32 = 0.85;
const DENSEST: f32 = 0.03;

/// A window whose densest part passes more than this fraction of its clear part holds nothing.
const FAINT: f32 = 0.85;

/// A cell is the thing's if it is this far from clear to densest.
const THRESHOLD: f32 = 0.4;

/// A thing that fills less than this fraction of its window would hide little.
const LEAST_FILL: f32 = 0.08;

/// A connected thing that is denser than what it lies on.
pub(crate) struct Clutter {
    pub shape: Vec<Span>,
    /// What it lies on: a value for each channel but alpha.
    pub ground: Vec<f32>,
}

impl Clutter {
    /// Looks in free windows of this size, first in those that are darkest in the middle.
    pub fn draw(
        image: View<'_>,
        free: &FreeSpace,
        window: Size,
        draws: &mut Draws<'_>,
    ) -> Option<Self> {
        let windows = (0..WINDOWS).filter_map(|_| free.place(window, draws));
        let mut rated = Vec::from_iter(windows.map(|window| (promise(image, window), window)));
        rated.sort_by(|a, b| b.0.total_cmp(&a.0));
        let area = |piece: &Self| span::area(&piece.shape);
        let enough = (LEAST_FILL * Rect::whole(window).area() as f32) as u64;
        let mut small = Vec::new();
        for piece in rated
            .iter()
            .take(CUTS)
            .filter_map(|&(_, window)| Self::cut(image, window))
        {
            if area(&piece) >= enough {
                return Some(piece);
            }
            small.push(piece);
        }
        small.into_iter().max_by_key(area)
    }

    fn cut(image: View<'_>, window: Rect) -> Option<Self> {
        let cells = Cells::read(image, window);
        let dense = cells.dense()?;
        let thing = whole_thing(&dense)
            .unwrap_or_else(|| Parts::of(&dense.and(&disc(cells.size))).largest());
        // With its soft edge, which fades into the ground.
        let shape = thing.closed(1).with_neighbours();

        let mut ring = Vec::from_iter(
            shape
                .with_neighbours()
                .without(&shape)
                .without(&dense)
                .pixels(),
        );
        ring.sort_by(|&a, &b| cells.levels[a].total_cmp(&cells.levels[b]));
        let [x, y] = cells.pixel(*ring.get(ring.len() / 2)?);
        let format = image.format();
        let value = |channel| {
            format
                .depth()
                .read(image.onwards(x, y), format.stored_index(channel))
        };
        let ground = Vec::from_iter((0..format.colors()).map(value));
        if !ground.iter().all(|value| value.is_normal() && *value > 0.0) {
            return None;
        }
        Some(Self {
            shape: cells.spans(&shape, image.size()),
            ground,
        })
    }
}

/// How much brighter a window's rim is than its middle.
fn promise(image: View<'_>, window: Rect) -> f32 {
    let inner = (GLANCE - 2).pow(2);
    let at = |step: u32, side: u32| {
        (u64::from(step) * u64::from(side - 1) / u64::from(GLANCE - 1)) as u32
    };
    let weighted = |probe: u32| {
        let steps @ [column, row] = [probe % GLANCE, probe / GLANCE];
        let pixel = image.onwards(
            window.x + at(column, window.width),
            window.y + at(row, window.height),
        );
        match steps.iter().any(|&step| step == 0 || step == GLANCE - 1) {
            true => level(image.format(), pixel) / (GLANCE * GLANCE - inner) as f32,
            false => -level(image.format(), pixel) / inner as f32,
        }
    };
    (0..GLANCE * GLANCE).map(weighted).sum()
}

#[inline(always)]
fn level(format: PixelFormat, pixel: &[u8]) -> f32 {
    let [red, green, blue] = format.read_rgb(pixel);
    red + green + blue
}

/// The largest dense part that stays off the window's edge, if it is worth having.
fn whole_thing(dense: &Bits) -> Option<Bits> {
    let size @ [width, height] = dense.size();
    let inside = Bits::from_runs(
        size,
        (1..height - 1).map(|y| Run {
            y,
            xs: 1..width - 1,
        }),
    );
    let cut_off = Parts::of(dense).meeting(&inside.inverse());
    let largest = Parts::of(&dense.without(&cut_off)).largest();
    (largest.area() as f32 >= LEAST_FILL * (width * height) as f32).then_some(largest)
}

/// The ellipse in a window. A thing that runs on past the window ends there, and not at a corner.
fn disc(size @ [width, height]: [usize; 2]) -> Bits {
    let row = |y: usize| {
        let down = (2 * y + 1) as f32 / height as f32 - 1.0;
        let gap = ((1.0 - (1.0 - down * down).sqrt()) * width as f32 / 2.0) as usize;
        Run {
            y,
            xs: gap..width - gap,
        }
    };
    Bits::from_runs(size, (0..height).map(row))
}

/// The brightness of a window, in squares of `step` pixels.
struct Cells {
    window: Rect,
    step: u32,
    size: [usize; 2],
    levels: Vec<f32>,
}

impl Cells {
    fn read(image: View<'_>, window: Rect) -> Self {
        let shorter = window.width.min(window.height);
        let step = shorter.div_ceil(MOST_CELLS);
        let size = window.size().map(|side| (side / step) as usize);
        let mut cells = Self {
            window,
            step,
            size,
            levels: vec![0.0; size[0] * size[1]],
        };
        // Naming the common pixel type lets the compiler drop the per-pixel choice of type.
        match image.format() {
            PixelFormat::RGB8 => cells.fill(image, PixelFormat::RGB8),
            format => cells.fill(image, format),
        }
        cells
    }

    #[inline(always)]
    fn fill(&mut self, image: View<'_>, format: PixelFormat) {
        let [left, top] = self.pixel(0);
        for (row, levels) in (0..).zip(self.levels.chunks_exact_mut(self.size[0])) {
            let pixels = image.onwards(left, top + row * self.step);
            for (value, pixel) in levels
                .iter_mut()
                .zip(pixels.chunks(self.step as usize * format.bytes()))
            {
                *value = level(format, pixel);
            }
        }
    }

    /// The pixel in the middle of a cell.
    fn pixel(&self, cell: usize) -> [u32; 2] {
        let [x, y] = [cell % self.size[0], cell / self.size[0]]
            .map(|at| at as u32 * self.step + self.step / 2);
        [self.window.x + x, self.window.y + y]
    }

    /// The cells that are clearly darker than the window's clear part, without wires and specks.
    fn dense(&self) -> Option<Bits> {
        let cell = |sample: usize| self.levels[sample * self.levels.len() / SAMPLES];
        let mut samples: [f32; SAMPLES] = std::array::from_fn(cell);
        let mut quantile = |rank: f32| {
            *samples
                .select_nth_unstable_by((rank * SAMPLES as f32) as usize, f32::total_cmp)
                .1
        };
        let clear = quantile(CLEAR);
        let densest = quantile(DENSEST);
        let threshold = clear - THRESHOLD * (clear - densest);
        (densest < FAINT * clear)
            .then(|| Bits::select(self.size, &self.levels, |&level| level < threshold).opened(1))
    }

    /// The pixels of some cells.
    fn spans(&self, cells: &Bits, image: Size) -> Vec<Span> {
        let span = |Run { y, xs }| Span {
            y: y as u32,
            left: xs.start as u32,
            right: xs.end as u32,
        };
        let spans = Vec::from_iter(cells.runs().into_iter().map(span));
        let corner = Affine::translate(self.window.x.into(), self.window.y.into());
        raster::mapped(
            &spans,
            Affine::scale(self.step.into(), self.step.into()).then(corner),
            image,
        )
    }
}
