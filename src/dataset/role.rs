//! What a split is for, as its name says.

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Role {
    Training,
    Validation,
    Test,
}

impl Role {
    /// The role that the innermost folder names: `Training` for `VOC2007/trainval` or `train2017`.
    pub fn of(split: &str) -> Option<Self> {
        let words = split
            .rsplit('/')
            .flat_map(|folder| folder.split(|c: char| !c.is_alphabetic()));
        let is_pidray_test = || {
            ["easy", "hard", "hidden"].contains(
                &split
                    .rsplit('/')
                    .next()
                    .unwrap_or_default()
                    .to_lowercase()
                    .as_str(),
            )
        };
        words
            .filter_map(Self::of_word)
            .next()
            .or_else(|| is_pidray_test().then_some(Self::Test))
    }

    fn of_word(word: &str) -> Option<Self> {
        match word.to_lowercase().as_str() {
            "train" | "training" | "trainset" | "trainval" => Some(Self::Training),
            "val" | "valid" | "validate" | "validation" | "valset" | "minival" | "dev" | "eval"
            | "evaluation" => Some(Self::Validation),
            "test" | "testing" | "testset" => Some(Self::Test),
            _ => None,
        }
    }

    /// Whether the split's name says that detectors are scored on it.
    pub fn is_held_out(split: &str) -> bool {
        matches!(Self::of(split), Some(Self::Validation | Self::Test))
    }
}
