//! Affine maps of the plane.

use super::{BBox, Size};

/// A map of the plane, as the two rows of its matrix. Pixel `(0, 0)` covers the unit square.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Affine(pub [[f64; 3]; 2]);

impl Affine {
    pub const IDENTITY: Self = Self::translate(0.0, 0.0);

    pub const fn translate(x: f64, y: f64) -> Self {
        Self([[1.0, 0.0, x], [0.0, 1.0, y]])
    }

    pub const fn scale(x: f64, y: f64) -> Self {
        Self([[x, 0.0, 0.0], [0.0, y, 0.0]])
    }

    pub fn resize(from: Size, to: Size) -> Self {
        Self::scale(
            f64::from(to[0]) / f64::from(from[0]),
            f64::from(to[1]) / f64::from(from[1]),
        )
    }

    /// Reflects an image of this size onto itself along `axis` (0 for x, 1 for y).
    pub fn mirror(size: Size, axis: usize) -> Self {
        let mut map = Self::IDENTITY;
        map.0[axis][axis] = -1.0;
        map.0[axis][2] = f64::from(size[axis]);
        map
    }

    /// Turns anticlockwise on screen, about the origin.
    pub fn rotate(degrees: f64) -> Self {
        let (sin, cos) = libm::sincos(degrees.to_radians());
        Self([[cos, sin, 0.0], [-sin, cos, 0.0]])
    }

    pub fn then(self, next: Self) -> Self {
        let [x, y] = self.0;
        Self(next.0.map(|[a, b, c]| {
            [
                a * x[0] + b * y[0],
                a * x[1] + b * y[1],
                a * x[2] + b * y[2] + c,
            ]
        }))
    }

    pub fn inverse(self) -> Self {
        let [[a, b, x], [c, d, y]] = self.0;
        let determinant = a * d - b * c;
        let adjugate = [[d, -b, b * y - d * x], [-c, a, c * x - a * y]];
        Self(adjugate.map(|row| row.map(|value| value / determinant)))
    }

    pub fn point(self, [x, y]: [f32; 2]) -> [f32; 2] {
        self.0
            .map(|[a, b, c]| (a * f64::from(x) + b * f64::from(y) + c) as f32)
    }

    /// The box around the mapped points. Without any, it is empty and at the origin.
    pub fn around(self, points: &[[f32; 2]]) -> BBox {
        let mapped = points.iter().map(|&point| self.point(point));
        BBox::around(mapped).unwrap_or(super::Rect::default().into())
    }

    /// Whether rows stay rows, and columns stay columns.
    pub fn is_upright(self) -> bool {
        self.0[0][1] == 0.0 && self.0[1][0] == 0.0
    }

    /// Whether it maps every box onto a box.
    pub fn keeps_boxes(self) -> bool {
        self.is_upright() || (self.0[0][0] == 0.0 && self.0[1][1] == 0.0)
    }

    /// By how much it magnifies lengths, on average over directions.
    pub fn zoom(self) -> f32 {
        let [[a, b, _], [c, d, _]] = self.0;
        (a * d - b * c).abs().sqrt() as f32
    }

    /// The box around the mapped corners.
    pub fn bbox(self, bbox: BBox) -> BBox {
        let [x1, y1, x2, y2] = bbox.xyxy();
        BBox::around([[x1, y1], [x2, y1], [x1, y2], [x2, y2]].map(|corner| self.point(corner)))
            .unwrap_or(bbox)
    }
}
