"""`yolo-temporal link`: give labelled stills back the video that they were cut from, and so their neighbours."""

import json
import shutil
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from ultralytics.data.utils import img2label_paths
from ultralytics.utils import LOGGER, TQDM, YAML

from ..clips.search import Match, StillSearch
from ..data.corpus import SPLITS, Corpus
from ..data.sources import Sources
from ..errors import TemporalError, one_of
from ..files import check_absent, new_folder, write_text
from ..labels.annotations import NO_BOXES, TASKS, LabelContext
from ..labels.yolo_text import format_rows, read_label_files

_VAL_FRACTION = 0.2


@dataclass
class Links:
    """What became of each still. `data` is the new data YAML."""

    data: Path
    linked: dict[Path, tuple[Path, int]] = field(default_factory=dict)  # to its video and frame, from 0
    copies: dict[Path, Path] = field(default_factory=dict)  # to the still that was kept in its place
    unlinked: dict[Path, str] = field(default_factory=dict)  # to the reason


def link(
    data: str | Path | None = None,
    videos: str | Path | None = None,
    out: str | Path = "linked",
    split_by: str = "still",
    task: str = "detect",
) -> Links:
    """Find each still of `data` in `videos` by its content, and write a data set of those videos at `out`.

    Args:
        split_by: "still" keeps each still in its split. "video" holds out whole videos, so that none is in two.
        task: What the labels are for: detect, segment, pose or obb.
    """
    if not data or not videos:
        raise TemporalError("link needs data=stills.yaml and videos=FOLDER.")
    by_video = one_of("split_by", split_by, ("still", "video")) == "video"
    out = check_absent(Path(out))
    corpus = Corpus.load(str(data), task=one_of("task", task, TASKS))
    split_of = _stills(corpus)
    files = Sources.find(str(Path(videos).absolute())).all_videos()
    if not split_of or not files:
        raise TemporalError(f"{data} has no images." if files else f"{videos} holds no video. Give their folder.")
    paths = map(Path, img2label_paths([str(still) for still in split_of]))
    label_files = {position: path for position, path in enumerate(paths) if path.is_file()}
    labels = read_label_files(label_files, corpus.context)

    search = StillSearch(list(split_of))
    for video in TQDM(files, desc=f"Looking for {len(split_of)} stills"):
        search.scan(video)
    links = _sorted_out(Links(out / "data.yaml"), list(split_of), search.matches)
    if not links.linked:
        raise TemporalError(f"None of the {len(split_of)} stills of {data} is a frame of the videos in {videos}.")

    folder_of = {video: f"{position:03d}" for position, video in enumerate(files)}  # videos may share a name
    splits_of = defaultdict(set)
    with new_folder(out) as root:
        for position, (still, split) in enumerate(split_of.items()):
            if still in links.linked:
                match, split = search.matches[still], "train" if by_video else split
                splits_of[match.video].add(split)
                rows = labels.frames.get(position, NO_BOXES), labels.outlines.get(position, [])
                _write(root / split / folder_of[match.video], match, *rows, corpus.context)
        splits: dict[str, object] = {split: split for split in SPLITS if (root / split).is_dir()}
        if "val" not in splits:
            splits |= {"val_fraction": _VAL_FRACTION} | ({"split_by": "time"} if len(splits_of) == 1 else {})
        YAML.save(root / "data.yaml", splits | corpus.class_keys)
        report = {
            key: {str(still): value for still, value in getattr(links, key).items()}
            for key in ("unlinked", "copies", "linked")
        }
        write_text(root / "links.json", json.dumps(report, indent=1, default=str, ensure_ascii=False))
    _log(links, shared=sum(len(splits) > 1 for splits in splits_of.values()))
    return links


def _stills(corpus: Corpus) -> dict[Path, str]:
    """Each image with its split. One that is in several keeps the last, so that it is never trained on."""
    found = {split: Sources.find(corpus.data[split]) for split in SPLITS if corpus.data.get(split)}
    if corpus.data["val"] == corpus.data["train"]:
        del found["val"]
    return {
        still: split for split, sources in found.items() for still in sorted({*sources.images, *sources.listed_images})
    }


def _sorted_out(links: Links, stills: list[Path], matches: dict[Path, Match]) -> Links:
    kept: dict[object, Path] = {}
    certain = [
        still for still in stills if still in matches and matches[still].is_the_frame and not matches[still].rival
    ]
    for still in sorted(certain, key=lambda still: matches[still].error):
        frame = matches[still].video, matches[still].number
        if kept.setdefault(frame, still) == still:
            links.linked[still] = frame
            kept[_roboflow_source(still) or frame] = still
        else:
            links.copies[still] = kept[frame]
    for still in stills:
        if still in links.linked or still in links.copies:
            continue
        if original := kept.get(_roboflow_source(still)):
            links.copies[still] = original
        elif (match := matches.get(still)) and match.is_the_frame:
            links.unlinked[still] = f"it fits both frame {match.number} of {match.video} and {match.rival}"
        else:
            links.unlinked[still] = "no frame looks the same"
    return links


def _roboflow_source(still: Path) -> str | None:
    """What Roboflow's augmented copies of one image share in their names."""
    return still.name.partition(".rf.")[0] if ".rf." in still.name else None


def _write(folder: Path, match: Match, boxes: np.ndarray, outlines: list[np.ndarray], context: LabelContext) -> None:
    """Put the video in `folder`, as a link where that is allowed, and the still's labels beside it."""
    if not (video := folder / match.video.name).exists():
        folder.mkdir(parents=True)
        try:
            video.symlink_to(match.video)
        except OSError:
            shutil.copy2(match.video, video)
    corner, size = np.reshape(match.content, (2, 2))
    low, high = (((boxes[:, 1:3] + side * boxes[:, 3:] / 2 - corner) / size).clip(0, 1) for side in (-1, 1))
    boxes = np.hstack([boxes[:, :1], (low + high) / 2, high - low])
    points = [outline.reshape(-1, 3 if context.task == "pose" else 2) for outline in outlines]
    outlines = [np.hstack([((each[:, :2] - corner) / size).clip(0, 1), each[:, 2:]]).ravel() for each in points]
    write_text(folder / video.stem / f"frame_{match.number:06d}.txt", format_rows(boxes, outlines, context))


def _log(links: Links, shared: int) -> None:
    for still, reason in links.unlinked.items():
        LOGGER.info(f"Not linked: {still}: {reason}")
    LOGGER.info(
        f"{len(links.linked)} stills linked, {len(links.copies)} copies dropped, {len(links.unlinked)} not linked. "
        f"{links.data.with_name('links.json')} lists them.\nTrain with: yolo-temporal train data={links.data}"
    )
    if shared:
        LOGGER.warning(f"{shared} videos have stills in several splits, which flatters validation. Use split_by=video.")
