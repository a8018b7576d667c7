//! Sets of pixels at one bit each, so that growing or combining them costs next to nothing.

use std::ops::Range;

const WORD: usize = u64::BITS as usize;

/// Pixels side by side in one row.
#[derive(Clone)]
pub(crate) struct Run {
    pub y: usize,
    pub xs: Range<usize>,
}

/// Some of a window's pixels.
#[derive(Clone, PartialEq)]
pub(crate) struct Bits {
    size: [usize; 2],
    /// Words in a row. Each row ends in at least one clear bit, which keeps it from the next.
    stride: usize,
    words: Vec<u64>,
}

impl Bits {
    pub fn empty(size: [usize; 2]) -> Self {
        let stride = size[0] / WORD + 1;
        let words = vec![0; stride * size[1]];
        Self {
            size,
            stride,
            words,
        }
    }

    /// The pixels whose values, given row by row, pass the test.
    pub fn select<T>(size: [usize; 2], values: &[T], test: impl Fn(&T) -> bool) -> Self {
        let mut mask = Self::empty(size);
        let rows = mask.words.chunks_mut(mask.stride);
        for (words, values) in rows.zip(values.chunks(size[0])) {
            for (word, values) in words.iter_mut().zip(values.chunks(WORD)) {
                let bits = values.iter().map(|value| u64::from(test(value)));
                *word = bits.enumerate().map(|(x, bit)| bit << x).sum();
            }
        }
        mask
    }

    pub fn from_runs(size: [usize; 2], runs: impl IntoIterator<Item = Run>) -> Self {
        let mut mask = Self::empty(size);
        for Run { y, mut xs } in runs {
            while !xs.is_empty() {
                let offset = xs.start % WORD;
                let length = xs.len().min(WORD - offset);
                let bits = u64::MAX >> (WORD - length);
                mask.words[y * mask.stride + xs.start / WORD] |= bits << offset;
                xs.start += length;
            }
        }
        mask
    }

    pub fn size(&self) -> [usize; 2] {
        self.size
    }

    pub fn area(&self) -> usize {
        self.words
            .iter()
            .map(|word| word.count_ones() as usize)
            .sum()
    }

    /// From the top, then from the left.
    pub fn runs(&self) -> Vec<Run> {
        let mut runs = Vec::with_capacity(self.words.len());
        for (y, row) in self.words.chunks(self.stride).enumerate() {
            let mut start = None;
            for (column, &word) in row.iter().enumerate() {
                let to_the_left = word << 1 | u64::from(start.is_some());
                let mut changes = word ^ to_the_left;
                while changes != 0 {
                    let x = column * WORD + changes.trailing_zeros() as usize;
                    match start.take() {
                        Some(left) => runs.push(Run { y, xs: left..x }),
                        None => start = Some(x),
                    }
                    changes &= changes - 1;
                }
            }
        }
        runs
    }

    /// Each pixel's index in the window.
    pub fn pixels(&self) -> impl Iterator<Item = usize> {
        let width = self.size[0];
        let indices = move |Run { y, xs }| y * width + xs.start..y * width + xs.end;
        self.runs().into_iter().flat_map(indices)
    }

    /// Whether each pixel of the window is in the set, row by row.
    pub fn to_bools(&self) -> Vec<bool> {
        let mut bools = vec![false; self.size[0] * self.size[1]];
        self.pixels().for_each(|at| bools[at] = true);
        bools
    }

    /// The columns and the rows that hold pixels.
    pub fn bounds(&self) -> Option<[Range<usize>; 2]> {
        let runs = self.runs();
        let left = runs.iter().map(|run| run.xs.start).min()?;
        let right = runs.iter().map(|run| run.xs.end).max()?;
        Some([left..right, runs.first()?.y..runs.last()?.y + 1])
    }

    pub fn and(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours & theirs)
    }

    pub fn or(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours | theirs)
    }

    pub fn without(&self, other: &Self) -> Self {
        self.combine(other, |ours, theirs| ours & !theirs)
    }

    pub fn inverse(&self) -> Self {
        self.combine(self, |word, _| !word).trimmed()
    }

    /// With all pixels up to `steps` away. Every second step goes diagonally too, which makes the
    /// reach about round.
    pub fn grown(&self, steps: usize) -> Self {
        (0..steps).fold(self.clone(), |mask, step| match step % 2 {
            0 => mask.wider().with_rows_next_to(&mask),
            _ => mask.with_neighbours(),
        })
    }

    /// With all eight neighbours of each pixel.
    pub fn with_neighbours(&self) -> Self {
        let wider = self.wider();
        wider.clone().with_rows_next_to(&wider)
    }

    pub fn shrunk(&self, steps: usize) -> Self {
        self.inverse().grown(steps).inverse()
    }

    /// Without what is no more than twice `radius` thick.
    pub fn opened(&self, radius: usize) -> Self {
        self.shrunk(radius).grown(radius)
    }

    /// Without gaps that are no more than twice `radius` wide.
    pub fn closed(&self, radius: usize) -> Self {
        self.grown(radius).shrunk(radius)
    }

    fn wider(&self) -> Self {
        let mut wider = self.combine(self, |word, _| word | word << 1 | word >> 1);
        for (word, before) in wider.words[1..].iter_mut().zip(&self.words) {
            *word |= before >> (WORD - 1);
        }
        for (word, after) in wider.words.iter_mut().zip(&self.words[1..]) {
            *word |= after << (WORD - 1);
        }
        wider.trimmed()
    }

    /// With the pixels just above and below those of `other`.
    fn with_rows_next_to(mut self, other: &Self) -> Self {
        for (word, above) in self.words[self.stride..].iter_mut().zip(&other.words) {
            *word |= above;
        }
        for (word, below) in self.words.iter_mut().zip(&other.words[self.stride..]) {
            *word |= below;
        }
        self
    }

    /// With the bits past each row's end cleared again.
    fn trimmed(mut self) -> Self {
        let in_window = (1 << (self.size[0] % WORD)) - 1;
        for row in self.words.chunks_mut(self.stride) {
            row[self.stride - 1] &= in_window;
        }
        self
    }

    fn combine(&self, other: &Self, rule: impl Fn(u64, u64) -> u64) -> Self {
        let pairs = self.words.iter().zip(&other.words);
        let words = pairs.map(|(&ours, &theirs)| rule(ours, theirs)).collect();
        Self { words, ..*self }
    }
}
