//! Matching a bank's classes with those of the samples that it is used on.

use std::sync::Arc;

use crate::sample::Source;
use crate::{Error, Result};

/// From the class numbers of a bank's source to those that its objects get.
#[derive(Clone)]
pub(super) struct ClassMap {
    /// The names of the new numbers.
    names: Arc<[String]>,
    /// The new number of each of the source's classes, unless it is excluded. `None` as long as
    /// numbers pass as they are.
    numbers: Option<Arc<[Option<u32>]>>,
}

impl ClassMap {
    pub fn identity(names: &[String]) -> Self {
        Self {
            names: names.into(),
            numbers: None,
        }
    }

    pub fn names(&self) -> &[String] {
        &self.names
    }

    pub fn numbers_as(&self, other: &Self) -> bool {
        self.numbers().eq(other.numbers())
    }

    /// The number that an object of this class gets, unless it is excluded.
    pub fn map(&self, class: u32) -> Result<Option<u32>> {
        let Some(numbers) = &self.numbers else {
            return Ok(Some(class));
        };
        numbers.get(class as usize).copied().ok_or_else(|| {
            let cause = format!("it has no name, as the bank names only {}", numbers.len());
            Error::invalid(format_args!("class {class}"), cause)
        })
    }

    fn numbers(&self) -> impl Iterator<Item = Option<u32>> {
        let count = self
            .numbers
            .as_ref()
            .map_or(self.names.len(), |numbers| numbers.len());
        (0..count as u32).map(|class| self.map(class).unwrap_or_default())
    }

    /// The number of one of the bank's names. A bank without names calls its classes by their
    /// numbers.
    pub fn number_of(&self, name: &str) -> Result<u32> {
        let as_number = self.names.is_empty().then(|| name.parse().ok()).flatten();
        as_number.map_or_else(|| self.position_of(name), Ok)
    }

    fn position_of(&self, name: &str) -> Result<u32> {
        find(name, &self.names).ok_or_else(|| {
            let cause = format!("it has no class {name:?}; its classes are {:?}", self.names);
            Error::invalid("bank", cause)
        })
    }

    pub fn renamed(
        &self,
        pairs: impl IntoIterator<Item = (impl AsRef<str>, impl Into<String>)>,
    ) -> Result<Self> {
        let mut names = self.names.to_vec();
        let mut new_names = Vec::new();
        for (name, new_name) in pairs {
            let new_name: String = new_name.into();
            names[self.position_of(name.as_ref())? as usize] = new_name.clone();
            new_names.push(new_name);
        }
        Ok(self.merged(names, &new_names))
    }

    /// With these `names`. Classes that share one of the `new_names` become one.
    fn merged(&self, names: Vec<String>, new_names: &[String]) -> Self {
        let mut distinct: Vec<String> = Vec::new();
        let mut merged = Vec::new();
        for name in names {
            let earlier = || distinct.iter().position(|other| *other == name);
            let known = new_names.contains(&name).then(earlier).flatten();
            merged.push(known.unwrap_or(distinct.len()) as u32);
            distinct.extend(known.is_none().then_some(name));
        }
        let numbers = if distinct.len() == merged.len() {
            self.numbers.clone()
        } else {
            let renumber = |number: Option<u32>| Some(merged[number? as usize]);
            Some(self.numbers().map(renumber).collect())
        };
        Self {
            names: distinct.into(),
            numbers,
        }
    }

    pub fn without(&self, name: &str) -> Result<Self> {
        let excluded = self.position_of(name)?;
        let numbers = self
            .numbers()
            .map(|number| number.filter(|&number| number != excluded));
        Ok(Self {
            names: Arc::clone(&self.names),
            numbers: Some(numbers.collect()),
        })
    }

    pub fn matched(&self, names: Arc<[String]>, source: &dyn Source) -> Result<Self> {
        if self.names.is_empty() && any_object(source, |_| true).is_some() {
            let cause = format!("its classes have no names to match with {names:?}; name them");
            return Err(Error::invalid("bank", cause));
        }
        let own_names: Vec<Option<&String>> = self
            .numbers()
            .map(|number| self.names.get(number? as usize))
            .collect();
        let numbers: Arc<[Option<u32>]> =
            own_names.iter().map(|&name| find(name?, &names)).collect();

        // Exports often list a class that nothing has, and that one needs no match.
        let unmatched = |class: usize| {
            own_names
                .get(class)
                .copied()
                .flatten()
                .filter(|_| numbers[class].is_none())
        };
        let lacking: Vec<&String> = (0..numbers.len()).filter_map(unmatched).collect();
        if !lacking.is_empty()
            && any_object(source, |class| unmatched(class as usize).is_some()).is_some()
        {
            let cause = format!(
                "its classes {lacking:?} have no match among {names:?}; rename or exclude each in the bank"
            );
            return Err(Error::invalid("bank", cause));
        }
        Ok(Self {
            names,
            numbers: Some(numbers),
        })
    }
}

/// The index of `name`, or else of the only name that differs from it in case or outer spaces.
fn find(name: &str, names: &[String]) -> Option<u32> {
    let numbered = || (0..).zip(names);
    if let Some((number, _)) = numbered().find(|(_, other)| *other == name) {
        return Some(number);
    }
    let fold = |name: &str| name.trim().to_lowercase();
    let mut alike = numbered().filter(|(_, other)| fold(other) == fold(name));
    let (number, _) = alike.next()?;
    alike.next().is_none().then_some(number)
}

/// The index of the first readable image that has an object of a `wanted` class.
pub(super) fn any_object(source: &dyn Source, wanted: impl Fn(u32) -> bool) -> Option<usize> {
    (0..source.len()).find(|&image| {
        let objects = source.objects(image);
        objects.is_ok_and(|objects| objects.iter().any(|object| wanted(object.class)))
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn classes_that_only_share_a_name_keep_their_numbers() {
        let classes = ClassMap::identity(&["Gun", "Gun", "Knife"].map(String::from));
        let renamed = classes.renamed([("Knife", "Blade")]).unwrap();
        assert!(renamed.numbers().eq([Some(0), Some(1), Some(2)]));
    }

    #[test]
    fn classes_renamed_alike_become_one() {
        let classes = ClassMap::identity(&["Gun", "Knife", "Wrench"].map(String::from));
        let renamed = classes.renamed([("Knife", "Gun")]).unwrap();
        assert_eq!(renamed.names(), ["Gun", "Wrench"]);
        assert!(renamed.numbers().eq([Some(0), Some(0), Some(1)]));
    }
}
