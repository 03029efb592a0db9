"""Telling the XML and JSON exports of labelling tools apart, and from other files, by what they hold."""

import json
import mmap
from pathlib import Path

from ..clips.clip import Clip
from ..files import check_size, read_lines
from .annotations import Annotations, LabelContext
from .coco_vid import read_coco_vid
from .cvat import read_cvat
from .label_studio import read_label_studio
from .malformed import reported
from .track import Entry
from .vaa import read_vaa

DOCUMENT_SUFFIXES = (".xml", ".json")
_MARKS = {b'"yolo_boxes"': read_vaa, b'"sequence"': read_label_studio, b'"videos"': read_coco_vid}


def read_document(path: Path) -> list[Entry]:
    """The labels in a file, clip by clip. Nothing for a file of another kind, which is not even parsed."""
    if not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as content, reported(path):
        if path.suffix.lower() == ".xml":
            if b"<annotations" not in content[:65536].replace(b"\0", b""):
                return []
            return read_cvat(check_size(path))
        if b"\0" in content[:16]:
            read_lines(path)  # names the encoding as the cause
        for mark, reader in _MARKS.items():
            if content.find(mark) >= 0 and (mark != b'"videos"' or content.find(b'"video_id"') >= 0):
                return reader(path, json.loads("\n".join(read_lines(path))))
    return []


def read_entry(entry: Entry, clip: Clip, context: LabelContext) -> Annotations:
    with reported(entry.file):
        return entry.read(clip, context)
