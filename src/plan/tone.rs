//! Steps that change values where they are, and leave labels alone.

use serde_json::Value;

use super::custom;
use crate::pixels::{Canvas, alpha};
use crate::{Error, Result};

pub(super) enum Tone<'a> {
    FillTransparent,
    Custom { name: &'a str, params: &'a Value },
}

impl Tone<'_> {
    pub fn apply(&self, canvas: Canvas<'_>, white: f32) -> Result<()> {
        match *self {
            Self::FillTransparent => {
                alpha::fill_transparent(canvas, white);
                Ok(())
            }
            Self::Custom { name, params } => {
                let paint = custom::painter(name).map_err(|cause| Error::invalid("plan", cause))?;
                paint(canvas, params)
            }
        }
    }
}
