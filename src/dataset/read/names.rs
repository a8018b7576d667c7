//! Class names: those that a file lists, and those that objects carry.

use std::collections::{BTreeMap, HashMap};

use super::data_yaml::DataYaml;
use super::files::{File, MAX_NAMES_BYTES, composed, folded, lines};
use super::findings::{Findings, Repair};
use super::parsed::Parsed;
use crate::text::read_text;
use crate::{Error, Result};

/// The names by index, if any file gives them. YAML files outrank text files, and files of the same
/// kind must agree.
pub(super) fn listed(yamls: &[DataYaml], text_files: &[File]) -> Result<Option<Vec<String>>> {
    let mut lists: Vec<(&File, Vec<String>)> = yamls
        .iter()
        .filter_map(|yaml| Some((&yaml.file, yaml.names.clone()?)))
        .collect();
    if lists.is_empty() {
        for file in text_files {
            let text = read_text(&file.path, MAX_NAMES_BYTES)?;
            let names = lines(&text).map(|(_, name)| name.to_owned()).collect();
            lists.push((file, names));
        }
    }
    if let Some([(first, _), (other, _)]) = lists.array_windows().find(|[a, b]| a.1 != b.1) {
        return Err(Error::file(
            &first.path,
            format!(
                "its class names differ from those in {}; keep one, or open a YAML file itself",
                other.key
            ),
        ));
    }
    Ok(lists
        .pop()
        .map(|(_, names)| Vec::from_iter(names.iter().map(|name| composed(name))))
        .filter(|names| !names.is_empty()))
}

/// Sets the class of each object that carries a name. Returns the listed names, followed by the
/// others in sorted order.
///
/// Spellings of one name are one class, unless the list tells them apart.
pub(super) fn assign_classes(
    listed: Vec<String>,
    images: &mut [Parsed],
    findings: &mut Findings,
) -> Vec<String> {
    let mut uses: BTreeMap<String, usize> = BTreeMap::new();
    for name in images.iter().flat_map(|parsed| &parsed.names) {
        *uses.entry(composed(name)).or_default() += 1;
    }
    let preferred = preferred_spellings(&listed, &uses);
    let respelled = uses.iter().filter(|(name, _)| preferred[name] != *name);
    findings.repaired(
        Repair::ClassSpelling,
        respelled.map(|(_, count)| count).sum(),
    );

    let mut indices: HashMap<&String, u32> = listed.iter().zip(0..).collect();
    let mut names = listed.clone();
    for name in uses.keys().filter(|name| preferred[name] == *name) {
        indices.entry(name).or_insert_with(|| {
            names.push(name.clone());
            names.len() as u32 - 1
        });
    }
    for parsed in images {
        for (object, name) in parsed.objects.iter_mut().zip(&parsed.names) {
            object.class = indices[preferred[&composed(name)]];
        }
    }
    names
}

/// For each name in use, the spelling that stands for it: the listed one, or else the commonest.
fn preferred_spellings<'a>(
    listed: &'a [String],
    uses: &'a BTreeMap<String, usize>,
) -> HashMap<&'a String, &'a String> {
    let mut listed_spellings: HashMap<String, Vec<&String>> = HashMap::new();
    for name in listed {
        listed_spellings.entry(plain(name)).or_default().push(name);
    }
    let mut commonest: HashMap<String, &String> = HashMap::new();
    for (name, count) in uses {
        let best = commonest.entry(plain(name)).or_insert(name);
        if *count > uses[*best] {
            *best = name;
        }
    }
    let preferred = |name: &'a String| match listed_spellings.get(&plain(name)).map(Vec::as_slice) {
        None => commonest[&plain(name)],
        Some(&[only]) => only,
        Some(_) => name,
    };
    uses.keys().map(|name| (name, preferred(name))).collect()
}

/// What all spellings of a name share: `folding knife` for `Folding_Knife`.
pub(super) fn plain(name: &str) -> String {
    folded(name).replace(['_', '-'], " ")
}
