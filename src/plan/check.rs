//! The checks that an operation must pass before it is painted.

use std::ops::RangeInclusive;

use crate::geometry::{Affine, Rect, Size, check_size};

/// Far beyond any use, yet a map and its inverse stay finite.
const ZOOM: RangeInclusive<f32> = 1e-4..=1e4;
const MATRIX_ENTRY: RangeInclusive<f32> = -1e9..=1e9;

/// Keeps the first fault of an operation.
#[derive(Default)]
pub(super) struct Check {
    pub fault: Option<String>,
}

impl Check {
    #[inline(always)]
    pub fn keep(&mut self, outcome: Result<(), String>) {
        if let Err(fault) = outcome {
            self.fault.get_or_insert(fault);
        }
    }

    #[inline(always)]
    pub fn that(&mut self, holds: bool, fault: impl FnOnce() -> String) {
        if !holds {
            self.fault.get_or_insert_with(fault);
        }
    }

    #[inline(always)]
    pub fn within(&mut self, name: &str, value: f32, limits: RangeInclusive<f32>) {
        self.that(limits.contains(&value), || {
            format!(
                "{name} {value} is outside {}..={}",
                limits.start(),
                limits.end()
            )
        });
    }

    pub fn positive(&mut self, name: &str, value: f32) {
        self.that(value.is_normal() && value > 0.0, || {
            format!("{name} {value} is not positive and finite")
        });
    }

    pub fn air(&mut self, channels: &[f32]) {
        channels
            .iter()
            .for_each(|&value| self.positive("air", value));
    }

    #[inline(always)]
    pub fn inside(&mut self, name: &str, rect: Rect, image: Size) {
        self.keep(rect.check_inside(name, image));
    }

    pub fn size(&mut self, size: Size) {
        self.keep(check_size(size));
    }

    pub fn invertible(&mut self, map: Affine) {
        for &entry in map.0.as_flattened() {
            self.within("matrix entry", entry as f32, MATRIX_ENTRY);
        }
        self.within("the matrix's magnification", map.zoom(), ZOOM);
    }
}
