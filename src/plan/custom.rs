//! Users' own operations.

use std::any::TypeId;
use std::collections::BTreeMap;
use std::sync::{Arc, PoisonError, RwLock};

use serde_json::Value;

use crate::pixels::Canvas;
use crate::{Error, Result};

type Painter = Arc<dyn Fn(Canvas<'_>, &Value) -> Result<()> + Send + Sync>;

static PAINTERS: RwLock<BTreeMap<String, (TypeId, Painter)>> = RwLock::new(BTreeMap::new());

/// Tells this process how to paint the [`Op::Custom`](super::Op::Custom) of this name, so that
/// plans that hold it replay. `paint` must depend on the pixels and the parameters alone.
///
/// [`register_transform`](crate::register_transform) has an example.
///
/// # Errors
///
/// If another function has the name. Registering the same one again changes nothing.
pub fn register_operation<F>(name: &str, paint: F) -> Result<()>
where
    F: Fn(Canvas<'_>, &Value) -> Result<()> + Send + Sync + 'static,
{
    let mut painters = PAINTERS.write().unwrap_or_else(PoisonError::into_inner);
    let entry = painters.entry(name.to_owned());
    let (registered, _) = entry.or_insert_with(|| (TypeId::of::<F>(), Arc::new(paint)));
    if *registered != TypeId::of::<F>() {
        let cause = "another function is registered under this name";
        return Err(Error::invalid(format_args!("operation {name:?}"), cause));
    }
    Ok(())
}

pub(super) fn painter(name: &str) -> Result<Painter, String> {
    let painters = PAINTERS.read().unwrap_or_else(PoisonError::into_inner);
    let found = painters.get(name).map(|(_, painter)| Arc::clone(painter));
    found.ok_or_else(|| {
        format!(
            "{name:?} is a user's own operation, and only the user's code can paint it; \
             pass that code to `register_operation` first"
        )
    })
}
