"""COCO-VID: COCO with `videos`, whose `images` have a `video_id` and a `frame_id` from 0."""

from collections import defaultdict
from functools import partial
from pathlib import Path
from typing import Any

from ..clips.clip import Clip
from ..clips.images import ImageClip, frame_number
from ..errors import TemporalError
from .annotations import Annotations, LabelContext, check_frame, pixel_box
from .track import Entry


def read_coco_vid(path: Path, document: dict[str, Any]) -> list[Entry]:
    names = {category["id"]: category["name"] for category in document["categories"]}
    objects, images = defaultdict(list), defaultdict(list)
    for annotation in document.get("annotations", ()):
        if not annotation.get("iscrowd") and not annotation.get("ignore"):
            objects[annotation["image_id"]].append(
                (annotation["id"], names[annotation["category_id"]], annotation["bbox"])
            )
    for image in document["images"]:
        images[image["video_id"]].append({**image, "objects": objects[image["id"]]})
    return [
        Entry(path, (video.get("name") or video["file_name"],), partial(_read, path, own), own[0].get("file_name", ""))
        for video in document["videos"]
        if (own := images[video["id"]])
    ]


def _read(path: Path, images: list[dict[str, Any]], clip: Clip, context: LabelContext) -> Annotations:
    """Every listed image is labelled. Crowds and ignored objects are dropped."""
    by_name = isinstance(clip, ImageClip)
    if not by_name and context.first_frame is None and min(image["frame_id"] for image in images) == 1:
        raise TemporalError(
            f"{path}: the frames of {clip.path.name} start at frame_id 1, where COCO-VID has 0. "
            "Put 'first_frame: 0' or 'first_frame: 1' in the data YAML."
        )
    rows = {}
    for image in images:
        written = frame_number(Path(image["file_name"])) if by_name else image["frame_id"]
        first = clip.numbers[0] if by_name else context.first_frame or 0
        number = check_frame(written, first, clip.numbers, f"{path}, image {image['id']}", clip.path)
        shape = image.get("height", clip.shape[0]), image.get("width", clip.shape[1])
        rows[number] = [
            pixel_box(context.class_id(name, where := f"{path}, annotation {key}"), box, shape, where)
            for key, name, box in image["objects"]
        ]
    return Annotations.from_rows(rows)
