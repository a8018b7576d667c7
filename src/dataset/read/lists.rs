//! Files that list images: VOC's `ImageSets`, SIXray's CSV files and OPIXray's occlusion levels.

use super::files::{File, MAX_LABEL_BYTES, lines, stem};
use super::findings::line;
use super::json::Number;
use super::listing::Listing;
use crate::text::read_text;
use crate::{Error, Problem, Result};

/// Outside `ImageSets`, only files whose names start so are taken for lists.
const LIST_PREFIXES: [&str; 3] = ["train", "val", "test"];

/// What Ultralytics puts before those names when it divides a folder.
const AUTOSPLIT: &str = "autosplit_";

/// A line with this many words is an object's label, not an image's name.
const LABEL_WORDS: usize = 5;

pub(super) struct List {
    pub file: File,
    /// The folder that holds `ImageSets`, with its slash, if the list lies in there.
    pub image_sets_of: Option<String>,
    /// The classes that a CSV file's header names.
    pub columns: Vec<String>,
    pub entries: Vec<Entry>,
}

pub(super) struct Entry {
    pub line: usize,
    /// The image as written: a stem, a file name or a path.
    pub name: String,
    /// In a CSV file, the columns that say that the image holds their class.
    pub present: Option<Vec<usize>>,
}

impl Entry {
    pub fn stem(&self) -> &str {
        stem(&self.name)
    }

    /// The folder that holds the image, if the entry says.
    pub fn folder_name(&self) -> Option<&str> {
        self.name.rsplit(['/', '\\']).nth(1)
    }
}

impl List {
    /// The split or subset that it lists.
    pub fn name(&self) -> &str {
        self.file.stem().trim_start_matches(AUTOSPLIT)
    }

    /// The folder below `ImageSet` in which SIXray keeps one way of dividing its images.
    pub fn variant(&self) -> Option<&str> {
        let (_, below) = split_at_image_sets(&self.file)?;
        Some(below).filter(|below| !below.is_empty() && !below.eq_ignore_ascii_case("main"))
    }
}

/// All lists, with SIXray's variants in numerical order.
pub(super) fn read(listing: &Listing) -> Result<Vec<List>> {
    let mut lists = Vec::new();
    for file in listing.text.iter().chain(&listing.csv) {
        match split_at_image_sets(file) {
            // VOC's other tasks divide the images in their own ways.
            Some((_, "Action" | "Layout" | "Segmentation")) => {}
            Some((owner, _)) => lists.extend(parse(file)?.map(|list| List {
                image_sets_of: Some(owner.to_owned()),
                ..list
            })),
            // Elsewhere a file of this name may be anything, so it has no faults.
            None if has_list_name(file) => lists.extend(parse(file).ok().flatten()),
            None => {}
        }
    }
    lists.sort_by_key(|list| list.variant().map(str::len));
    Ok(lists)
}

/// Whether a text file without an image is a list or a README, rather than a stray label.
pub(super) fn is_beside_labels(file: &File) -> bool {
    let is_list = |text: String| {
        lines(&text).all(|(_, line)| line.split_whitespace().count() < LABEL_WORDS)
            && lines(&text).next().is_some()
    };
    file.stem().to_lowercase().starts_with("readme")
        || split_at_image_sets(file).is_some()
        || (file.has_extension(&["txt"])
            && (has_list_name(file) || !file.has_label_folder())
            && read_text(&file.path, MAX_LABEL_BYTES).is_ok_and(is_list))
}

fn has_list_name(file: &File) -> bool {
    let starts_with = |prefix: &str| {
        let start = file
            .name()
            .trim_start_matches(AUTOSPLIT)
            .get(..prefix.len());
        start.is_some_and(|start| start.eq_ignore_ascii_case(prefix))
    };
    LIST_PREFIXES.into_iter().any(starts_with)
}

/// The folders above and below `ImageSets`, if the file lies in one.
fn split_at_image_sets(file: &File) -> Option<(&str, &str)> {
    let folder = file.folder();
    let mut start = 0;
    for part in folder.split('/') {
        if part.eq_ignore_ascii_case("imagesets") || part.eq_ignore_ascii_case("imageset") {
            let below = &folder[start + part.len()..];
            return Some((&folder[..start], below.trim_start_matches('/')));
        }
        start += part.len() + 1;
    }
    None
}

fn parse(file: &File) -> Result<Option<List>> {
    let text = read_text(&file.path, MAX_LABEL_BYTES)?;
    let mut list = List {
        file: file.clone(),
        image_sets_of: None,
        columns: Vec::new(),
        entries: Vec::new(),
    };
    if file.has_extension(&["csv"]) {
        parse_rows(&text, &mut list)?;
        return Ok(Some(list));
    }
    for (line, name) in lines(&text) {
        let words: Vec<&str> = name.split_whitespace().collect();
        // VOC's lists for one class, such as `knife_train.txt`, flag every image.
        let is_flagged = matches!(words[..], [_, "1" | "0" | "-1"]) && !has_list_name(file);
        if is_flagged || words.len() >= LABEL_WORDS {
            return Ok(None);
        }
        list.entries.push(Entry {
            line,
            name: name.trim_matches('"').to_owned(),
            present: None,
        });
    }
    Ok(Some(list).filter(|list| !list.entries.is_empty()))
}

/// Rows of a name, then 1 or −1 for each class. Above the first may stand a title and a header.
fn parse_rows(text: &str, list: &mut List) -> Result<()> {
    for (number, row) in lines(text) {
        let mut cells: Vec<&str> = row
            .split([',', ';', '\t'])
            .map(|cell| cell.trim().trim_matches(['"', '\'']).trim())
            .collect();
        while cells.pop_if(|cell| cell.is_empty()).is_some() {}
        let Some((name, flags)) = cells.split_first() else {
            continue;
        };
        // A header is wider than its title, so a later row of its width is an image's.
        let is_heading = list.entries.is_empty()
            && (list.columns.is_empty() || flags.len() > list.columns.len())
            && flags.iter().all(|flag| Number::parse(flag).is_err());
        if is_heading {
            list.columns = flags.iter().map(|&name| name.to_owned()).collect();
            continue;
        }
        let present = present_columns(flags).map_err(|cause| {
            Error::Problems(vec![Problem {
                file: list.file.path.clone(),
                place: line(number),
                cause,
            }])
        })?;
        list.entries.push(Entry {
            line: number,
            name: (*name).to_owned(),
            present: Some(present),
        });
    }
    if list.entries.is_empty() {
        let cause = "it has no row of an image's name, then 1 or -1 for each class";
        return Err(Error::file(&list.file.path, cause));
    }
    Ok(())
}

fn present_columns(flags: &[&str]) -> Result<Vec<usize>, String> {
    if flags.is_empty() {
        return Err("a row needs an image's name, then 1 or -1 for each class".to_owned());
    }
    let mut present = Vec::new();
    for (column, flag) in flags.iter().enumerate() {
        match Number::parse(flag).map(Number::whole) {
            Ok(Some(1)) => present.push(column),
            Ok(Some(0 | -1)) => {}
            _ if flag.is_empty() => {}
            _ => return Err(format!("{flag:?} is not 1 or -1")),
        }
    }
    Ok(present)
}
