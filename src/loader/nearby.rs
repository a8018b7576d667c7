//! A sample's partners, from near it in the epoch's order, so that each scan is decoded once.
//!
//! The order is cut into blocks. A sample's partners are every [`STRIDE`]th of its block, which one
//! rank holds if the ranks number 1, 2, 4 or 8. They do not depend on the ranks in any case.

use std::collections::VecDeque;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use super::order::Order;
use crate::{Result, Sample, Source};

const STRIDE: usize = 8;

/// With this many positions in a block, a sample has seven partners.
const BLOCK: usize = 8 * STRIDE;

/// Samples start in order, so no new one needs an older block.
const KEPT_BLOCKS: usize = 2;

/// A larger scan is decoded for each use, which bounds the memory of a block.
const MOST_BYTES: usize = 16 << 20;

/// The scans of the blocks that are under way.
#[derive(Default)]
pub(super) struct Blocks {
    latest: Mutex<VecDeque<Arc<Block>>>,
    /// Until a transform asks for a partner, no scan is kept.
    are_needed: AtomicBool,
}

struct Block {
    positions: Range<usize>,
    /// `None` for one that is too large, or could not be read.
    scans: Vec<OnceLock<Option<Sample>>>,
}

impl Blocks {
    fn holding(&self, position: usize, len: usize) -> Arc<Block> {
        let positions = block_of(position, len);
        let mut latest = self.latest.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(block) = latest.iter().find(|block| block.positions == positions) {
            return Arc::clone(block);
        }
        let scans = positions.clone().map(|_| OnceLock::new()).collect();
        let block = Arc::new(Block { positions, scans });
        latest.push_front(Arc::clone(&block));
        latest.truncate(KEPT_BLOCKS);
        block
    }
}

/// The last block takes in the rest.
fn block_of(position: usize, len: usize) -> Range<usize> {
    let last = (len / BLOCK).saturating_sub(1);
    let number = (position / BLOCK).min(last);
    number * BLOCK..if number == last {
        len
    } else {
        (number + 1) * BLOCK
    }
}

/// The partners of one sample, as a source.
pub(super) struct Partners<'a> {
    source: &'a dyn Source,
    order: &'a Order,
    are_needed: &'a AtomicBool,
    block: Arc<Block>,
    own: usize,
    positions: Vec<usize>,
}

impl<'a> Partners<'a> {
    pub fn of(own: usize, source: &'a dyn Source, order: &'a Order, blocks: &'a Blocks) -> Self {
        let block = blocks.holding(own, order.len());
        let stride = if order.len() < BLOCK { 1 } else { STRIDE };
        let is_partner = |&position: &usize| {
            position % stride == own % stride && order.at(position).index != order.at(own).index
        };
        Self {
            source,
            order,
            are_needed: &blocks.are_needed,
            own,
            positions: block.positions.clone().filter(is_partner).collect(),
            block,
        }
    }

    /// The sample whose partners these are.
    pub fn load_own(&self) -> Result<Sample> {
        if self.are_needed.load(Relaxed) {
            self.load_shared(self.own)
        } else {
            self.source.load(self.order.at(self.own).index)
        }
    }

    fn load_shared(&self, position: usize) -> Result<Sample> {
        let load = || self.source.load(self.order.at(position).index);
        let mut loaded = None;
        let kept = self.block.scans[position - self.block.positions.start].get_or_init(|| {
            let sample = loaded.insert(load()).as_ref().ok();
            sample
                .filter(|sample| sample.image.bytes().len() <= MOST_BYTES)
                .cloned()
        });
        loaded.or_else(|| kept.clone().map(Ok)).unwrap_or_else(load)
    }
}

impl Source for Partners<'_> {
    fn len(&self) -> usize {
        self.positions.len()
    }

    fn load(&self, index: usize) -> Result<Sample> {
        self.are_needed.store(true, Relaxed);
        self.load_shared(self.positions[index])
    }

    fn key(&self, index: usize) -> String {
        self.source.key(self.order.at(self.positions[index]).index)
    }
}
