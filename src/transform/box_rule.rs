//! Guessing the shape of an object of which only the box is known.

use serde::{Deserialize, Serialize};

use crate::Result;
use crate::geometry::{BBox, Polygon};
use crate::kernel::Collage;
use crate::plan::Scene;
use crate::sample::Object;

/// Probes along each side of a box.
const GRID: usize = 16;

/// Corners of a shape. A multiple of four, so that it touches all sides of its box.
const CORNERS: usize = 16;

/// The ranks, from dark to bright, of the probes that stand for the object and for its ground.
const DENSEST_RANK: usize = GRID * GRID / 50;
const GROUND_RANK: usize = GRID * GRID * 9 / 10;

/// A box whose darkest part passes more than this fraction of its ground shows no shape.
const FAINT: f32 = 0.88;

/// A probe is the object's if it is this far from the ground to the densest part.
const THRESHOLD: f32 = 0.55;

/// The weight of the dark probes' hull. The rest goes to an ellipse that leans as they do, since
/// the hull alone misses faint parts and takes in clutter.
const HULL_WEIGHT: f32 = 0.6;

/// Keeps that ellipse from becoming a line.
const MOST_LEAN: f32 = 0.98;

/// Corners are stored in this many steps of their box.
const STEPS: f32 = 1000.0;

/// How an object without a mask gets its box, after a turn or a shear.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
#[non_exhaustive]
pub enum BoxRule {
    /// Around the shape that the pixels in the old box show.
    #[default]
    Shape,
    /// Around the ellipse inscribed in the old box.
    Ellipse,
    /// Around the old box's corners. It never cuts the object, and is far too loose for a knife.
    Corners,
}

/// A point of a box that runs from −1 to 1.
type Point = [f32; 2];

impl BoxRule {
    /// The `shapes` of an [`Op::Affine`](crate::Op::Affine) that is painted next.
    pub(super) fn shapes(self, scene: &mut Scene<'_>) -> Result<Vec<Polygon>> {
        let needs_shape = |object: &Object| object.shape().is_none() && !object.crowd;
        if self == Self::Corners || !scene.objects().unwrap_or_default().iter().any(needs_shape) {
            return Ok(Vec::new());
        }
        let image = scene.collage()?;
        let shape = |object: &Object| match object.bbox.clipped(image.size) {
            Some(bbox) if needs_shape(object) => match self {
                Self::Shape => outline(&dark_probes(&image, bbox)),
                Self::Ellipse | Self::Corners => outline(&[]),
            },
            _ => Vec::new(),
        };
        Ok(scene
            .objects()
            .unwrap_or_default()
            .iter()
            .map(shape)
            .collect())
    }
}

/// The probes that show the object, stretched to fill the box. None if it is too faint.
fn dark_probes(image: &Collage, bbox: BBox) -> Vec<Point> {
    let [x, y, width, height] = bbox.xywh();
    let cell = |index: usize| [index % GRID, index / GRID].map(|step| step as f32);
    // Red is where metal shows, and most clutter does not.
    let levels: [f32; GRID * GRID] = std::array::from_fn(|index| {
        let [across, down] = cell(index).map(|step| (step + 0.5) / GRID as f32);
        image
            .rgb([x + across * width, y + down * height])
            .map_or(f32::MAX, |[red, ..]| red)
    });
    let mut sorted = levels;
    let ground = *sorted.select_nth_unstable_by(GROUND_RANK, f32::total_cmp).1;
    let densest = *sorted
        .select_nth_unstable_by(DENSEST_RANK, f32::total_cmp)
        .1;
    if densest > FAINT * ground {
        return Vec::new();
    }

    let threshold = ground - THRESHOLD * (ground - densest);
    let dark = (0..levels.len()).filter(|&index| levels[index] < threshold);
    let cells = Vec::from_iter(dark.map(cell));
    let bounds = BBox::around(cells.iter().copied()).filter(|bounds| bounds.area() > 0.0);
    let Some([left, top, columns, rows]) = bounds.map(BBox::xywh) else {
        return Vec::new();
    };
    let stretch = |[x, y]: Point| [(x - left) / columns, (y - top) / rows].map(|at| 2.0 * at - 1.0);
    cells.into_iter().map(stretch).collect()
}

/// A convex shape for these probes, in fractions of the box. Without any, it is the ellipse.
fn outline(probes: &[Point]) -> Polygon {
    let lean = correlation(probes).clamp(-MOST_LEAN, MOST_LEAN);
    let corner = |index: usize| {
        let (dy, dx) = libm::sincosf(index as f32 / CORNERS as f32 * std::f32::consts::TAU);
        let reach = (1.0 + 2.0 * lean * dx * dy).sqrt();
        let on_ellipse = [(dx + lean * dy) / reach, (dy + lean * dx) / reach];
        let along = |[x, y]: &Point| x * dx + y * dy;
        let farthest = probes.iter().max_by(|a, b| along(a).total_cmp(&along(b)));
        let on_hull = farthest.unwrap_or(&on_ellipse);
        [0, 1].map(|axis| {
            let mixed = HULL_WEIGHT * on_hull[axis] + (1.0 - HULL_WEIGHT) * on_ellipse[axis];
            libm::roundf((mixed + 1.0) / 2.0 * STEPS).clamp(0.0, STEPS) / STEPS
        })
    };
    (0..CORNERS).map(corner).collect()
}

/// Of x and y, about the middle of the box. 0 without any points.
fn correlation(points: &[Point]) -> f32 {
    let sum = |term: fn(&Point) -> f32| points.iter().map(term).sum::<f32>();
    let spread = (sum(|[x, _]| x * x) * sum(|[_, y]| y * y)).sqrt();
    if spread > 0.0 {
        sum(|[x, y]| x * y) / spread
    } else {
        0.0
    }
}
