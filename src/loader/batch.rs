//! Batches, and the buffers that hold their values.

use std::sync::{Arc, Mutex, MutexGuard, PoisonError, Weak};

use crate::{Channel, Error, Object, Plan, Result, Size};

/// The type of a batch's values: `f32`, normalised, or `u8`, plain.
pub trait Element: Channel + Default + std::fmt::Debug {
    /// Whether the mean and standard deviation apply.
    const NORMALISED: bool;

    /// The nearest value.
    fn nearest(value: f32) -> Self;
}

impl Element for f32 {
    const NORMALISED: bool = true;

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        value
    }
}

impl Element for u8 {
    const NORMALISED: bool = false;

    #[inline(always)]
    fn nearest(value: f32) -> Self {
        (value + 0.5) as Self
    }
}

/// Images in one contiguous buffer, with their labels.
#[derive(Debug, PartialEq)]
#[non_exhaustive]
pub struct Batch<T = f32> {
    /// The values.
    pub pixels: Pixels<T>,
    /// Their dimensions, in the order of the layout.
    pub shape: [usize; 4],
    /// The width and height of each image with its padding.
    pub size: Size,
    /// One for each image.
    pub items: Vec<Item>,
}

/// What a batch knows of one image.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Item {
    /// Its index in the source.
    pub index: usize,
    /// Its width and height before the batch's padding.
    pub size: Size,
    /// Its boxes, classes and any masks, in the batch's pixels.
    pub objects: Vec<Object>,
    /// What was done to it. [`Plan::to_original`] maps a detection back to the scan.
    pub plan: Plan,
}

/// A batch's values, as a slice. The memory is reused for a later batch once this is dropped.
pub struct Pixels<T> {
    values: Vec<T>,
    len: usize,
    home: Weak<Pool<T>>,
}

impl<T> std::ops::Deref for Pixels<T> {
    type Target = [T];

    fn deref(&self) -> &[T] {
        &self.values[..self.len]
    }
}

impl<T> std::ops::DerefMut for Pixels<T> {
    fn deref_mut(&mut self) -> &mut [T] {
        &mut self.values[..self.len]
    }
}

impl<T: PartialEq> PartialEq for Pixels<T> {
    fn eq(&self, other: &Self) -> bool {
        **self == **other
    }
}

impl<T> std::fmt::Debug for Pixels<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pixels")
            .field("len", &self.len)
            .finish_non_exhaustive()
    }
}

impl<T> Drop for Pixels<T> {
    fn drop(&mut self) {
        if let Some(pool) = self.home.upgrade() {
            let mut free = pool.free();
            if free.len() < pool.limit {
                free.push(std::mem::take(&mut self.values));
            }
        }
    }
}

/// Buffers of dropped batches. Faulting in fresh pages would cost more than filling them.
pub(super) struct Pool<T> {
    free: Mutex<Vec<Vec<T>>>,
    limit: usize,
}

impl<T> Pool<T> {
    pub fn new(limit: usize) -> Arc<Self> {
        Arc::new(Self {
            free: Mutex::default(),
            limit,
        })
    }

    fn free(&self) -> MutexGuard<'_, Vec<Vec<T>>> {
        self.free.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// `len` values with leftover contents.
    pub fn take(self: &Arc<Self>, len: usize) -> Result<Pixels<T>>
    where
        T: Element,
    {
        let reused = self.free().pop().filter(|values| values.len() >= len);
        let values = reused
            .or_else(|| bytemuck::try_zeroed_vec(len).ok())
            .ok_or_else(|| {
                let mib = len.div_ceil((1 << 20) / size_of::<T>());
                let cause = format!(
                    "there is no memory for its {mib} MiB; lower `batch_size`, `size` or `prefetch`"
                );
                Error::invalid("batch", cause)
            })?;
        Ok(Pixels {
            values,
            len,
            home: Arc::downgrade(self),
        })
    }
}

impl<T> std::fmt::Debug for Pool<T> {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Pool")
            .field("limit", &self.limit)
            .finish_non_exhaustive()
    }
}
