//! Items that are cut already, as a library holds them.

use std::borrow::Cow;
use std::collections::HashMap;
use std::sync::Arc;

use crate::sample::item::{Item, ShowThrough};
use crate::sample::{Object, Sample, Source};
use crate::{Error, Result};

/// To a bank it is a source with one label for each item, and no images.
pub(crate) struct Shelf {
    pub classes: Vec<String>,
    pub items: Vec<StoredItem>,
    /// The index of each item, by its name.
    pub indices: HashMap<Arc<str>, usize>,
    pub show_through: Option<ShowThrough>,
}

pub(crate) struct StoredItem {
    /// Its picture's path in the library.
    pub name: Arc<str>,
    /// The key of the scan that it was cut from, and its index there.
    pub image: String,
    pub object: usize,
    pub item: Arc<Item>,
}

impl Source for Shelf {
    fn len(&self) -> usize {
        self.items.len()
    }

    fn load(&self, _: usize) -> Result<Sample> {
        let cause =
            "a library holds only items for threat projection; other transforms need a dataset";
        Err(Error::invalid("bank", cause))
    }

    fn key(&self, index: usize) -> String {
        self.items
            .get(index)
            .map_or_else(|| index.to_string(), |stored| stored.name.to_string())
    }

    fn objects(&self, index: usize) -> Result<Cow<'_, [Object]>> {
        let label = self.items.get(index).and_then(|stored| stored.item.label());
        Ok(Cow::Borrowed(label.map_or(&[], std::slice::from_ref)))
    }

    fn class_names(&self) -> &[String] {
        &self.classes
    }
}
