"""`yolo-temporal superframes`: three grey frames as the R, G and B of ordinary images or video, for other tools."""

import json
import re
from collections.abc import Iterator, Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import numpy as np
from ultralytics.utils import LOGGER, TQDM, YAML

from ..clips.clip import ASSUMED_FPS, Clip
from ..clips.encode import write_video
from ..clips.pixels import encoded, frame_channels, superframe
from ..clips.video import VideoClip
from ..data.corpus import Corpus
from ..data.samples import Sample, list_samples
from ..errors import TemporalError, one_of
from ..files import check_absent, new_folder
from ..keys import Options
from ..labels.annotations import TASKS
from ..labels.yolo_text import format_rows
from ..window import Window

_COCO_FOLDERS = {"train": "train", "val": "valid", "test": "test"}  # as Roboflow and RF-DETR name them


def superframes(
    data: str | Path | None = None,
    source: str | Path | None = None,
    out: str | Path | None = None,
    step: int | None = None,
    offsets: Sequence[int] | None = None,
    format: str = "yolo",
    image: str = "png",
    task: str = "detect",
    label_step: int | list[int] | None = None,
) -> Path:
    """Write the labelled frames of `data`, or every frame of the video `source`, as superframes at `out`.

    Args:
        format: The labels, as "yolo" or "coco".
        image: "png", or "jpg" for JPEG with colour at full resolution.
        task: What the labels of `data` are for: detect, segment, pose or obb.
    """
    if bool(data) == bool(source):
        raise TemporalError("superframes needs one of data=clips.yaml and source=video.mp4.")
    spacing = {key: value for key, value in (("step", step), ("offsets", offsets)) if value is not None}
    window = Window.from_keys({**spacing, "fusion": "superframe"})
    one_of("format", format, ("yolo", "coco"))
    one_of("image", image, ("png", "jpg"))
    one_of("task", task, TASKS)
    out = Path(out or (f"{Path(source).stem}_superframes.mp4" if source else "superframes"))
    check_absent(out)
    if source:
        clip = VideoClip(Path(source))
        windows = [window.frame_numbers(number, 0, clip.numbers[-1]) for number in clip.numbers]
        write_video(
            out,
            TQDM(_pictures(clip, windows, window), total=len(windows)),
            clip.fps or ASSUMED_FPS,
            "yuv444p",
            crf="12",
        )
    else:
        corpus = Corpus.load(str(data), Options(label_step=label_step), task=task)
        write_data_set(corpus, window.counted_at(corpus.training_rate), out, format, image)
    LOGGER.info(f"Superframes of {window} saved to {out}")
    return out


def write_data_set(corpus: Corpus, window: Window, out: Path, format: str, image: str) -> None:
    """Write every split, so that `out` appears only once it is whole."""
    splits = [split for split in _COCO_FOLDERS if corpus.data.get(split)]
    with new_folder(out) as root:
        for split in splits:
            samples = list_samples(corpus, split, window, lambda shape: shape, f"{split}: ")
            folder = root / (_COCO_FOLDERS[split] if format == "coco" else f"images/{split}")
            files = list(TQDM(_write_images(samples, window, folder, image), total=len(samples), desc=split))
            if format == "coco":
                (folder / "_annotations.coco.json").write_text(json.dumps(_coco(samples, files, corpus)))
            else:
                _write_yolo_labels(samples, files, root / "labels" / split, corpus)
        if format == "yolo":
            header = f"# Superframes. A model trained on them predicts on video with: {window}\n"
            YAML.save(root / "data.yaml", {split: f"images/{split}" for split in splits} | corpus.class_keys, header)


def _pictures(clip: Clip, windows: list[list[int]], window: Window) -> Iterator[np.ndarray]:
    """The BGR superframe of each window, in one pass over the clip. The windows must move forward."""
    needed = sorted({number for numbers in windows for number in numbers})
    frames, held = zip(needed, clip.read(needed), strict=True), {}
    for numbers in windows:
        while max(numbers) not in held:
            number, frame = next(frames)
            held[number] = frame_channels(frame, window)
        held = {number: grey for number, grey in held.items() if number >= min(numbers)}
        yield superframe([held[number] for number in numbers])


def _write_images(samples: list[Sample], window: Window, folder: Path, suffix: str) -> Iterator[Path]:
    folder.mkdir(parents=True)
    for position, (clip, group) in enumerate(groupby(samples, key=lambda sample: sample.frames.clip)):
        of_clip = list(group)
        name = re.sub(r"\W+", "_", clip.path.stem)
        for sample, picture in zip(of_clip, _pictures(clip, [s.numbers for s in of_clip], window), strict=True):
            file = folder / f"clip{position:03d}_{name}_{sample.target:06d}.{suffix}"
            file.write_bytes(encoded(picture, file.suffix))
            yield file


def _write_yolo_labels(samples: list[Sample], files: list[Path], folder: Path, corpus: Corpus) -> None:
    folder.mkdir(parents=True)
    for sample, file in zip(samples, files, strict=True):
        (folder / f"{file.stem}.txt").write_text(format_rows(sample.boxes, sample.outlines, corpus.context))


def _coco(samples: list[Sample], files: list[Path], corpus: Corpus) -> dict[str, Any]:
    images: list[dict[str, Any]] = []
    annotations: list[dict[str, Any]] = []
    for sample, file in zip(samples, files, strict=True):
        height, width = sample.frames.shape
        images.append({"id": len(images) + 1, "file_name": file.name, "width": width, "height": height})
        for row, (class_id, x, y, w, h) in enumerate((sample.boxes * [1, width, height, width, height]).tolist()):
            entry = {"id": len(annotations) + 1, "image_id": len(images), "category_id": int(class_id) + 1}
            outline: dict[str, Any] = {}
            if corpus.context.task == "pose":
                keypoints = sample.outlines[row].reshape(-1, 3) * [width, height, 1]
                outline = {"keypoints": keypoints.ravel().tolist(), "num_keypoints": int((keypoints[:, 2] > 0).sum())}
            elif sample.outlines:
                outline = {"segmentation": [(sample.outlines[row].reshape(-1, 2) * [width, height]).ravel().tolist()]}
            annotations.append({**entry, "bbox": [x - w / 2, y - h / 2, w, h], "area": w * h, "iscrowd": 0, **outline})
    categories = [{"id": index + 1, "name": name, "supercategory": ""} for index, name in corpus.data["names"].items()]
    return {"images": images, "annotations": annotations, "categories": categories}
