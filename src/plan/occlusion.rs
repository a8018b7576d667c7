//! How much of its contrast each object has lost to transforms with a `max_occlusion`.
//!
//! Losses are added up. What patches take together is never more than that sum.

use super::Scene;
use crate::geometry::{Span, span};
use crate::sample::Object;

/// A patch that may have no more weight than this would not show.
const FAINTEST: f32 = 0.01;

/// A loss is read on about this many of an object's pixels.
pub(crate) const PROBES: u64 = 256;

/// The objects of a scene, and the contrast that each may still lose.
pub(crate) struct Allowance {
    cap: f32,
    pixels: Vec<Vec<Span>>,
}

impl Allowance {
    pub fn of(scene: &Scene<'_>, cap: f32) -> Self {
        let size = scene.size();
        let pixels = match scene.objects() {
            Some(objects) => objects
                .iter()
                .map(|object| object.visible_spans(size).into_owned())
                .collect(),
            None => scene
                .boxes()
                .map(|bbox| {
                    bbox.pixels(size)
                        .into_iter()
                        .flat_map(span::of_rect)
                        .collect()
                })
                .collect(),
        };
        Self { cap, pixels }
    }

    /// The pixels of each object.
    pub fn pixels(&self) -> &[Vec<Span>] {
        &self.pixels
    }

    /// The fraction of each object's contrast that `region` takes at full weight. `darkness` is the
    /// fraction that it takes at a pixel.
    pub fn losses(&self, region: &[Span], darkness: impl Fn([u32; 2]) -> f32) -> Vec<f32> {
        self.pixels
            .iter()
            .map(|pixels| loss(pixels, region, &darkness))
            .collect()
    }

    /// The largest weight that keeps every object within the cap.
    pub fn most_alpha(&self, scene: &mut Scene<'_>, losses: &[f32]) -> f32 {
        let most = |(index, &loss): (usize, &f32)| match loss > 0.0 && self.cap < 1.0 {
            true => (self.cap - *scene.occlusion(index)) / loss,
            false => 1.0,
        };
        losses.iter().enumerate().map(most).fold(1.0, f32::min)
    }

    /// Lowers `alpha` as far as needed, and books the losses. `None` if too little is left of it.
    pub fn spend(&self, scene: &mut Scene<'_>, alpha: f32, losses: &[f32]) -> Option<f32> {
        let allowed = alpha.min(self.most_alpha(scene, losses));
        if allowed < alpha.min(FAINTEST) {
            return None;
        }
        for (index, loss) in losses.iter().enumerate() {
            *scene.occlusion(index) += allowed * loss;
        }
        Some(allowed)
    }
}

/// The mean of `darkness` over an object's pixels, with 0 outside `region`.
fn loss(pixels: &[Span], region: &[Span], darkness: impl Fn([u32; 2]) -> f32) -> f32 {
    let covered = span::intersect(pixels, region);
    let area = span::area(&covered);
    if area == 0 {
        return 0.0;
    }
    let probes = span::spread(&covered, PROBES);
    let mean = probes.iter().map(|&pixel| darkness(pixel)).sum::<f32>() / probes.len() as f32;
    mean * area as f32 / span::area(pixels) as f32
}

/// The fraction of the beam that a pixel takes, on average over its channels.
#[inline]
pub(crate) fn darkness(pixel: Option<[f32; 3]>, air: [f32; 3]) -> f32 {
    let Some(pixel) = pixel else { return 0.0 };
    let passed = |lane: usize| (pixel[lane] / air[lane]).clamp(0.0, 1.0);
    1.0 - (passed(0) + passed(1) + passed(2)) / 3.0
}

impl Scene<'_> {
    /// For a transform that books the losses of objects that it has brought.
    pub(crate) fn objects_mut(&mut self) -> &mut [Object] {
        &mut self.labels.objects
    }

    /// What the object with this index has lost so far.
    fn occlusion(&mut self, index: usize) -> &mut f32 {
        if self.objects().is_some() {
            return &mut self.labels.objects[index].visible.occlusion;
        }
        if self.bare_occlusion.len() <= index {
            self.bare_occlusion.resize(index + 1, 0.0);
        }
        &mut self.bare_occlusion[index]
    }
}
