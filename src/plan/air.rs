//! A scene's air: what its scan shows where nothing lies on the belt.
//!
//! It is found once and then remembered, since padding or a mosaic would mislead a later look.

use super::Scene;
use crate::sample::Bag;

impl Scene<'_> {
    /// The value of air in each channel but alpha.
    pub(crate) fn air(&mut self) -> Vec<f32> {
        if let Some(air) = &self.known_air {
            return air.clone();
        }
        // Pending warps change no value. Only telling a padded belt from a plain bag needs boxes,
        // and so the pixels where the boxes are.
        let air = match Bag::air_unless_padded(self.unwarped()) {
            Some(air) if self.scan().ok().is_none_or(|scan| scan.has_its_values()) => air,
            _ => {
                let boxes = Vec::from_iter(self.boxes());
                Bag::air_by_channel(self.view(), &boxes)
            }
        };
        self.known_air.insert(air).clone()
    }

    /// Where the bag lies now.
    pub(crate) fn bag(&mut self) -> Bag {
        let boxes = Vec::from_iter(self.boxes());
        let known = self.known_air.as_deref().map(lowest);
        Bag::find(self.view(), &boxes, known)
    }
}

pub(crate) fn lowest(air: &[f32]) -> f32 {
    air.iter().copied().fold(f32::MAX, f32::min)
}

/// The same with one value for all channels if they differ by noise alone, which saves a pass.
pub(crate) fn evened(mut air: Vec<f32>) -> Vec<f32> {
    let lowest = lowest(&air);
    if air.iter().all(|&value| Bag::is_same_belt(value, lowest)) {
        air.fill(lowest);
    }
    air
}
