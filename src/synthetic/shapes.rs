//! Flat shapes as signed distances: negative inside.

use crate::geometry::BBox;

type Point = [f32; 2];

#[derive(Clone, Copy)]
pub(super) enum Shape {
    /// A rectangle by its centre and half sides, with rounded corners.
    Slab {
        center: Point,
        half: Point,
        corner: f32,
    },
    /// The outline of such a rectangle; with full corners, a ring.
    Frame {
        center: Point,
        half: Point,
        corner: f32,
        width: f32,
    },
    /// A line with round ends, whose radius changes from one end to the other.
    Rod {
        from: Point,
        to: Point,
        radii: [f32; 2],
    },
}

fn length([x, y]: Point) -> f32 {
    (x * x + y * y).sqrt()
}

impl Shape {
    pub fn distance(self, [x, y]: Point) -> f32 {
        match self {
            Self::Slab {
                center,
                half,
                corner,
            } => {
                let past = [
                    (x - center[0]).abs() - half[0] + corner,
                    (y - center[1]).abs() - half[1] + corner,
                ];
                length(past.map(|past| past.max(0.0))) + past[0].max(past[1]).min(0.0) - corner
            }
            Self::Frame {
                center,
                half,
                corner,
                width,
            } => {
                Self::Slab {
                    center,
                    half,
                    corner,
                }
                .distance([x, y])
                .abs()
                    - width / 2.0
            }
            Self::Rod { from, to, radii } => {
                let offset = [x - from[0], y - from[1]];
                let axis = [to[0] - from[0], to[1] - from[1]];
                let along = ((offset[0] * axis[0] + offset[1] * axis[1])
                    / (axis[0] * axis[0] + axis[1] * axis[1]))
                    .clamp(0.0, 1.0);
                length([offset[0] - axis[0] * along, offset[1] - axis[1] * along])
                    - (radii[0] + (radii[1] - radii[0]) * along)
            }
        }
    }

    pub fn bounds(self) -> Option<BBox> {
        let (ends, reach) = match self {
            Self::Slab { center, half, .. } => ([center; 2], half),
            Self::Frame {
                center,
                half,
                width,
                ..
            } => ([center; 2], half.map(|half| half + width)),
            Self::Rod { from, to, radii } => ([from, to], [radii[0].max(radii[1]); 2]),
        };
        BBox::around(
            ends.into_iter()
                .flat_map(|[x, y]| [[x - reach[0], y - reach[1]], [x + reach[0], y + reach[1]]]),
        )
    }
}
