//! Generated pseudo-colour scans, so that examples and tests need no data.
//!
//! A scan is made as a real one is: overlapping things attenuate the beam, each in the colour of
//! its material.

mod shapes;
mod things;

use std::sync::LazyLock;

use things::{Material, Part};

use crate::geometry::{Affine, Mask, Size, Span, check_size, span};
use crate::pixels::Scan;
use crate::random::{Draws, Seed};
use crate::sample::{Object, Sample, Source};
use crate::{Error, Result};

/// The names of the classes of generated objects.
pub const CLASSES: [&str; 4] = ["Knife", "Gun", "Wrench", "Scissors"];

/// Bags with one to three prohibited items each, labelled with boxes and masks.
///
/// ```
/// use bgmix::{Seed, Source, synthetic::Bags};
///
/// let sample = Bags::new(100, [440, 448], Seed::new(1))?.load(7)?;
/// assert_eq!(sample.image.size(), [440, 448]);
/// assert!(!sample.objects.is_empty());
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Copy, Debug)]
pub struct Bags {
    len: usize,
    size: Size,
    seed: Seed,
}

impl Bags {
    /// `len` bags, each made when it is loaded.
    pub fn new(len: usize, size: Size, seed: Seed) -> Result<Self> {
        check_size(size).map_err(|cause| Error::invalid("size", cause))?;
        Ok(Self { len, size, seed })
    }
}

impl Source for Bags {
    fn len(&self) -> usize {
        self.len
    }

    fn class_names(&self) -> &[String] {
        static NAMES: LazyLock<[String; 4]> = LazyLock::new(|| CLASSES.map(String::from));
        &*NAMES
    }

    fn key(&self, index: usize) -> String {
        format!("bag_{index:05}")
    }

    /// There is nothing to decode.
    #[cfg(feature = "loader")]
    fn load_cached(&self, index: usize, _: &crate::loader::DiskCache) -> Result<Sample> {
        self.load(index)
    }

    fn load(&self, index: usize) -> Result<Sample> {
        // An epoch that no training reaches keeps a bag unrelated to its augmentation.
        let mut rng = self.seed.rng(u64::MAX, index as u64);
        let draws = &mut Draws::new(&mut rng);
        let mut beam = Beam {
            size: self.size,
            density: vec![[0.0; 3]; self.size[0] as usize * self.size[1] as usize],
        };
        let half = [draws.real(0.36, 0.43), draws.real(0.29, 0.38)];
        let to_image = Affine::rotate(draws.real(-9.0, 9.0).into())
            .then(Affine::translate(0.5, 0.52))
            .then(Affine::scale(self.size[0].into(), self.size[1].into()));
        beam.pass_through(&things::suitcase(half), to_image);

        let unit = f64::from(self.size[0].min(self.size[1]));
        let pose = |draws: &mut Draws<'_>, length: f32| {
            let [x, y] =
                to_image.point(half.map(|half| draws.real(-1.0, 1.0) * (half - 0.55 * length)));
            let scale = f64::from(length) * unit / 2.0;
            Affine::scale(scale, scale)
                .then(Affine::rotate(draws.real(0.0, 360.0).into()))
                .then(Affine::translate(x.into(), y.into()))
        };
        for _ in 0..draws.integer(9, 14) {
            let (parts, length) = things::clutter(draws);
            beam.pass_through(&parts, pose(draws, length));
        }
        let mut objects = Vec::new();
        for _ in 0..draws.integer(1, 3) {
            let class = draws.below(CLASSES.len() as u64) as u32;
            let length = draws.real(0.22, 0.34);
            let mask =
                Mask::from_spans(beam.pass_through(&things::threat(class), pose(draws, length)));
            objects.extend(
                mask.bounds()
                    .map(|bbox| Object::new(bbox, class).with_mask(mask)),
            );
        }
        Ok(Sample {
            image: beam.develop(draws)?,
            objects,
        })
    }
}

/// The optical density that each pixel's ray has met so far.
struct Beam {
    size: Size,
    density: Vec<Material>,
}

impl Beam {
    /// Adds the parts under `map`, and returns the pixels that they cover.
    fn pass_through(&mut self, parts: &[Part], map: Affine) -> Vec<Span> {
        let back = map.inverse();
        let mut covered = Vec::new();
        let pixel = libm::hypot(back.0[0][0], back.0[1][0]) as f32;
        for part in parts {
            let Some(region) = part
                .shape
                .bounds()
                .and_then(|bounds| map.bbox(bounds).pixels(self.size))
            else {
                continue;
            };
            covered.extend(span::select(region, |x, y| {
                let depth = -part
                    .shape
                    .distance(back.point([x as f32 + 0.5, y as f32 + 0.5]));
                let cover = (depth / pixel + 0.5).clamp(0.0, 1.0);
                let thickness = cover * part.thickness_at(depth);
                let density = &mut self.density[y as usize * self.size[0] as usize + x as usize];
                (0..3).for_each(|channel| density[channel] += thickness * part.material[channel]);
                cover >= 0.5
            }));
        }
        span::union(covered)
    }

    /// The Beer–Lambert law, with grain that grows with density as photons get scarce.
    fn develop(self, draws: &mut Draws<'_>) -> Result<Scan> {
        let mut values = Vec::with_capacity(self.density.len() * 3);
        for density in self.density {
            let grain = 1.0 + 0.1 * (draws.unit() as f32 - 0.5);
            values
                .extend(density.map(|density| (254.0 * libm::expf(-density * grain) + 0.5) as u8));
        }
        Scan::from_values(values, self.size, 3)
    }
}
