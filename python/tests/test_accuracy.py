"""The accuracy study's own arithmetic, and that its published results are today's."""

import json
import sys
from pathlib import Path

import numpy as np
import pytest
import timm
from scipy import stats

import bgmix

STUDY = Path(__file__).parents[2] / "benches" / "accuracy"
sys.path.insert(0, str(STUDY))

import data as study_data  # noqa: E402
import design  # noqa: E402
import intervals  # noqa: E402
import report  # noqa: E402
import results  # noqa: E402
import run  # noqa: E402
import scoring  # noqa: E402


def arm(aps, resampled):
    return {seed: {"ap": ap, "resampled": row} for seed, (ap, row) in enumerate(zip(aps, resampled, strict=True))}


def test_without_noise_from_the_scans_an_interval_is_the_paired_t_tests():
    ours, theirs = [14.0, 12.5, 15.1], [11.0, 11.2, 12.0]
    steady = np.zeros((3, 50))
    estimate = intervals.gain(arm(ours, steady), arm(theirs, steady))
    expected = stats.ttest_rel(ours, theirs).confidence_interval()
    assert (estimate.mean - estimate.margin, estimate.mean + estimate.margin) == pytest.approx(expected)


def test_intervals_cover_the_true_gain_nineteen_times_in_twenty():
    rng = np.random.default_rng(0)
    nothing = arm(np.zeros(3), np.zeros((3, 200)))
    covered = []
    for _ in range(1000):
        aps = 2 + rng.normal(0, 0.5) + rng.normal(0, 0.5, 3)
        estimate = intervals.gain(arm(aps, aps[:, None] + rng.normal(0, 0.5, 200)), nothing)
        covered.append(abs(estimate.mean - 2) < estimate.margin)
    assert 0.93 < np.mean(covered) < 0.98


def test_a_resample_scores_as_a_set_of_those_scans():
    bags = bgmix.SyntheticBags(30, (160, 120))
    rng = np.random.default_rng(0)
    guesses = [
        (bag.boxes + rng.uniform(-2, 2, bag.boxes.shape), bag.labels, rng.random(len(bag.boxes))) for bag in bags
    ]
    found = [
        scoring.Found(
            [scoring._entry(*row) for row in zip(bag.boxes, bag.labels, strict=True)],
            [scoring._entry(box, label) | {"score": score} for box, label, score in zip(*guess, strict=True)],
        )
        for bag, guess in zip(bags, guesses, strict=True)
    ]
    scores = scoring.score(found, len(bags.classes), resamples=1)
    drawn = np.random.RandomState(0).randint(30, size=30).tolist()
    for scans, ap in (range(30), scores["ap"]), (drawn, scores["resampled"][0]):
        named = [dict(zip(("boxes", "labels", "scores"), guesses[index], strict=True)) for index in scans]
        assert ap == pytest.approx(100 * bgmix.evaluate(bags.select(scans), named).ap, abs=0.01)


def test_a_copy_or_mirror_image_of_a_scored_scan_is_not_trained_on():
    blocks = np.random.default_rng(0).integers(0, 256, (3, 8, 8, 3), np.uint8)
    first, second, third = blocks.repeat(8, 1).repeat(8, 2)

    def source(*images):
        return bgmix.Samples([(image, [[1, 1, 9, 9]], [0]) for image in images], ["knife"])

    test, train = study_data.without_duplicates([source(first, second), source(first // 2, second[:, ::-1], third)])
    assert len(test) == 2
    assert [scan.image.tolist() for scan in train] == [third.tolist()]


def test_hiding_the_masks_changes_nothing_else():
    bags = bgmix.SyntheticBags(3, (160, 120))
    for bag, bare in zip(bags, study_data.without_masks(bags), strict=True):
        assert bag.masks is not None and bare.masks is None
        for field in "image", "boxes", "labels":
            assert np.array_equal(getattr(bag, field), getattr(bare, field))


@pytest.fixture
def small_study(tmp_path):
    setting = {"folder": "bags", "tests": ["easy", "hard"], "held_out": 4, "scans": 16, "epochs": 2}
    study = {
        "datasets": {"bags": setting | {"train_view": ["shrink"], "scored_view": ["shrink"]}},
        "steps": {"shrink": {"type": "resize", "width": 64, "height": 64}, "turn": {"type": "quarter_turn"}},
        "arms": {"baseline": {"steps": []}, "geometry": {"steps": ["turn"], "closing": []}},
        "search": [{"arms": ["baseline"], "seeds": [0], "lengths": [1, 1]}],
        "test": [{"arms": ["baseline", "geometry"], "seeds": [0, 1]}],
    }
    (tmp_path / "study.json").write_text(json.dumps(study))
    return tmp_path / "study.json"


def test_a_study_runs_repeats_and_reports(small_study, monkeypatch):
    folder = small_study.parent
    for seed, (split, count) in enumerate({"train": 60, "easy": 5, "hard": 5}.items()):
        bags = bgmix.SyntheticBags(count, (160, 120), seed)
        bgmix.augment(bags, bgmix.Sequence([]), folder / split, format="yolo")
        for part in "images", "labels":
            (folder / "bags" / part).mkdir(parents=True, exist_ok=True)
            (folder / split / part).rename(folder / "bags" / part / split)
    (folder / "bags" / "classes.txt").write_text("\n".join(bags.classes))
    create = timm.create_model
    monkeypatch.setattr(timm, "create_model", lambda name, pretrained: create(name))
    monkeypatch.setattr(run, "RESAMPLES", 3)
    # Generated bags all have much the same outline.
    monkeypatch.setattr(study_data, "SAME_BAG", 0.999)

    study = design.load(small_study)
    assert len(design.runs(study, "search")) == 1
    for stage, name in design.STAGES.items():
        for planned in design.runs(study, stage):
            assert results.find(results.load(folder / name), planned) is None
            results.append(folder / name, run.execute(planned, folder))
            stored = results.find(results.load(folder / name), planned)
            assert stored["scored"] == ({"easy": 5, "hard": 5} if stage == "test" else {"held_out": 4})
    report.write(study, folder, STUDY / "tables.md", folder / "accuracy.md")
    assert "| `bags` | `easy`: AP, gain | `hard`: AP, gain |" in (folder / "accuracy.md").read_text()


def test_the_schedule_has_each_datasets_own_first_seed():
    runs = [
        {"dataset": dataset, "arm": "baseline", "seed": seed, "epochs": 8, "ap": ap, "ap50": 2 * ap}
        for dataset, seed, ap in [("a", 1, 9.0), ("a", 0, 1.0), ("b", 5, 3.0)]
    ]
    assert report._schedule(runs).splitlines()[2:] == ["| `a` | 8 | 1.0 | 2.0 |", "| `b` | 8 | 3.0 | 6.0 |"]


def test_a_study_without_finished_runs_says_so(small_study):
    page = small_study.with_name("accuracy.md")
    report.write(design.load(small_study), small_study.parent, STUDY / "tables.md", page)
    assert "There are no such runs." in page.read_text()


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ('["turn"]', '["trun"]', "'trun' is needed"),
        ('["baseline", "geometry"]', '["baseline"]', "no geometry run"),
        ("quarter_turn", "half_turn", "half_turn"),
        ('"closing"', '"closng"', "arms.geometry.closng"),
        ('"held_out": 4', '"held_out": 0', "datasets.bags.held_out"),
        ('"scans": 16', '"scans": 8', "datasets.bags.scans"),
        ("[0, 1]", "3", "test.0.seeds"),
        ("[0, 1]", "[0]", "an interval needs two"),
        ("[0, 1]", '[0, 1], "lengths": [2]', "only for the search"),
        ('["baseline", "geometry"]', '["geometry"]', "no arm to compare"),
    ],
)
def test_a_faulty_study_is_refused_before_any_training(small_study, old, new, cause):
    small_study.write_text(small_study.read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"(?s)study.json: .*{cause}"):
        design.load(small_study)


def test_the_page_reports_every_planned_run_with_todays_presets(tmp_path):
    study = design.load(STUDY / "study.json")
    for stage, name in design.STAGES.items():
        stored = results.load(STUDY / name)
        assert [planned for planned in design.runs(study, stage) if results.find(stored, planned) is None] == []
    report.write(study, STUDY, STUDY / "page.md", tmp_path / "accuracy.md")
    assert (tmp_path / "accuracy.md").read_text() == (STUDY.parents[1] / "docs" / "accuracy.md").read_text()
