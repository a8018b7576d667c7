//! What an output cannot hold.

use std::collections::BTreeMap;

/// Something that the output's format cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Loss {
    /// An object's mask; its box is kept.
    Mask,
    /// An object's crowd flag; it is written as one object.
    CrowdFlag,
    /// An object's difficult flag.
    DifficultFlag,
    /// A class's id; its index is used.
    ClassId,
    /// A box that is not the bounds of its mask; the mask is kept.
    BoxBesideMask,
    /// That an object has no mask, in a file where others do; its box is written as its mask.
    AbsentMask,
    /// One of an object's attributes.
    Attribute,
    /// An attribute that holds coordinates, such as `keypoints`, of an object that was moved.
    MovedAttribute,
    /// An image's `f32` values; it is written in 16 bits.
    FloatPixels,
}

impl std::fmt::Display for Loss {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.write_str(match self {
            Self::Mask => "masks reduced to boxes",
            Self::CrowdFlag => "crowd regions written as single objects",
            Self::DifficultFlag => "difficult flags lost",
            Self::ClassId => "class ids replaced by their order",
            Self::BoxBesideMask => "boxes replaced by their mask's bounds",
            Self::AbsentMask => "objects without a mask, given their box as one",
            Self::FloatPixels => "float images written in 16 bits",
            Self::Attribute => "attributes lost",
            Self::MovedAttribute => {
                "attributes with coordinates, left out since their object moved"
            }
        })
    }
}

/// How often each [`Loss`] occurred.
#[derive(Default)]
pub(crate) struct Losses(pub BTreeMap<Loss, usize>);

impl Losses {
    pub fn add(&mut self, loss: Loss, count: usize) {
        if count > 0 {
            *self.0.entry(loss).or_default() += count;
        }
    }

    pub fn note(&mut self, loss: Loss, occurred: bool) {
        self.add(loss, occurred.into());
    }
}
