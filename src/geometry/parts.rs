//! The connected parts of a mask.

use crate::geometry::bits::{Bits, Run};

/// A mask's runs, sorted into parts that touch each other nowhere, not even diagonally.
pub(crate) struct Parts {
    size: [usize; 2],
    runs: Vec<Run>,
    /// For each run, the first run of its part, which names the part.
    names: Vec<usize>,
}

impl Parts {
    pub fn of(mask: &Bits) -> Self {
        let runs = mask.runs();
        let mut names = Vec::from_iter(0..runs.len());
        // The first run that can still touch the current one from the row above.
        let mut first = 0;
        for (index, run) in runs.iter().enumerate() {
            while (runs[first].y + 1, runs[first].xs.end) < (run.y, run.xs.start) {
                first += 1;
            }
            let touches =
                |&above: &usize| runs[above].y < run.y && runs[above].xs.start <= run.xs.end;
            for above in (first..index).take_while(touches) {
                let [ours, theirs] = [index, above].map(|run| root(&mut names, run));
                names[ours.max(theirs)] = ours.min(theirs);
            }
        }
        // Links point backwards, so one pass in order resolves them all.
        for index in 0..names.len() {
            names[index] = names[names[index]];
        }
        Self {
            size: mask.size(),
            runs,
            names,
        }
    }

    /// The part with the most pixels; empty if there is none.
    pub fn largest(&self) -> Bits {
        let areas = self.areas();
        let largest = (0..areas.len()).max_by_key(|&name| areas[name]);
        self.keep(|name| Some(name) == largest)
    }

    /// The parts of at most this many pixels.
    pub fn up_to(&self, area: usize) -> Bits {
        let areas = self.areas();
        self.keep(|name| areas[name] <= area)
    }

    /// The parts that share a pixel with `other`.
    pub fn meeting(&self, other: &Bits) -> Bits {
        let mut meets = vec![false; self.runs.len()];
        let mut index = 0;
        for shared in self.keep(|_| true).and(other).runs() {
            while (self.runs[index].y, self.runs[index].xs.end) < (shared.y, shared.xs.end) {
                index += 1;
            }
            meets[self.names[index]] = true;
        }
        self.keep(|name| meets[name])
    }

    /// By the parts' names.
    fn areas(&self) -> Vec<usize> {
        let mut areas = vec![0; self.runs.len()];
        for (run, &name) in self.runs.iter().zip(&self.names) {
            areas[name] += run.xs.len();
        }
        areas
    }

    fn keep(&self, test: impl Fn(usize) -> bool) -> Bits {
        let named = self.runs.iter().zip(&self.names);
        let kept = named.filter(|&(_, &name)| test(name));
        Bits::from_runs(self.size, kept.map(|(run, _)| run.clone()))
    }
}

/// Follows the links from a run to the first run of its part, and shortens them on the way.
fn root(links: &mut [usize], mut run: usize) -> usize {
    while links[run] != run {
        links[run] = links[links[run]];
        run = links[run];
    }
    run
}
