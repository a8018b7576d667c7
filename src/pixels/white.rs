//! The white level: which levels an image can have, and whether its pixels bear one out.

use super::{Depth, View};
use crate::{Error, Result};

/// Probes along each side. Air is common enough in a scan that so few find it.
const GRID: u32 = 8;

/// Values may pass white a little, as after flat-field correction, but not by this factor.
const OVERSHOOT: f32 = 2.0;

/// Where the air of a scanner lies, as fractions of its white.
const AIR: std::ops::RangeInclusive<f32> = 0.65..=1.05;

/// The white levels of 12-bit and 14-bit scanners.
const SCANNER_LEVELS: [f32; 2] = [4095.0, 16_383.0];

/// Refuses a level that no image can have.
pub(crate) fn check_level(level: f32) -> Result<f32> {
    if level.is_normal() && level > 0.0 {
        return Ok(level);
    }
    let cause = format!("{level} is not a positive, finite number");
    Err(Error::invalid("white_level", cause))
}

/// Refuses a level that channels of this depth cannot hold.
pub(crate) fn check_level_for(level: f32, depth: Depth) -> Result<f32> {
    check_level(level)?;
    if depth == Depth::F32 || (level <= depth.white() && level.fract() == 0.0) {
        return Ok(level);
    }
    Err(Error::invalid(
        format_args!("white level {level}"),
        format_args!("it is not a value of this image's {depth:?} channels"),
    ))
}

/// Pixels that do not go with the white level that was assumed for them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Contradiction {
    assumed: f32,
    brightest: f32,
    likely: f32,
}

impl Contradiction {
    /// Probes the image, and compares what it finds with `assumed`.
    pub fn find(image: View<'_>, assumed: f32) -> Option<Self> {
        let depth = image.format().depth();
        if depth == Depth::U8 || image.size().contains(&0) {
            return None;
        }
        let brightest = brightest_probe(image);
        let likely = if brightest > OVERSHOOT * assumed {
            let mut levels = [Depth::U8.white()].into_iter().chain(SCANNER_LEVELS);
            let holds = |level: &f32| brightest <= AIR.end() * level;
            levels.find(holds).unwrap_or(Depth::U16.white())
        } else {
            level_of_air(brightest, depth).filter(|level| OVERSHOOT * level < assumed)?
        };
        Some(Self {
            assumed,
            brightest,
            likely,
        })
    }

    /// Whether both images seem to have the same level.
    pub fn agrees(self, other: Self) -> bool {
        self.likely == other.likely
    }

    /// The error that tells the user what to state, and on what.
    pub fn into_error(self, image: impl std::fmt::Display, owner: &str) -> Error {
        let Self {
            assumed,
            brightest,
            likely,
        } = self;
        let cause = format!(
            "its brightest values lie near {brightest}, but white is taken to be {assumed}; \
             state its `white_level`, probably {likely}, on {owner}"
        );
        Error::invalid(image, cause)
    }
}

/// The usual white level whose air has this value.
fn level_of_air(air: f32, depth: Depth) -> Option<f32> {
    let eight_bit = Depth::U8.white();
    let levels: &[f32] = match depth {
        Depth::F32 => &[Depth::F32.white(), eight_bit],
        // Lower values could be any dark image, so they count only if they stop right at 255.
        Depth::U16 if air == eight_bit => return Some(eight_bit),
        Depth::U16 | Depth::U8 => &[],
    };
    let mut usual = levels.iter().copied().chain(SCANNER_LEVELS);
    usual.find(|level| AIR.contains(&(air / level)))
}

/// The second brightest probe, since one may hit a stuck pixel.
fn brightest_probe(image: View<'_>) -> f32 {
    let [width, height] = image.size();
    let format = image.format();
    // The outer probes lie on the border, where air is most likely.
    let at =
        |step: u32, side: u32| (u64::from(step) * u64::from(side - 1) / u64::from(GRID - 1)) as u32;
    let mut first = 0.0f32;
    let mut second = 0.0f32;
    for row in 0..GRID {
        for column in 0..GRID {
            let pixel = image.onwards(at(column, width), at(row, height));
            let values = (0..format.colors()).map(|channel| format.depth().read(pixel, channel));
            let value = values.fold(0.0, f32::max);
            second = second.max(value.min(first));
            first = first.max(value);
        }
    }
    second
}
