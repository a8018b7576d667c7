//! Steps that move pixels and labels by one map.

use super::LazyScan;
use super::labels::Labels;
use crate::geometry::{Affine, Rect, Size};
use crate::pixels::Color;

/// A map from one image to another.
#[derive(Clone, Copy, Debug)]
pub(super) struct Warp {
    /// Where points go.
    pub map: Affine,
    /// The image's size before.
    pub from: Size,
    /// Its size after.
    pub to: Size,
    pass: Pass,
}

/// How the pixels follow the map. Each of these is much faster than sampling under any map.
#[derive(Clone, Copy, Debug)]
enum Pass {
    Mirror { axis: usize },
    Turn { quarters: u32 },
    Resize,
    ResizeAntialiased,
    Crop { rect: Rect, min_visible: f32 },
    Pad { at: [u32; 2], fill: Color },
}

impl Warp {
    /// Reverses x (axis 0) or y (axis 1).
    pub fn mirror(from: Size, axis: usize) -> Self {
        Self {
            map: Affine::mirror(from, axis),
            from,
            to: from,
            pass: Pass::Mirror { axis },
        }
    }

    /// Turns anticlockwise.
    pub fn turn(from: Size, quarters: u32) -> Self {
        let mut map = Affine::IDENTITY;
        let mut to = from;
        for _ in 0..quarters % 4 {
            let [width, height] = to;
            map = map.then(Affine([[0.0, 1.0, 0.0], [-1.0, 0.0, width.into()]]));
            to = [height, width];
        }
        Self {
            map,
            from,
            to,
            pass: Pass::Turn { quarters },
        }
    }

    pub fn resize(from: Size, to: Size) -> Self {
        Self {
            map: Affine::resize(from, to),
            from,
            to,
            pass: Pass::Resize,
        }
    }

    pub fn resize_antialiased(from: Size, to: Size) -> Self {
        Self {
            pass: Pass::ResizeAntialiased,
            ..Self::resize(from, to)
        }
    }

    pub fn crop(from: Size, rect: Rect, min_visible: f32) -> Self {
        Self {
            map: Affine::translate(-f64::from(rect.x), -f64::from(rect.y)),
            from,
            to: rect.size(),
            pass: Pass::Crop { rect, min_visible },
        }
    }

    pub fn pad(from: Size, to: Size, at: [u32; 2], fill: Color) -> Self {
        Self {
            map: Affine::translate(at[0].into(), at[1].into()),
            from,
            to,
            pass: Pass::Pad { at, fill },
        }
    }

    pub fn is_identity(&self) -> bool {
        self.map == Affine::IDENTITY && self.from == self.to
    }

    /// Whether labels that pass the image's edge are cut off there.
    pub fn clips(&self) -> bool {
        matches!(self.pass, Pass::Crop { .. } | Pass::Pad { .. })
    }

    /// Whether it puts a border around the image.
    pub fn pads(&self) -> bool {
        matches!(self.pass, Pass::Pad { .. }) && self.from != self.to
    }

    /// Whether it paints a colour, which takes the white level.
    pub fn fills(&self) -> bool {
        matches!(self.pass, Pass::Pad { fill, .. } if fill != [0; 3] && self.from != self.to)
    }

    pub fn move_pixels(&self, scan: &mut LazyScan, white: f32) {
        match self.pass {
            Pass::Mirror { axis } => scan.mirror(axis),
            Pass::Turn { quarters } => scan.turn(quarters),
            Pass::Resize => scan.resize(self.to),
            Pass::ResizeAntialiased => scan.resize_antialiased(self.to),
            Pass::Crop { rect, .. } => scan.crop(rect),
            Pass::Pad { at, fill } => scan.pad(self.to, at, fill, white),
        }
    }

    pub fn move_labels(&self, labels: &mut Labels) {
        match self.pass {
            Pass::Mirror { .. } | Pass::Turn { .. } | Pass::Resize | Pass::ResizeAntialiased => {
                labels.warp(self.map, self.to)
            }
            Pass::Crop { rect, min_visible } => {
                let shift = [rect.x, rect.y].map(|start| -i64::from(start));
                labels.shift(shift, self.from, self.to, min_visible);
            }
            Pass::Pad { .. } => {
                labels.trim(self.from);
                labels.warp(self.map, self.to);
            }
        }
    }
}
