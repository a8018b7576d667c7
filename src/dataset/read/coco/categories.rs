//! The entries of `categories`.

use std::collections::HashMap;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;

use super::entry::{Document, parse};
use crate::dataset::read::files::composed;
use crate::dataset::read::json::Number;
use crate::dataset::{Class, Record};
use crate::{Error, Result};

/// The categories of all files, in the order met.
#[derive(Default)]
pub(super) struct Classes {
    all: Vec<Class>,
    indices: HashMap<i64, u32>,
}

impl Classes {
    /// Adds a file's categories, and returns their indices by id.
    pub fn add(
        &mut self,
        document: &Document<'_>,
        entries: &[&RawValue],
    ) -> Result<HashMap<i64, u32>> {
        #[derive(Deserialize)]
        struct Category {
            id: Number,
            name: Option<Value>,
        }

        let mut add = |entry: &RawValue| {
            let Category { id, name } = parse(entry)?;
            let id: i64 = id
                .whole()
                .ok_or_else(|| format!("id {} is not a whole number", id.0))?;
            let name = name.map_or(id.to_string(), |name| {
                name.as_str()
                    .map_or_else(|| name.to_string(), |name| composed(name.trim()))
            });
            let index = *self.indices.entry(id).or_insert(self.all.len() as u32);
            match self.all.get(index as usize) {
                Some(earlier) if earlier.name != name => {
                    return Err(format!(
                        "category {id} is {name:?} here but {:?} elsewhere; open one file at a time",
                        earlier.name
                    ));
                }
                Some(_) => {}
                None => self.all.push(Class { id, name }),
            }
            Ok((id, index))
        };
        let refuse = |index, entry, cause| {
            Error::Problems(vec![crate::Problem {
                file: document.file.path.clone(),
                place: document.place("categories", index, entry),
                cause,
            }])
        };
        entries
            .iter()
            .enumerate()
            .map(|(index, entry)| add(entry).map_err(|cause| refuse(index, entry, cause)))
            .collect()
    }

    /// The classes by id, with the objects renumbered to match.
    pub fn sort(self, records: &mut [Record]) -> Vec<Class> {
        let mut sorted = self.all.clone();
        sorted.sort_by_key(|class| class.id);
        for object in records.iter_mut().flat_map(|record| &mut record.objects) {
            let id = self.all[object.class as usize].id;
            object.class = sorted.partition_point(|class| class.id < id) as u32;
        }
        sorted
    }
}
