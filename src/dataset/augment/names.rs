//! Names for the output's files and folders.

use std::collections::HashMap;

/// Names that stay in their folder, and differ even where letter case is ignored.
#[derive(Default)]
pub(crate) struct UniqueNames {
    /// Each name in lower case, and the last number that was put after it.
    uses: HashMap<String, usize>,
}

impl UniqueNames {
    /// `wanted`, or the nearest name that is safe and free.
    pub fn claim(&mut self, wanted: &str) -> String {
        let safe = wanted.replace(|c: char| c.is_control() || r#"/\:*?"<>|"#.contains(c), "_");
        let base = if safe.is_empty() || safe.starts_with('.') {
            format!("_{safe}")
        } else {
            safe
        };
        let mut name = base.clone();
        while self.uses.contains_key(&name.to_lowercase()) {
            let uses = self.uses.entry(base.to_lowercase()).or_default();
            *uses += 1;
            name = format!("{base}-{uses}");
        }
        self.uses.insert(name.to_lowercase(), 1);
        name
    }
}
