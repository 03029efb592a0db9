"""Pairing each clip of a split with its labels."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from ultralytics.data.utils import img2label_paths
from ultralytics.utils import LOGGER, TQDM

from ..clips.cache import FrameCache
from ..clips.clip import Clip
from ..clips.decode import is_video
from ..clips.images import ImageClip, image_clips, is_image, sequence_name
from ..errors import TemporalError
from ..files import located
from ..labels.annotations import NO_BOXES, Annotations, LabelContext
from ..labels.clip_file import ClipFile, by_source
from ..labels.csv_file import read_csv
from ..labels.documents import read_entry
from ..labels.mot import read_mot
from ..labels.yolo_text import read_label_files, read_video_label_files
from .pairing import Labels, Pairing, TextFiles, file_of
from .sources import Sources


@dataclass(frozen=True)
class LabelledClip:
    """A clip with its labels. `numbers` are the frames that a window may use: all, unless the clip was cut."""

    clip: Clip
    labels: Annotations
    numbers: Sequence[int]

    def part(self, numbers: Sequence[int]) -> LabelledClip:
        frames = {number: self.labels.frames[number] for number in numbers if number in self.labels.frames}
        return LabelledClip(self.clip, replace(self.labels, frames=frames), numbers)

    def with_background(self, numbers: Sequence[int]) -> LabelledClip:
        """Count those of these frames that have no label entry as background."""
        frames = dict.fromkeys(numbers, NO_BOXES) | self.labels.frames
        return replace(self, labels=replace(self.labels, frames=dict(sorted(frames.items()))))


class LabelledClipReader:
    """Opens the clips among `sources` and reads their labels."""

    def __init__(self, sources: Sources, context: LabelContext, cache: FrameCache, fps: float | None) -> None:
        self._sources = sources
        self._context = context
        self._cache = cache
        self._fps = fps
        self._pairing = Pairing(sources)

    def read(self) -> list[LabelledClip]:
        for path, named_by in self._sources.missing.items():
            raise TemporalError(f"{named_by} names {path}, which does not exist. Restore it, or correct the path.")
        folders_and_videos = [*self._sources.mot_folders, *self._sources.videos]
        opened = (
            self._mot(path) if path.is_dir() else self._video(path)
            for path in TQDM(folders_and_videos, desc="Reading clips", leave=False)
        )
        clips = self._with_clip_files([*filter(None, opened), *self._images()])
        if unclaimed := self._pairing.left_over():
            raise TemporalError(
                f"{unclaimed[0]} holds labels for a video or an image that is missing, or past the last frame "
                f"({len(unclaimed)} such files in all). Restore it under the same name, or move the labels away."
            )
        return clips

    def labels_of(self, clip: Clip) -> Annotations:
        """The labels that lie with one of `Sources.all_clips`, if any."""
        for folder in {*clip.path.parents[:2]} & {*self._sources.mot_folders}:
            return self._mot(folder).labels
        if isinstance(clip, ImageClip):
            alone = len({sequence_name(file) for file in clip.path.parent.glob("[!.]*") if is_image(file)}) == 1
            return self._of_images(clip, clip.files, alone).labels
        return self._labelled(clip, self._pairing.of_video(clip.path) or TextFiles([])).labels

    @cached_property
    def _clip_files(self) -> dict[Path, ClipFile]:
        return by_source(file for file in map(ClipFile.load, self._sources.clip_files) if file.frames)

    def _with_clip_files(self, clips: list[LabelledClip]) -> list[LabelledClip]:
        """`clips` and those that the labeller's files name, which may lie anywhere."""
        for labelled in clips:
            if labelled.labels.frames and (file := self._clip_files.get(located(labelled.clip.path))):
                raise TemporalError(
                    f"{labelled.clip.path} has two sets of labels, its own and {file.path}. "
                    "Train on the labeller's data.yaml, or keep its folder out of this one."
                )
        for file in self._clip_files.values():
            self._check_boxes_suffice(file.path)
            clip = self._source_of(file)
            clips.append(LabelledClip(clip, file.annotations(clip, self._context), clip.numbers))
        return clips

    def _source_of(self, file: ClipFile) -> Clip:
        if not file.source.is_file():
            raise TemporalError(
                f"{file.path} labels {file.source}, which does not exist. Restore it, or start 'yolo-temporal label' "
                "with its new place as source=."
            )
        if is_video(file.source):
            return self._cache.open_video(file.source)
        clips = image_clips(_with_neighbours({file.source}), self._fps)
        return next(clip for clip in clips if file.source in clip.files.values())

    def _video(self, video: Path) -> LabelledClip | None:
        labels = self._pairing.of_video(video)
        if labels is None and located(video) in self._clip_files:
            return None
        if labels is None and not self._context.unlabeled_is_background:
            LOGGER.warning(f"{video} is left out: it has no file or folder of labels named {video.stem}.")
            return None
        return self._labelled(self._cache.open_video(video), labels or TextFiles([]))

    def _labelled(self, clip: Clip, labels: Labels) -> LabelledClip:
        if isinstance(labels, TextFiles):
            return LabelledClip(clip, read_video_label_files(labels.files, clip, self._context), clip.numbers)
        file = file_of(labels)
        if file.suffix.lower() != ".xml" or self._context.task == "pose":
            self._check_boxes_suffice(file)
        read = (
            read_csv(labels, clip, self._context)
            if isinstance(labels, Path)
            else read_entry(labels, clip, self._context)
        )
        if not read.frames:
            LOGGER.warning(f"{file} labels no frame of {clip.path.name}.")
        return LabelledClip(clip, read, clip.numbers)

    def _mot(self, folder: Path) -> LabelledClip:
        self._check_boxes_suffice(folder)
        clips: list[Clip] = [*image_clips(filter(is_image, (folder / "img1").glob("[!.]*")), self._fps)]
        clips = clips or [self._cache.open_video(video) for video in folder.glob("[!.]*") if is_video(video)]
        if len(clips) != 1:
            raise TemporalError(
                f"{folder} has gt/gt.txt and {len(clips)} clips. "
                "Put the frames in img1/, numbered and of one size, or one video beside gt/."
            )
        return LabelledClip(clips[0], read_mot(folder / "gt" / "gt.txt", clips[0], self._context), clips[0].numbers)

    def _check_boxes_suffice(self, labels: Path) -> None:
        if self._context.task != "detect":
            raise TemporalError(
                f"{labels} holds only boxes or points, and task={self._context.task} needs more. "
                "Use a detection model, or YOLO text files for that task."
            )

    def _images(self) -> Iterator[LabelledClip]:
        """Images in folders, and those in list files together with their unlisted neighbours as context."""
        listed, in_folders = self._sources.listed_images, set(self._sources.images)
        clips = image_clips(in_folders | _with_neighbours(listed), self._fps)
        clips_in = Counter(clip.path.parent for clip in clips)
        for clip in clips:
            targets = {number: file for number, file in clip.files.items() if file in in_folders or file in listed}
            yield self._of_images(clip, targets, alone=clips_in[clip.path.parent] == 1)

    def _of_images(self, clip: ImageClip, targets: dict[int, Path], alone: bool) -> LabelledClip:
        paths = map(Path, img2label_paths([str(file) for file in targets.values()]))
        files = {number: path for number, path in zip(targets, paths, strict=True) if path.is_file()}
        self._pairing.take_files(files.values())
        if not files and (labels := self._pairing.of_images(clip, alone)):
            return replace(self._labelled(clip, labels).part(list(targets)), numbers=clip.numbers)
        labelled = LabelledClip(clip, read_label_files(files, self._context), clip.numbers)
        return labelled.with_background([n for n, file in targets.items() if file in self._sources.listed_images])


def _with_neighbours(images: set[Path]) -> set[Path]:
    """These images, and the others of their clips."""
    sequences = set(map(sequence_name, images))
    siblings = (file for folder in {file.parent for file in images} for file in folder.iterdir())
    return {file for file in siblings if is_image(file) and sequence_name(file) in sequences}
