//! Worker threads.

use crate::{Error, Result};

const MAX_THREADS: usize = 1024;

/// The number of threads to start; 0 stands for one a core.
pub(crate) fn count(wanted: usize) -> Result<usize> {
    match wanted {
        0 => Ok(std::thread::available_parallelism().map_or(1, usize::from)),
        1..=MAX_THREADS => Ok(wanted),
        _ => Err(Error::invalid(
            "threads",
            format!("{wanted} is past the limit of {MAX_THREADS}"),
        )),
    }
}

/// A pool for one job. rayon's global pool would hang a process that forks, as Python's do.
pub(crate) fn pool(wanted: usize) -> Result<rayon::ThreadPool> {
    let builder = rayon::ThreadPoolBuilder::new()
        .num_threads(count(wanted)?)
        .thread_name(|index| format!("bgmix-{index}"));
    builder
        .build()
        .map_err(|cause| Error::invalid("threads", cause))
}
