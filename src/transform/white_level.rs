//! What transforms have to do with the white level.

use serde_json::Value;

use super::compose::shallow;
use super::{InPlace, Transform};
use crate::pixels::white;
use crate::plan::{Needs, Scene};
use crate::random::Draws;
use crate::{Error, Result};

/// Whether a transform depends on the white level, or states it; see [`Transform::white_use`].
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[non_exhaustive]
pub enum WhiteUse {
    /// Its result does not depend on the level.
    #[default]
    Unused,
    /// It paints colours, or scales by white in some other way.
    Needed,
    /// It states the level, for the whole call.
    Stated(f32),
}

impl WhiteUse {
    /// `Needed` if so.
    pub(super) fn needed_if(needed: bool) -> Self {
        if needed { Self::Needed } else { Self::Unused }
    }

    /// That of a compositor with these parts.
    pub(super) fn of_all(uses: impl IntoIterator<Item = Self>) -> Result<Self> {
        uses.into_iter()
            .try_fold(Self::Unused, |all, next| match (all, next) {
                (Self::Stated(first), Self::Stated(second)) if first != second => {
                    Err(Error::invalid(
                        "white_level",
                        format!(
                            "it is stated both as {first} and as {second}, but a scan has only one"
                        ),
                    ))
                }
                (Self::Stated(_), _) | (_, Self::Unused) => Ok(all),
                _ => Ok(next),
            })
    }
}

/// A transform for images whose white is not their type's; see [`Transform::with_white_level`].
///
/// The level holds for the whole call, wherever in a pipeline it is stated.
///
/// ```
/// use bgmix::prelude::*;
///
/// let mut scan = image::ImageBuffer::from_pixel(50, 50, image::Luma([4095u16]));
/// let twelve_bit = ColorPatchMixup::default().with_white_level(4095.0)?;
/// twelve_bit.apply(&mut scan, &[], &mut Seed::new(1).rng(0, 0))?;
/// assert!(scan.iter().all(|&value| value <= 4095));
/// # Ok::<(), bgmix::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct WhiteLevel<T> {
    transform: T,
    level: f32,
}

impl<T: Transform> WhiteLevel<T> {
    pub(super) fn new(transform: T, level: f32) -> Result<Self> {
        white::check_level(level)?;
        WhiteUse::of_all([WhiteUse::Stated(level), transform.white_use()])?;
        shallow(Self { transform, level })
    }
}

impl<T: Transform> Transform for WhiteLevel<T> {
    fn draw(&self, scene: &mut Scene<'_>, draws: &mut Draws<'_>) -> Result<()> {
        // The call has set it already, unless a user's compositor stands in between.
        scene.set_white_level(self.level)?;
        self.transform.draw(scene, draws)
    }

    fn needs(&self) -> Needs {
        self.transform.needs()
    }

    fn white_use(&self) -> WhiteUse {
        WhiteUse::Stated(self.level)
    }

    fn depth(&self) -> usize {
        1 + self.transform.depth()
    }

    fn to_config(&self) -> Result<Value> {
        super::config_with(self.transform.to_config()?, "white_level", self.level)
    }
}

impl<T: InPlace> InPlace for WhiteLevel<T> {}
