//! Where in a bag an item goes.

use super::patch_size::anywhere;
use crate::geometry::{Affine, BBox, FreeSpace, Size};
use crate::pixels::View;
use crate::random::Draws;
use crate::sample::item::Item;

/// An item is lost on ground that passes less than this fraction of air. Red is what counts, since
/// that is where metal shows.
const DENSE_GROUND: f32 = 0.35;

/// The box of a posed item, and a place for it.
#[derive(Clone, Copy)]
pub(super) struct Place {
    pose: Affine,
    /// The item's box about the origin.
    posed: BBox,
    pub center: [f32; 2],
}

impl Place {
    /// Keeps the item inside the image, and as much of it as fits inside the bag.
    pub fn draw(
        item: &Item,
        pose: Affine,
        bag: &FreeSpace,
        image: Size,
        draws: &mut Draws<'_>,
    ) -> Self {
        let posed = item.bounds(pose);
        let [_, _, width, height] = posed.xywh();
        let wanted = [0, 1].map(|axis| ([width, height][axis].ceil() as u32).clamp(1, image[axis]));
        let core = bag.shrink_to_fit(wanted).map(|fitted| {
            if fitted == wanted {
                wanted
            } else {
                fitted.map(|side| side.div_ceil(2))
            }
        });
        let in_bag = core.and_then(|core| bag.place(core, draws));
        let rect = in_bag.unwrap_or_else(|| anywhere(wanted, image, draws));
        let center = [0, 1].map(|axis| {
            let middle = [rect.x, rect.y][axis] as f32 + rect.size()[axis] as f32 / 2.0;
            let half = wanted[axis] as f32 / 2.0;
            middle.clamp(half, image[axis] as f32 - half)
        });
        Self {
            pose,
            posed,
            center,
        }
    }

    fn shift(self) -> Affine {
        let [x, y, width, height] = self.posed.xywh();
        let dx = self.center[0] - x - width / 2.0;
        let dy = self.center[1] - y - height / 2.0;
        Affine::translate(dx.into(), dy.into())
    }

    /// The most that the item's box shares with another, as a fraction of the smaller of the two.
    pub fn overlap(self, boxes: impl Iterator<Item = BBox>) -> f32 {
        let own = self.shift().bbox(self.posed);
        let fraction = |other: BBox| own.shared_area(other) / own.area().min(other.area());
        // A box without area gives NaN, which `max` passes over.
        boxes.map(fraction).fold(0.0, f32::max)
    }

    /// The fraction of the item that would lie on dense ground.
    pub fn hidden(self, item: &Item, image: View<'_>, air: f32) -> f32 {
        let map = self.pose.then(self.shift());
        let is_hidden = |&&probe: &&[f32; 2]| {
            let [x, y] = map.point(probe);
            image
                .rgb(x as u32, y as u32)
                .is_some_and(|[red, ..]| red < DENSE_GROUND * air)
        };
        item.probes.iter().filter(is_hidden).count() as f32 / item.probes.len() as f32
    }
}
