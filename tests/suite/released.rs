//! What earlier releases stored still opens, and replays to the same pixels.

use std::path::Path;

use bgmix::dataset::{Dataset, Provenance, read_image};
use bgmix::{Bank, Pipeline, SimdLevel};

#[test]
fn plans_of_version_1_replay_to_the_same_pixels() {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/data/released/15befb8");
    Pipeline::from_file(stored.join("config.json")).unwrap();
    let bank = Bank::new(Dataset::open(stored.join("input")).unwrap().splits()[0].clone());
    let lines = std::fs::read_to_string(stored.join("output/plans.jsonl")).unwrap();
    assert_eq!(lines.lines().count(), 80);
    for line in lines.lines() {
        let provenance: Provenance = serde_json::from_str(line).unwrap();
        assert_eq!(serde_json::to_string(&provenance).unwrap(), line);
        let expected = read_image(stored.join("output").join(&provenance.image)).unwrap();
        for level in SimdLevel::available() {
            let remade = level.force(|| provenance.remake(&bank)).unwrap();
            assert_eq!(remade.image, expected, "{line} on {}", level.name());
        }
    }
}
