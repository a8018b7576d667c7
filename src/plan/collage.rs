//! Warps by any affine map, and mosaics. A warp right after a mosaic samples the four scans once.

use super::labels::Labels;
use super::{Op, Scene};
use crate::geometry::{Affine, Polygon, Size, check_size};
use crate::kernel::{Collage, Gain, Tile};
use crate::{Error, Result};

pub(super) struct Resampling<'a> {
    pub map: Affine,
    pub to: Size,
    pub fill: &'a [f32],
    pub min_visible: f32,
    pub shapes: &'a [Polygon],
}

pub(super) struct Mosaic<'a> {
    pub from: Size,
    pub to: Size,
    pub center: [u32; 2],
    pub keys: &'a [String; 3],
    pub sizes: &'a [Size; 4],
    pub airs: &'a [Vec<f32>; 3],
    pub fill: &'a [f32],
    pub min_visible: f32,
}

impl Mosaic<'_> {
    /// The map of a scan of this size into a corner. Corners count in reading order.
    pub fn map(&self, corner: usize, from: Size) -> Affine {
        let size = self.sizes[corner];
        let [x, y] = [0, 1].map(|axis| {
            let lies_before = corner >> axis & 1 == 0;
            f64::from(self.center[axis]) - f64::from(if lies_before { size[axis] } else { 0 })
        });
        Affine::resize(from, size).then(Affine::translate(x, y))
    }
}

impl Scene<'_> {
    /// What a warp samples: the mosaic that the last operation made, or else the image.
    ///
    /// That depends on the operations alone, so a replay gives the same bytes whether or not a
    /// transform has looked at the mosaic.
    pub(crate) fn collage(&mut self) -> Result<Collage> {
        if let (Some(Op::Mosaic { .. }), Some(mosaic)) = (self.plan.ops.last(), &self.last_mosaic) {
            return Ok(mosaic.clone());
        }
        let scan = self.scan()?.painted().clone();
        Ok(Collage {
            size: scan.size(),
            tiles: vec![Tile::new(scan, Affine::IDENTITY)],
            fill: Vec::new(),
        })
    }

    pub(super) fn resample(&mut self, step: &Resampling<'_>) -> Result<()> {
        self.check_channels("fill", step.fill)?;
        let from = self.size();
        let collage = self.collage()?.warped(step.map, step.to, step.fill);
        self.scan()?.replace(collage);
        self.labels
            .resample(step.map, from, step.to, step.min_visible, step.shapes);
        self.zoom *= step.map.zoom();
        Ok(())
    }

    pub(super) fn mosaic(&mut self, step: &Mosaic<'_>) -> Result<()> {
        self.check_channels("fill", step.fill)?;
        let map = step.map(0, step.from);
        let mut tiles = vec![Tile::new(self.scan()?.painted().clone(), map).clipped(step.to)];
        let mut brought = Labels::default();
        for ((corner, key), air) in (1..).zip(step.keys).zip(step.airs) {
            self.check_channels("air", air)?;
            let donor = self.donor(key)?;
            let from = donor.image.size();
            check_size(from)
                .map_err(|cause| Error::invalid(format_args!("donor image {key:?}"), cause))?;
            let map = step.map(corner, from);
            let gain = Gain::between(air, step.fill, self.format());
            tiles.push(
                Tile::new(donor.image.clone(), map)
                    .clipped(step.to)
                    .with_gain(gain),
            );

            let mut labels = Labels::new(donor.objects.clone(), donor.image.remains.clone());
            labels.resample(map, from, step.to, step.min_visible, &[]);
            brought.append(labels);
        }

        let mosaic = Collage {
            size: step.to,
            tiles,
            fill: step.fill.to_vec(),
        };
        self.scan()?.replace(mosaic.clone());
        self.last_mosaic = Some(mosaic);
        self.labels
            .resample(map, step.from, step.to, step.min_visible, &[]);
        self.labels.append(brought);
        self.zoom *= map.zoom();
        Ok(())
    }
}
