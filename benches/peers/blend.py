"""SPM and CPM beside OpenCV and a plain copy."""

from collections.abc import Callable, Iterator
from pathlib import Path

import bgmix
import painters
from measure import DRAWS, SEED, SIZES, Image, criterion, microseconds, require_close, table, times

Painter = Callable[[Image, painters.Op], object]

Times = dict[str, dict[str, float]]

ROUNDS = 3
OPENCV_COLOR: list[Painter] = [painters.color_patch_by_transform, painters.color_patch_by_fill]
TRANSFORMS = {
    "SPM": bgmix.SelfPatchMixup(),
    "CPM": bgmix.ColorPatchMixup(),
    "BGM": bgmix.BackgroundMixup(self_patch_probability=1, color_patch_probability=1),
}


def scans(data: Path | None) -> Iterator[tuple[str, bgmix.Sample]]:
    for width, height in SIZES:
        yield f"generated {width}x{height}", bgmix.SyntheticBags(1, (width, height), SEED)[0]
    if data:
        for name, split in ("pidray-yolo", None), ("opixray-yolo", "test"), ("sixray-voc", "train"):
            yield name, bgmix.Dataset(data / name, split)[0]


def time_peer(sample: bgmix.Sample, transform: bgmix.Transform, spm: Painter, cpm: Painter) -> float:
    """Check that the painters give our output from our plans, then time only their painting."""

    outputs = [transform(sample.image, sample.boxes, seed=SEED, index=index) for index in range(DRAWS)]
    plans = [output.plan.ops for output in outputs if output.plan]

    def paint(image: Image, index: int) -> Image:
        for op in plans[index]:
            (spm if "from" in op else cpm)(image, op)
        return image

    for index, output in enumerate(outputs[:4]):
        require_close(output.image, paint(sample.image.copy(), index), len(plans[index]), f"plan {index}")
    image = sample.image.copy()
    return microseconds(lambda index: paint(image, index))


def least(measure: Callable[[], Times]) -> Times:
    """Return each case's least time over a few rounds, since a shared machine is slow for seconds at a time."""
    rounds = [measure() for _ in range(ROUNDS)]
    return {
        group: {case: min(each[group][case] for each in rounds) for case in rounds[0][group]} for group in rounds[0]
    }


def apply(data: Path | None) -> None:
    def measure() -> Times:
        found = criterion("blend", "apply")
        for scan, sample in scans(data):
            for name, transform in TRANSFORMS.items():
                colour = OPENCV_COLOR[:1] if name == "SPM" else OPENCV_COLOR
                opencv = min(time_peer(sample, transform, painters.self_patch, cpm) for cpm in colour)
                found[scan][f"{name} in OpenCV"] = opencv
        return found

    rows = [
        [scan, *(f"{case[name]:,.1f} ({times(case[f'{name} in OpenCV'] / case[name])})" for name in TRANSFORMS)]
        for scan, case in least(measure).items()
    ]
    table("A whole `apply` call in µs, and its gain over OpenCV", ["scan", *TRANSFORMS], rows)


def kernels(_: Path | None) -> None:
    rows = []
    for name, case in least(lambda: criterion("blend", "patch")).items():
        slower = max(case[f"{kind} transmit"] / case[f"{kind} alpha"] for kind in ("SPM", "CPM"))
        blend = max(case["SPM alpha"], case["CPM alpha"])
        rows.append(
            [name, case["copy"], case["SPM alpha"], case["CPM alpha"], times(blend / case["copy"]), times(slower)]
        )
    header = ["patch", "row copy", "SPM", "CPM", "slower of the two ÷ copy", "`transmit` ÷ alpha"]
    table("One patch, in µs", header, rows)


def from_python(data: Path | None) -> None:
    rust = criterion("blend", "apply")
    rows = [
        _python_row(scan, name, sample, rust[scan][name])
        for scan, sample in scans(data)
        for name in ("SPM", "CPM")
        if sample.image.size < 10**7
    ]
    header = ["scan", "transform", "Rust", "Python", "added", "OpenCV, drawing too", "gain"]
    table("`apply` from Python, in µs", header, rows)


def _python_row(scan: str, name: str, sample: bgmix.Sample, rust: float) -> list[object]:
    image, boxes, listed, apply = sample.image.copy(), sample.boxes, sample.boxes.tolist(), TRANSFORMS[name].apply
    plans = [apply(image, boxes, SEED, 0, index).ops for index in range(DRAWS)]
    ours = microseconds(lambda index: apply(image, boxes, seed=SEED, index=index))
    # The peer draws patches of its own but paints ours, so that both blend as many pixels.
    drawing = microseconds(lambda _: painters.draw_spm(image, listed) if name == "SPM" else painters.draw_cpm(image))

    def painting(paint: Painter) -> float:
        return microseconds(lambda index: [paint(image, op) for op in plans[index]])

    peer = drawing + min(map(painting, [painters.self_patch] if name == "SPM" else OPENCV_COLOR))
    return [scan, name, rust, ours, f"{ours - rust:+.1f}", peer, times(peer / ours)]
