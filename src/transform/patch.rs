//! What both patch mixups can do to a patch: cap its weight, and soften its edges.

use super::param::Fraction;
use crate::Result;
use crate::geometry::{Rect, span};
use crate::kernel::Blend;
use crate::pixels::View;
use crate::plan::occlusion::{Allowance, darkness};
use crate::plan::{Op, Scene};

/// A patch as it was drawn.
#[derive(Clone, Copy)]
pub(super) struct Patch {
    pub to: Rect,
    pub alpha: f32,
    pub blend: Blend,
}

impl Patch {
    /// The weight that keeps every object within `cap`, unless none is left. `pixel` gives the
    /// patch's colour from the image and a place within the patch.
    #[inline]
    pub fn capped_alpha(
        self,
        scene: &mut Scene<'_>,
        cap: Fraction,
        pixel: impl Fn(View<'_>, [u32; 2]) -> Option<[f32; 3]>,
    ) -> Option<f32> {
        if cap.0 == 1.0 {
            return Some(self.alpha);
        }
        let allowance = Allowance::of(scene, cap.0);
        let white = [scene.white(); 3];
        let image = scene.view();
        let region = Vec::from_iter(span::of_rect(self.to));
        let losses = allowance.losses(&region, |[x, y]| match self.blend {
            Blend::Alpha => 1.0,
            Blend::Transmit => darkness(pixel(image, [x - self.to.x, y - self.to.y]), white),
        });
        let alpha = allowance.spend(scene, self.alpha, &losses);
        if alpha.is_none() {
            scene.skip(
                "a patch is left out: an object has lost max_occlusion of its contrast already",
            );
        }
        alpha
    }

    /// Paints the patch's operation. `feather` is a fraction of its shorter side.
    #[inline]
    pub fn paint(self, scene: &mut Scene<'_>, op: Op, feather: Fraction) -> Result<()> {
        let width = feather.0 * self.to.width.min(self.to.height) as f32;
        // The outermost pixels lie half a pixel in, and so have their full weight up to that width.
        if width <= 0.5 {
            return scene.paint(op);
        }
        scene.paint(Op::Feathered {
            patch: Box::new(op),
            width,
        })
    }
}
