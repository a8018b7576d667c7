//! Steps that change values where they are, and leave labels alone.

use serde_json::Value;

use super::{Scene, custom};
use crate::kernel::{Grain, Jitter, Recolouring};
use crate::pixels::{Canvas, PixelFormat, alpha};
use crate::{Error, Result};

pub(super) enum Tone<'a> {
    FillTransparent,
    Jitter(Jitter),
    Noise(Grain),
    Custom { name: &'a str, params: &'a Value },
}

/// A tone that works on one row at a time, and so can wait for a later pass.
#[derive(Debug)]
pub(super) enum RowTone {
    Jitter {
        colours: Recolouring,
        keeps_air: bool,
    },
    Noise(Grain),
}

impl Scene<'_> {
    pub(super) fn tone(&mut self, tone: &Tone<'_>) -> Result<()> {
        let white = self.white();
        match *tone {
            Tone::FillTransparent => alpha::fill_transparent(self.canvas(), white),
            Tone::Jitter(jitter) => {
                let keeps_air = jitter.air.is_some();
                if !keeps_air {
                    self.check_white()?;
                }
                let colours = Recolouring::new(jitter, self.format(), white);
                self.tone_rows(RowTone::Jitter { colours, keeps_air });
            }
            Tone::Noise(grain) => {
                let air = self.format().depth().hold(grain.air);
                self.tone_rows(RowTone::Noise(Grain { air, ..grain }));
            }
            Tone::Custom { name, params } => {
                let paint = custom::painter(name).map_err(|cause| Error::invalid("plan", cause))?;
                paint(self.canvas(), params)?;
            }
        }
        Ok(())
    }
}

impl RowTone {
    pub fn keeps_air(&self) -> bool {
        match *self {
            Self::Jitter { keeps_air, .. } => keeps_air,
            Self::Noise(_) => true,
        }
    }

    pub fn apply(&self, row: &mut [u8], y: u32, format: PixelFormat) {
        match self {
            Self::Jitter { colours, .. } => colours.apply(row, format),
            Self::Noise(grain) => grain.apply(row, y, format),
        }
    }

    pub fn paint(&self, mut canvas: Canvas<'_>) {
        let format = canvas.view().format();
        let [width, height] = canvas.view().size();
        for y in (0..height).filter(|_| width > 0) {
            self.apply(canvas.run_mut(0, y, width), y, format);
        }
    }
}
