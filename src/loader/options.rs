//! A loader's options.

use std::path::PathBuf;

use serde::Deserialize;

use crate::geometry::check_size;
use crate::{Color, Error, Result, Seed, Size};

/// The most values in a batch: 16 GiB as `f32`.
pub(super) const MAX_VALUES: u64 = 1 << 32;

const MAX_PREFETCH: usize = 64;

/// The order of a batch's values.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Layout {
    /// Image, channel, row, column.
    #[default]
    Nchw,
    /// Image, row, column, channel.
    Nhwc,
}

/// How a [`Loader`](super::Loader) makes its batches.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct LoaderOptions {
    /// Images in a batch on each rank. Default: 16.
    pub batch_size: usize,
    /// The width and height of every batch. A larger image is scaled down to fit, and a smaller one
    /// is padded on the right and below. By default a batch is as large as its largest image.
    pub size: Option<Size>,
    /// Without `size`, rounds a batch's sides up to a multiple of this. Default: 1.
    pub size_multiple: u32,
    /// The colour of padding, before normalising. Default: white, as air.
    pub fill: Color,
    /// The order of values. Default: NCHW.
    pub layout: Layout,
    /// For pictures, 3 for RGB or 1 for grey, whichever they are. For scans of two or four
    /// energies, that number. Default: 3.
    pub channels: usize,
    /// What `f32` output subtracts, on a scale of 0 to 255. Default: ImageNet's.
    pub mean: [f32; 3],
    /// What `f32` output then divides by. Default: ImageNet's.
    pub std: [f32; 3],
    /// One value for each channel, in place of `mean`, which has room for three. Default: none.
    pub channel_mean: Option<Vec<f32>>,
    /// One value for each channel, in place of `std`. Default: none.
    pub channel_std: Option<Vec<f32>>,
    /// The white level of the source's images, such as 4095 for 12-bit scans. Default: as they are.
    pub white_level: Option<f32>,
    /// The seed of shuffling and augmentation. Default: 0.
    pub seed: Seed,
    /// Whether each epoch has an order of its own. Default: true.
    pub shuffle: bool,
    /// Whether images with rare classes come more often, as if a class were drawn first and then an
    /// image that has it. Images without objects keep their share. Default: false.
    pub balanced: bool,
    /// Each sample's relative chance. With `balanced`, the two are multiplied. An epoch keeps its
    /// length. Default: none.
    pub weights: Option<Vec<f32>>,
    /// Whether a short last batch is left out. Default: false.
    pub drop_last: bool,
    /// Every image exactly once over all ranks, in order. It overrides `shuffle`, `balanced`,
    /// `weights` and `drop_last`, and ranks may then differ by one batch. Default: false.
    pub evaluation: bool,
    /// This process's number among `world_size`. Default: 0.
    pub rank: usize,
    /// The number of processes. Each gets as many batches; to that end a few images come twice,
    /// unless `drop_last` is set. Default: 1.
    pub world_size: usize,
    /// The number of worker threads; 0 for one a core. Default: 0.
    pub threads: usize,
    /// The most batches that are ready or under way. Default: 2.
    pub prefetch: usize,
    /// Memory for decoded images; see [`Cached`](super::Cached). Default: 0.
    pub cache_bytes: usize,
    /// A folder for decoded images, which ranks and runs share; see [`DiskCache`](super::DiskCache).
    /// Default: none.
    pub cache_dir: Option<PathBuf>,
    /// The most that the images in that folder may take. Default: 128 GiB.
    pub cache_dir_bytes: u64,
}

impl Default for LoaderOptions {
    fn default() -> Self {
        Self {
            batch_size: 16,
            size: None,
            size_multiple: 1,
            fill: [255; 3],
            layout: Layout::Nchw,
            channels: 3,
            mean: [123.675, 116.28, 103.53],
            std: [58.395, 57.12, 57.375],
            channel_mean: None,
            channel_std: None,
            white_level: None,
            seed: Seed::default(),
            shuffle: true,
            balanced: false,
            weights: None,
            drop_last: false,
            evaluation: false,
            rank: 0,
            world_size: 1,
            threads: 0,
            prefetch: 2,
            cache_bytes: 0,
            cache_dir: None,
            cache_dir_bytes: 128 << 30,
        }
    }
}

impl LoaderOptions {
    pub(super) fn check(&self, len: usize) -> Result<()> {
        let require = |holds: bool, name: &str, value: &dyn std::fmt::Debug, rule: &str| {
            if holds {
                Ok(())
            } else {
                Err(Error::invalid(name, format!("{value:?} {rule}")))
            }
        };
        require(
            self.batch_size > 0,
            "batch_size",
            &self.batch_size,
            "is not positive",
        )?;
        require(
            self.size_multiple > 0,
            "size_multiple",
            &self.size_multiple,
            "is not positive",
        )?;
        require(
            (1..=4).contains(&self.channels),
            "channels",
            &self.channels,
            "is not 1 to 4",
        )?;
        let one_each = format!("is not one value for each of {} channels", self.channels);
        let (mean, std) = self.mean_and_std();
        require(mean.len() == self.channels, "mean", &mean, &one_each)?;
        require(std.len() == self.channels, "std", &std, &one_each)?;
        require(
            mean.iter().all(|mean| mean.is_finite()),
            "mean",
            &mean,
            "is not finite",
        )?;
        let positive = std.iter().all(|std| std.is_normal() && *std > 0.0);
        require(positive, "std", &std, "is not positive and finite")?;
        require(
            self.rank < self.world_size,
            "rank",
            &self.rank,
            &format!("is not below the world_size of {}", self.world_size),
        )?;
        require(
            (1..=MAX_PREFETCH).contains(&self.prefetch),
            "prefetch",
            &self.prefetch,
            &format!("is outside 1..={MAX_PREFETCH}"),
        )?;
        require(len > 0, "source", &len, "samples make no batch")?;
        let shortfall = format!(
            "on each of {} ranks is more than the {len} samples, so drop_last leaves no batch",
            self.world_size
        );
        require(
            self.evaluation || self.samples(len) > 0,
            "batch_size",
            &self.batch_size,
            &shortfall,
        )?;
        crate::threads::count(self.threads)?;
        self.size.map_or(Ok(()), |size| {
            self.values(self.batch_size.min(len), size).map(drop)
        })
    }

    /// One of each for every channel. Without values of its own, a fourth takes the third's.
    pub(super) fn mean_and_std(&self) -> (Vec<f32>, Vec<f32>) {
        let each = |stated: &Option<Vec<f32>>, three: [f32; 3]| {
            let from_three = || {
                (0..self.channels)
                    .map(|channel| three[channel.min(2)])
                    .collect()
            };
            stated.clone().unwrap_or_else(from_three)
        };
        (
            each(&self.channel_mean, self.mean),
            each(&self.channel_std, self.std),
        )
    }

    /// The number of values in a batch, unless that is past the limit.
    pub(super) fn values(&self, images: usize, size @ [width, height]: Size) -> Result<usize> {
        check_size(size).map_err(|cause| Error::invalid("size", cause))?;
        let values = (u64::from(width) * u64::from(height) * self.channels as u64)
            .saturating_mul(images as u64);
        let allowed = usize::try_from(values)
            .ok()
            .filter(|_| values <= MAX_VALUES);
        allowed.ok_or_else(|| {
            Error::invalid(
                "batch_size",
                format!(
                    "{images} images of {width}×{height} are past the limit of {MAX_VALUES} values"
                ),
            )
        })
    }

    /// The number of samples in this rank's epoch.
    pub(super) fn samples(&self, len: usize) -> usize {
        if self.evaluation {
            len.saturating_sub(self.rank).div_ceil(self.world_size)
        } else if self.drop_last {
            len / self.world_size / self.batch_size * self.batch_size
        } else {
            len.div_ceil(self.world_size)
        }
    }
}
