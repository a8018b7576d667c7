//! Steps that change values where they are, and leave labels alone.

use serde_json::Value;

use super::air::lowest;
use super::{Scene, custom};
use crate::kernel::{Gain, Grain, Jitter, Recolouring};
use crate::pixels::{Canvas, PixelFormat, alpha};
use crate::{Error, Result};

pub(super) enum Tone<'a> {
    FillTransparent,
    /// Each with the air of every channel, of which it holds the lowest.
    Jitter(Jitter, Option<&'a [f32]>),
    Noise(Grain, &'a [f32]),
    Custom {
        name: &'a str,
        params: &'a Value,
    },
}

/// A tone that works on one row at a time, and so can wait for a later pass.
#[derive(Debug)]
pub(super) struct RowTone {
    formula: Formula,
    /// Where air differs between channels: the gains that even it out first, and that restore it.
    evening: Option<Box<[Gain; 2]>>,
}

#[derive(Debug)]
enum Formula {
    Jitter(Recolouring),
    Noise(Grain),
}

impl Scene<'_> {
    pub(super) fn tone(&mut self, tone: &Tone<'_>) -> Result<()> {
        let white = self.white();
        match *tone {
            Tone::FillTransparent => alpha::fill_transparent(self.canvas(), white),
            Tone::Jitter(jitter, air) => {
                if air.is_none() {
                    self.check_white()?;
                }
                let colours = Recolouring::new(jitter, self.format(), white);
                self.apply_formula(Formula::Jitter(colours), air)?;
            }
            Tone::Noise(grain, air) => {
                let held = self.format().depth().hold(grain.air);
                self.apply_formula(Formula::Noise(Grain { air: held, ..grain }), Some(air))?;
            }
            Tone::Custom { name, params } => {
                let paint = custom::painter(name).map_err(|cause| Error::invalid("plan", cause))?;
                paint(self.canvas(), params)?;
            }
        }
        if !matches!(tone, Tone::Jitter(_, Some(_)) | Tone::Noise(..)) {
            self.known_air = None;
        }
        Ok(())
    }

    fn apply_formula(&mut self, formula: Formula, air: Option<&[f32]>) -> Result<()> {
        let mut evening = None;
        if let Some(air) = air {
            self.check_channels("air", air)?;
            let even = vec![lowest(air); air.len()];
            let there = Gain::between(air, &even, self.format());
            let back = Gain::between(&even, air, self.format());
            evening = there.zip(back).map(|gains| Box::new(gains.into()));
        }
        self.tone_rows(RowTone { formula, evening });
        Ok(())
    }
}

impl RowTone {
    pub fn apply(&self, row: &mut [u8], y: u32, format: PixelFormat) {
        if let Some([there, _]) = self.evening.as_deref() {
            there.apply(row);
        }
        match &self.formula {
            Formula::Jitter(colours) => colours.apply(row, format),
            Formula::Noise(grain) => grain.apply(row, y, format),
        }
        if let Some([_, back]) = self.evening.as_deref() {
            back.apply(row);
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
