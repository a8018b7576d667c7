//! Pixel storage that is reused, because faulting in fresh pages costs more than most transforms.

use std::cell::RefCell;
use std::marker::PhantomData;

use super::Depth;

/// How many dropped buffers a thread keeps, and the largest that it keeps.
const SPARE_COUNT: usize = 4;
const SPARE_BYTES: usize = 64 << 20;

thread_local! {
    static SPARES: RefCell<Vec<Buffer>> = const { RefCell::new(Vec::new()) };
}

pub enum Buffer {
    U8(Vec<u8>),
    U16(Vec<u16>),
    F32(Vec<f32>),
    /// Someone else's values, which are only read.
    Shared(Depth, Box<dyn AsRef<[u8]> + Send + Sync>),
}

/// Shows values as bytes.
pub(super) struct AsBytes<V, T>(pub V, pub PhantomData<T>);

impl<V: AsRef<[T]>, T: bytemuck::Pod> AsRef<[u8]> for AsBytes<V, T> {
    fn as_ref(&self) -> &[u8] {
        bytemuck::cast_slice(self.0.as_ref())
    }
}

/// Evaluates `$body` with the vector inside a buffer, or `$other` if it is shared.
macro_rules! with_values {
    ($buffer:expr, $values:ident => $body:expr, $shared:pat => $other:expr) => {
        match $buffer {
            Buffer::U8($values) => $body,
            Buffer::U16($values) => $body,
            Buffer::F32($values) => $body,
            Buffer::Shared(_, $shared) => $other,
        }
    };
}

impl Buffer {
    pub(super) fn bytes(&self) -> &[u8] {
        with_values!(self, values => bytemuck::cast_slice(values), shared => (**shared).as_ref())
    }

    /// A shared buffer has none to write.
    pub(super) fn bytes_mut(&mut self) -> &mut [u8] {
        with_values!(self, values => bytemuck::cast_slice_mut(values), _ => &mut [])
    }

    pub(super) fn shrink_to_fit(&mut self) {
        with_values!(self, values => values.shrink_to_fit(), _ => ());
    }

    pub(super) fn is_shared(&self) -> bool {
        matches!(self, Self::Shared(..))
    }

    fn depth(&self) -> Depth {
        match self {
            Self::U8(_) => Depth::U8,
            Self::U16(_) => Depth::U16,
            Self::F32(_) => Depth::F32,
            Self::Shared(depth, _) => *depth,
        }
    }

    fn capacity_in_bytes(&self) -> usize {
        with_values!(self, values => values.capacity(), _ => 0) * self.depth().bytes()
    }
}

impl Default for Buffer {
    fn default() -> Self {
        Self::U8(Vec::new())
    }
}

/// The channel types that a [`Buffer`] holds. It also seals `Channel`.
pub trait Stored: Sized {
    fn store(values: Vec<Self>) -> Buffer;
    fn retrieve(buffer: Buffer) -> Option<Vec<Self>>;
}

macro_rules! stored {
    ($($channel:ty => $variant:ident),*) => {$(
        impl Stored for $channel {
            fn store(values: Vec<Self>) -> Buffer {
                Buffer::$variant(values)
            }

            fn retrieve(buffer: Buffer) -> Option<Vec<Self>> {
                if let Buffer::$variant(values) = buffer { Some(values) } else { None }
            }
        }
    )*};
}
stored!(u8 => U8, u16 => U16, f32 => F32);

/// A buffer that joins its thread's spares when dropped.
pub(super) struct Recycled(pub Buffer);

impl Recycled {
    /// A buffer of this many bytes, with leftover contents.
    pub fn take(depth: Depth, bytes: usize) -> Self {
        let len = bytes / depth.bytes();
        // A spare of more than twice the size would waste memory in a scan that is kept.
        let suits = |spare: &Buffer| {
            spare.depth() == depth && (bytes..=2 * bytes).contains(&spare.capacity_in_bytes())
        };
        let spare = SPARES.try_with(|spares| {
            let mut spares = spares.borrow_mut();
            spares
                .iter()
                .rposition(suits)
                .map(|index| spares.remove(index))
        });
        Self(match (spare.ok().flatten(), depth) {
            (Some(mut spare), _) => {
                with_values!(&mut spare, values => values.resize(len, Default::default()), _ => ());
                spare
            }
            (None, Depth::U8) => Buffer::U8(vec![0; len]),
            (None, Depth::U16) => Buffer::U16(vec![0; len]),
            (None, Depth::F32) => Buffer::F32(vec![0.0; len]),
        })
    }
}

impl Clone for Recycled {
    fn clone(&self) -> Self {
        let mut copy = Self::take(self.0.depth(), self.0.bytes().len());
        copy.0.bytes_mut().copy_from_slice(self.0.bytes());
        copy
    }
}

impl Drop for Recycled {
    fn drop(&mut self) {
        let buffer = std::mem::take(&mut self.0);
        if (1..=SPARE_BYTES).contains(&buffer.capacity_in_bytes()) {
            // While the thread exits there are no spares, and the buffer is freed instead.
            let _ = SPARES.try_with(|spares| {
                let mut spares = spares.borrow_mut();
                if spares.len() == SPARE_COUNT {
                    spares.remove(0);
                }
                spares.push(buffer);
            });
        }
    }
}
