//! Threat projection as plans of version 1 define it.
//!
//! Those plans name only a donor's object, so replaying one means cutting the item again exactly as
//! that release did. Nothing here may change. Only the labels follow today's rule.

mod density;
mod kernel;
mod window;

use self::kernel::Fusion;
use self::window::Window;
use super::Scene;
use super::composite::Projection;
use crate::geometry::{outline, raster, span};
use crate::sample::item::{neighbours, parts, with_channels_of};
use crate::{Error, Object, Result};

impl Scene<'_> {
    pub(super) fn project_version_1(&mut self, projection: Projection<'_>) -> Result<()> {
        let Projection {
            key,
            object: index,
            power,
            ..
        } = projection;
        let donor = self.bank()?.donor(key)?;
        let object = donor.donated(key, index)?;
        let image = with_channels_of(&donor.image, self.format());
        let window = Window::new(image.view(), object);
        let (shape, body) = window.find(object).ok_or_else(|| {
            Error::invalid(
                "bank",
                format!("image {key:?} has no object {index} that can be cut out"),
            )
        })?;
        let (cover, covered) = window.cover(&body);
        let placement = projection.placement(|pose| pose.around(&outline::of(&shape)));
        let map = placement.map();

        let white = self.white();
        let fusion = power.map_or(Fusion::Multiply, |power| {
            Fusion::power(power.item_weights, power.air * white)
        });
        let reach = outline::coarse(&span::grow(&covered, window.size));
        let region = raster::fill_mapped(&reach, map, self.size());
        for (band, pixels) in window.bands(&cover).iter().enumerate() {
            kernel::project(
                self.canvas(),
                band,
                &region,
                pixels,
                window.size,
                map.inverse(),
                &fusion,
            );
        }

        let covered = window.to_donor(&covered);
        let find = |other: &Object| {
            let window = Window::new(image.view(), other);
            window.find(other).map(|(shape, _)| window.to_donor(&shape))
        };
        let neighbours = neighbours(&donor, object, &covered, find);
        let (mut parts, _) = parts(
            &donor,
            object,
            &window.to_donor(&shape),
            &covered,
            &neighbours,
        );
        parts.iter_mut().for_each(|part| part.shift(window.shift));
        self.label_parts(&parts, placement)
    }
}
