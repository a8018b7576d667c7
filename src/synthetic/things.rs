//! What generated bags hold. All but the suitcase span −1 to 1 along their length.

use super::shapes::Shape;
use crate::random::Draws;

/// Optical density in red, green and blue.
pub(super) type Material = [f32; 3];

const ORGANIC: Material = [0.1, 0.55, 1.5];
const MIXED: Material = [1.0, 0.35, 1.15];
const METAL: Material = [2.1, 1.15, 0.35];

pub(super) struct Part {
    pub shape: Shape,
    pub material: Material,
    thickness: f32,
    /// How far from its edge the part reaches its full thickness.
    bevel: f32,
}

impl Part {
    fn new(shape: Shape, material: Material, thickness: f32) -> Self {
        Self {
            shape,
            material,
            thickness,
            bevel: 0.0,
        }
    }

    fn rounded(self, bevel: f32) -> Self {
        Self { bevel, ..self }
    }

    /// The thickness at this distance inside the edge.
    pub fn thickness_at(&self, depth: f32) -> f32 {
        let to_go = if depth < self.bevel && self.bevel > 0.0 {
            (1.0 - depth / self.bevel).min(1.0)
        } else {
            0.0
        };
        self.thickness * (1.0 - to_go * to_go).sqrt()
    }
}

fn slab(center: [f32; 2], half: [f32; 2], corner: f32) -> Shape {
    Shape::Slab {
        center,
        half,
        corner,
    }
}

fn frame(center: [f32; 2], half: [f32; 2], corner: f32, width: f32) -> Shape {
    Shape::Frame {
        center,
        half,
        corner,
        width,
    }
}

fn ring(center: [f32; 2], radius: f32, width: f32) -> Shape {
    frame(center, [radius; 2], radius, width)
}

fn rod(from: [f32; 2], to: [f32; 2], radii: [f32; 2]) -> Shape {
    Shape::Rod { from, to, radii }
}

/// A suitcase with these half sides, in shares of the image.
pub(super) fn suitcase(half @ [x, y]: [f32; 2]) -> Vec<Part> {
    let mut parts = vec![
        Part::new(slab([0.0; 2], half, 0.06), ORGANIC, 0.16),
        Part::new(frame([0.0; 2], half, 0.06, 0.012), ORGANIC, 0.35).rounded(0.006),
        Part::new(
            frame([0.0, 0.004], [x - 0.018, y - 0.02], 0.05, 0.005),
            MIXED,
            0.8,
        ),
        Part::new(
            frame([0.0, -y - 0.02], [0.1, 0.032], 0.025, 0.018),
            ORGANIC,
            0.45,
        )
        .rounded(0.009),
    ];
    for side in [-1.0, 1.0] {
        parts.push(Part::new(
            rod(
                [-x + 0.03, side * 0.09],
                [x - 0.03, side * 0.09],
                [0.007; 2],
            ),
            MIXED,
            0.3,
        ));
        parts.push(Part::new(
            ring([x - 0.005, side * (y - 0.03)], 0.016, 0.018),
            MIXED,
            0.7,
        ));
        parts.push(Part::new(ring([side * 0.1, -y], 0.005, 0.007), METAL, 1.0));
    }
    parts
}

/// Something harmless, and its length as a fraction of the image.
pub(super) fn clutter(draws: &mut Draws<'_>) -> (Vec<Part>, f32) {
    let width = draws.real(0.45, 0.8);
    let thickness = draws.real(0.15, 0.4);
    let (parts, length) = match draws.below(7) {
        // Folded clothes.
        0..=2 => (
            vec![
                Part::new(
                    slab([0.0; 2], [0.85, width * 0.85], 0.35),
                    ORGANIC,
                    thickness,
                )
                .rounded(0.35),
            ],
            0.42,
        ),
        // A bottle.
        3 => (
            vec![
                Part::new(
                    slab([-0.15, 0.0], [0.8, 0.3], 0.15),
                    ORGANIC,
                    2.0 * thickness,
                )
                .rounded(0.3),
                Part::new(slab([0.8, 0.0], [0.15, 0.13], 0.03), MIXED, 0.5),
            ],
            0.3,
        ),
        // A phone.
        4 => (
            vec![
                Part::new(slab([0.0; 2], [0.85, 0.45], 0.1), MIXED, 0.45),
                Part::new(slab([-0.25, 0.05], [0.45, 0.3], 0.03), MIXED, 0.4),
                Part::new(slab([0.55, -0.1], [0.14, 0.2], 0.02), METAL, 0.4),
            ],
            0.22,
        ),
        // A coiled cable.
        5 => (
            (0..3)
                .map(|_| {
                    Part::new(
                        ring(
                            [draws.real(-0.3, 0.3), draws.real(-0.2, 0.2)],
                            width * 0.8,
                            0.05,
                        ),
                        MIXED,
                        0.7,
                    )
                })
                .collect(),
            0.22,
        ),
        // Coins.
        _ => (
            (0..3)
                .map(|_| {
                    Part::new(
                        slab(
                            [draws.real(-0.7, 0.7), draws.real(-0.5, 0.5)],
                            [0.22; 2],
                            0.22,
                        ),
                        METAL,
                        0.6,
                    )
                })
                .collect(),
            0.13,
        ),
    };
    (parts, length * draws.real(0.7, 1.1))
}

/// An item of one of the [`CLASSES`](super::CLASSES).
pub(super) fn threat(class: u32) -> Vec<Part> {
    let steel = |shape, thickness| Part::new(shape, METAL, thickness);
    match class {
        0 => vec![
            steel(rod([-0.15, 0.0], [0.98, -0.06], [0.14, 0.02]), 0.75),
            steel(rod([-0.85, 0.0], [-0.2, 0.0], [0.04; 2]), 0.7),
            Part::new(slab([-0.6, 0.0], [0.38, 0.12], 0.08), ORGANIC, 0.7),
        ],
        1 => vec![
            steel(slab([0.0, -0.35], [0.85, 0.14], 0.04), 1.2),
            steel(rod([-0.52, -0.15], [-0.68, 0.45], [0.19, 0.2]), 0.85),
            steel(ring([-0.12, -0.08], 0.18, 0.05), 0.9),
            steel(rod([-0.18, -0.2], [-0.14, -0.02], [0.035; 2]), 0.9),
        ],
        2 => vec![
            steel(rod([-0.6, 0.0], [0.55, 0.0], [0.08, 0.1]), 0.95),
            steel(ring([-0.78, 0.0], 0.15, 0.11), 1.1),
            steel(rod([0.62, 0.1], [0.92, 0.19], [0.11, 0.05]), 1.1),
            steel(rod([0.62, -0.1], [0.92, -0.19], [0.11, 0.05]), 1.1),
        ],
        _ => [-1.0, 1.0]
            .into_iter()
            .flat_map(|side| {
                [
                    steel(
                        rod([-0.45, side * 0.16], [0.95, side * -0.22], [0.07, 0.02]),
                        0.8,
                    ),
                    steel(ring([-0.68, side * 0.27], 0.21, 0.07), 0.8),
                ]
            })
            .collect(),
    }
}
