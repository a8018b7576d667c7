//! Writing a dataset: where its files go, and its images and labels.

pub(super) mod attributes;
mod coco;
mod contents;
mod encoding;
mod files;
mod layout;
mod loss;
mod voc;
mod yolo;

pub(super) use contents::{Contents, Part, Subset, Written};
pub(super) use encoding::Encoding;
pub(crate) use files::{create, create_text};
pub(super) use layout::Layout;
pub use loss::Loss;
pub(super) use loss::Losses;
