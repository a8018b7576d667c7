//! What the benchmarks share. `benches/peers` runs the same cases, and reads criterion's estimates.
#![allow(dead_code, reason = "each benchmark uses a part")]

use std::path::PathBuf;
use std::time::Duration;

use bgmix::{Seed, Size, synthetic::Bags};
use criterion::measurement::WallTime;
use criterion::{BenchmarkGroup, Criterion, SamplingMode, Throughput};

pub const SEED: Seed = Seed::new(42);

/// Calls in one iteration, each with its own draws, so that no one plan's branches are learnt.
pub const DRAWS: u64 = 16;

pub const SIZES: [Size; 3] = [[440, 448], [1225, 954], [4000, 3000]];

pub fn bags(size: Size) -> Bags {
    Bags::new(3, size, SEED).expect("a valid size")
}

/// The folder of real datasets, if there is one.
pub fn data() -> Option<PathBuf> {
    std::env::var_os("BGMIX_DATA").map(PathBuf::from)
}

/// Short runs, since there are hundreds of cases.
pub fn criterion() -> Criterion {
    Criterion::default()
        .sample_size(10)
        .nresamples(2000)
        .warm_up_time(Duration::from_millis(50))
        .measurement_time(Duration::from_millis(200))
}

/// A group whose iterations each make this many calls.
pub fn group<'a>(
    criterion: &'a mut Criterion,
    name: &str,
    calls: u64,
) -> BenchmarkGroup<'a, WallTime> {
    let mut group = criterion.benchmark_group(name);
    group
        .sampling_mode(SamplingMode::Flat)
        .throughput(Throughput::Elements(calls));
    group
}
