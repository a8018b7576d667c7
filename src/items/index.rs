//! A library's `index.json`.

use serde::{Deserialize, Serialize};

use crate::Attributes;
use crate::geometry::Size;
use crate::geometry::span::Runs;
use crate::sample::item::ShowThrough;

pub(super) const INDEX: &str = "index.json";

/// The version of the library format that this release writes.
pub const LIBRARY_VERSION: u32 = 1;

#[derive(Serialize, Deserialize)]
pub(super) struct Index {
    pub version: u32,
    pub classes: Vec<String>,
    /// The bag's weights behind metal; none for a scanner that multiplies.
    pub show_through: Option<ShowThrough>,
    pub items: Vec<Entry>,
    pub rejected: Vec<Rejected>,
}

/// One item.
#[derive(Serialize, Deserialize)]
pub(super) struct Entry {
    /// Its picture's path in the library.
    pub picture: String,
    pub class: String,
    /// The key of the scan that it was cut from, and its index there.
    pub image: String,
    pub object: usize,
    /// Whether its label had a mask, so that a projection of it gets one too.
    pub has_mask: bool,
    pub difficult: bool,
    /// Whether it is from a grey scan.
    pub grey: bool,
    pub attributes: Attributes,
    /// The picture's size, and the item's pixels in it.
    pub size: Size,
    pub shape: Runs,
}

/// An object that made no item.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Rejected {
    /// The key of its scan.
    pub image: String,
    /// Its index there.
    pub object: usize,
    /// Its class's name.
    pub class: String,
    /// Why, as a [`Rejection`](crate::Rejection) words it.
    pub reason: String,
}
