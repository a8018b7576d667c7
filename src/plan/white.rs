//! A scene's white level: stating it, and refusing to guess.

use super::Scene;
use crate::pixels::white::{self, Contradiction};
use crate::{Error, Result};

impl Scene<'_> {
    pub(crate) fn set_white_level(&mut self, level: f32) -> Result<()> {
        white::check_level_for(level, self.format().depth())?;
        let refuse = |cause: &str| Err(Error::invalid(format_args!("white level {level}"), cause));
        match self.plan.white_level {
            Some(stated) if stated != level => refuse(&format!("the scan's is stated as {stated}")),
            None if level != self.white() && !self.plan.ops.is_empty() => {
                refuse("earlier steps have painted with another one; state it on the scan")
            }
            _ => {
                self.plan.white_level = Some(level);
                Ok(())
            }
        }
    }

    /// What speaks against the pixel type's white, if no level is stated.
    pub(super) fn doubt(&self) -> Option<Contradiction> {
        if self.white_checked || self.plan.white_level.is_some() {
            return None;
        }
        Contradiction::find(self.unwarped(), self.white())
    }

    /// An error if no white level is stated, and the pixels contradict their type's.
    #[inline]
    pub(crate) fn check_white(&mut self) -> Result<()> {
        if self.white_checked {
            return Ok(());
        }
        if let Some(doubt) = self.doubt() {
            return Err(
                doubt.into_error("image", "the scan, its source, the loader or the transform")
            );
        }
        self.white_checked = true;
        Ok(())
    }
}
