//! Scans under affine maps, on a plain ground: a warped image, a mosaic, or a warped mosaic.
//!
//! A collage is painted row by row, straight from its scans, so nothing out of view costs time.

use std::ops::Range;

use super::bilinear::sample_row;
use super::gain::Gain;
use super::gather::Tap;
use super::resample::Resampler;

use super::rows::StoredRows;
use crate::geometry::{Affine, Size, raster};
use crate::pixels::{Scan, View};

#[derive(Clone, Debug)]
pub(crate) struct Collage {
    pub size: Size,
    /// They have one pixel type, and do not overlap.
    pub tiles: Vec<Tile>,
    /// The ground's value in each channel but alpha.
    pub fill: Vec<f32>,
}

#[derive(Clone, Debug)]
pub(crate) struct Tile {
    scan: Scan,
    /// The part of the scan that may show, in x and in y.
    window: [Range<f64>; 2],
    /// From the collage's points to the scan's.
    to_scan: Affine,
    gain: Option<Gain>,
}

impl Tile {
    /// All of a scan, which `map` takes into the collage.
    pub fn new(scan: Scan, map: Affine) -> Self {
        Self {
            window: scan.size().map(|side| 0.0..side.into()),
            scan,
            to_scan: map.inverse(),
            gain: None,
        }
    }

    pub fn with_gain(self, gain: Option<Gain>) -> Self {
        Self { gain, ..self }
    }

    /// Only the part that lies in a collage of this size. The tile must not be turned.
    pub fn clipped(mut self, size: Size) -> Self {
        for (axis, window) in self.window.iter_mut().enumerate() {
            let row = self.to_scan.0[axis];
            let start = row[2];
            let end = start + row[axis] * f64::from(size[axis]);
            *window = window.start.max(start)..window.end.min(end);
        }
        self
    }

    /// The pixels of a row whose centres show the tile.
    fn columns(&self, y: u32, width: u32) -> Range<u32> {
        let mut low = f64::MIN;
        let mut high = f64::MAX;
        for (row, window) in self.to_scan.0.iter().zip(&self.window) {
            let start = row[1] * (f64::from(y) + 0.5) + row[2];
            if window.is_empty() || (row[0] == 0.0 && !window.contains(&start)) {
                return 0..0;
            }
            if row[0] != 0.0 {
                let [a, b] = [window.start, window.end].map(|edge| (edge - start) / row[0]);
                low = low.max(a.min(b));
                high = high.min(a.max(b));
            }
        }
        raster::first_centre_from(low, width)..raster::first_centre_from(high, width)
    }

    /// What a column or a row of an upright tile reads.
    fn tap(&self, axis: usize, index: u32) -> Tap {
        let row = self.to_scan.0[axis];
        Tap::at(
            (f64::from(index) + 0.5) * row[axis] + row[2],
            self.scan.size()[axis],
        )
    }
}

impl Collage {
    /// The same under one more map, in an image of this size.
    pub fn warped(mut self, map: Affine, size: Size, fill: &[f32]) -> Self {
        for tile in &mut self.tiles {
            tile.to_scan = map.inverse().then(tile.to_scan);
        }
        Self {
            size,
            fill: fill.to_vec(),
            tiles: self.tiles,
        }
    }

    /// The colour of the scan's pixel nearest to a point, unless the ground shows there.
    pub fn rgb(&self, point: [f32; 2]) -> Option<[f32; 3]> {
        self.tiles.iter().find_map(|tile| {
            let [x, y] = tile.to_scan.point(point);
            let shows = tile.window[0].contains(&x.into()) && tile.window[1].contains(&y.into());
            tile.scan.view().rgb(x as u32, y as u32).filter(|_| shows)
        })
    }

    /// A function that writes the row with a given number. It may overwrite what follows the row.
    pub fn painter(&self) -> impl FnMut(u32, &mut [u8]) {
        let format = self.tiles[0].scan.format();
        let width = self.size[0];
        let blank = format.pixel_of(&self.fill).repeat(width as usize);
        let offset = move |x: u32| x as usize * format.bytes();
        let mut painters = Vec::from_iter(self.tiles.iter().map(TilePainter::new));
        move |y, row| {
            for painter in &mut painters {
                painter.columns = painter.tile.columns(y, width);
            }
            // From left to right, since a tile may overwrite what follows it.
            painters.sort_by_key(|painter| painter.columns.start);
            let mut done = 0;
            for painter in painters
                .iter_mut()
                .filter(|painter| !painter.columns.is_empty())
            {
                let start = offset(painter.columns.start);
                let gap = done.min(start)..start;
                row[gap.clone()].copy_from_slice(&blank[gap]);
                painter.paint(y, &mut row[start..]);
                done = offset(painter.columns.end);
            }
            row[done..blank.len()].copy_from_slice(&blank[done..]);
        }
    }
}

struct TilePainter<'a> {
    tile: &'a Tile,
    image: View<'a>,
    /// The tile's pixels in the current row.
    columns: Range<u32>,
    /// All rows of an upright tile read the same columns, which makes it several times as fast.
    upright: Option<Box<(Resampler, StoredRows<'a>)>>,
}

impl<'a> TilePainter<'a> {
    fn new(tile: &'a Tile) -> Self {
        Self {
            tile,
            image: tile.scan.view(),
            columns: 0..0,
            upright: None,
        }
    }

    fn paint(&mut self, y: u32, out: &mut [u8]) {
        let Self { tile, image, .. } = *self;
        if self.upright.is_none() && tile.to_scan.is_upright() {
            let taps = Vec::from_iter(self.columns.clone().map(|x| tile.tap(0, x)));
            let channels = image.format().channel_indices();
            let resampler = Resampler::new(&taps, image.format(), channels);
            self.upright = resampler.map(|resampler| Box::new((resampler, StoredRows::new(image))));
        }
        match self.upright.as_deref_mut() {
            Some((resampler, rows)) => resampler.write(rows, tile.tap(1, y), out),
            None => sample_row(image, tile.to_scan, y, self.columns.clone(), out),
        }
        if let Some(gain) = &tile.gain {
            gain.apply(&mut out[..self.columns.len() * image.format().bytes()]);
        }
    }
}
