//! Short runs of the whole program on generated bags.

use std::path::Path;
use std::process::{Command, Output};

/// A config of the test's own, since how fast the loss falls depends on it.
const CONFIG: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/short_run.json");

fn train(out: &Path, more: &[&str]) -> Output {
    let mut command = Command::new(env!("CARGO_BIN_EXE_bgmix-train"));
    command
        .args([
            "--bags", "200", "--size", "64", "--batch", "4", "--epochs", "6", "--out",
        ])
        .arg(out)
        .args(["--config", CONFIG])
        .args(more)
        .output()
        .unwrap()
}

fn losses(output: &Output) -> Vec<f64> {
    assert!(
        output.status.success(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    String::from_utf8_lossy(&output.stdout)
        .lines()
        .filter_map(|line| line.split_once("loss ")?.1.split(',').next()?.parse().ok())
        .collect()
}

#[test]
fn the_loss_falls_and_a_resumed_run_goes_the_same_way() {
    let [whole, parted] = [(); 2].map(|()| tempfile::tempdir().unwrap());
    let straight = losses(&train(whole.path(), &[]));
    assert!(
        straight.len() == 6 && straight[5] < 0.85 * straight[0],
        "{straight:?}"
    );
    assert!(
        ["evaluation.json", "detections.png", "epoch-6/model.bpk"]
            .iter()
            .all(|name| whole.path().join(name).is_file())
    );

    let resumed = [
        losses(&train(parted.path(), &["--stop-after", "3"])),
        losses(&train(parted.path(), &["--resume"])),
    ]
    .concat();
    assert_eq!(resumed, straight);

    for (more, cause) in [
        (&[][..], "not empty"),
        (&["--resume", "--seed", "1"], "began with seed = 0"),
    ] {
        assert!(String::from_utf8_lossy(&train(parted.path(), more).stderr).contains(cause));
    }
}
