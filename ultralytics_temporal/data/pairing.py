"""Which label files belong to which clip. Where that is not certain, nothing is paired."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..clips.decode import is_video
from ..clips.images import ImageClip, is_image
from ..errors import TemporalError
from ..files import natural_key
from ..labels.csv_file import is_label_csv
from ..labels.documents import read_document
from ..labels.track import Entry
from ..labels.yolo_text import is_frame_label, name_prefix
from .sources import Sources, label_folder

_CSV_ENDINGS = ("", "_ball", "_predict_ball")  # TrackNet's
_CSV_FOLDERS = ("csv", "ball_trajectory")
_EXPORT_FOLDERS = ("obj_*_data", "labels", "labels/[tT]rain", "labels/[vV]al*", "labels/[tT]est")  # CVAT's and VAA's


@dataclass(frozen=True)
class TextFiles:
    files: list[Path]


type Labels = Path | Entry | TextFiles  # a CSV, part of a document, or a file for each frame


class _Folder:
    """A folder's files, indexed once so that pairing takes no longer than listing."""

    def __init__(self, path: Path) -> None:
        files = sorted(path.glob("[!.]*"))
        self.has_one_video = sum(map(is_video, files)) == 1
        self.csv_by_stem = _grouped((file.stem.casefold(), file) for file in files if file.suffix.lower() == ".csv")
        self.text_by_prefix = _grouped((name_prefix(file).casefold(), file) for file in files if is_frame_label(file))


class Pairing:
    """Finds the labels of each clip among `sources`, and remembers which were taken."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._taken: set[Path | Entry] = set()
        self._folder = cache(_Folder)
        self._videos_by_stem = _grouped((video.stem.casefold(), video) for video in sources.videos)

    @property
    def holds_clips(self) -> bool:
        """Whether this is data that stock cannot read, rather than an image data set with a stray video in it."""
        sources = self._sources
        if sources.mot_folders or sources.clip_files or sources.missing_videos:
            return True
        if not sources.images and not sources.listed_images:
            return bool(sources.videos or sources.label_files)
        if any(map(self.of_video, sources.videos)):
            return True
        if not sources.images or any(map(is_frame_label, sources.label_files)):
            return False
        return any(map(is_label_csv, sources.label_files)) or bool(self._entries_by_image)

    def of_video(self, video: Path) -> Labels | None:
        found: list[Labels] = [*self._csv_files_for(video.parent, video.stem), *self._entries_for(video)]
        if files := self._text_files_for(video):
            found.append(TextFiles(files))
        return self._take(video, found)

    def of_images(self, clip: ImageClip, alone: bool) -> Labels | None:
        """A CSV or a document for a clip of images; `alone` says that no other clip shares its folder."""
        folder, by_image = clip.path.parent, self._entries_by_image
        endings = (file.parts[start:] for file in clip.files.values() for start in range(len(file.parts)))
        found: list[Labels] = [entry for ending in endings for entry in by_image.get(ending, ())] if by_image else []
        if alone:
            inside = [file for files in self._folder(folder).csv_by_stem.values() for file in files]
            csv_files = [*filter(is_label_csv, inside), *self._csv_files_for(folder.parent, folder.name)]
            exported = self._entries_by_file.get((folder.parent, "annotations"), []) if folder.name == "images" else []
            others: list[Path | Entry] = [*csv_files, *(entry for entry in exported if not entry.image)]
            found += [labels for labels in others if labels not in self._taken]
        return self._take(clip.path, found)

    def take_files(self, files: Iterable[Path]) -> None:
        self._taken.update(files)

    def left_over(self) -> list[Path]:
        """Files within the split that hold labels for a frame or a video that is not there."""
        files = set(filter(_holds_labels, self._sources.label_files - self._taken))
        inside = (entry for entry in self._entries if entry.file in self._sources.documents)
        return sorted(files | {entry.file for entry in inside if entry not in self._taken}, key=natural_key)

    def _csv_files_for(self, folder: Path, stem: str) -> list[Path]:
        folders = map(self._folder, dict.fromkeys([folder, *(folder.parent / name for name in _CSV_FOLDERS)]))
        stems = [f"{stem}{ending}".casefold() for ending in _CSV_ENDINGS]
        return [file for each in folders for name in stems for file in each.csv_by_stem.get(name, ())]

    def _entries_for(self, video: Path) -> list[Entry]:
        """Those of a document named after the video, else those that name it, else those of an export beside it."""
        folder, stem = video.parent, video.stem.casefold()
        own = self._entries_by_file.get((folder, stem), []) + self._entries_by_folder.get(folder / video.stem, [])
        if own:
            return own if len(own) == 1 else [entry for entry in own if stem in entry.video_stems] or own
        named = self._entries_by_video.get(stem, [])
        if named and len(namesakes := self._videos_by_stem[stem]) > 1:
            if beside := [entry for entry in named if entry.file.parent == folder]:
                return beside
            raise TemporalError(
                f"{named[0].file} could label {namesakes[0]} or {namesakes[1]}. "
                "Put it beside its video, under the same name."
            )
        exported = self._entries_by_file.get((folder, "annotations"), []) if self._folder(folder).has_one_video else []
        return named or [entry for entry in exported if not any(is_video(Path(name)) for name in entry.names)]

    def _text_files_for(self, video: Path) -> list[Path]:
        """Text files in a folder of the video's name, else those that `save_txt` named after it, else an export's."""
        folders = dict.fromkeys([video.parent, video.parent / "labels", label_folder(video.parent)])
        files = [file for folder in folders for file in (folder / video.stem).rglob("[!.]*")]
        prefix = f"{video.stem}_".casefold()
        files = files or [file for folder in folders for file in self._folder(folder).text_by_prefix.get(prefix, ())]
        if not files and self._folder(video.parent).has_one_video:
            exported = (file for name in _EXPORT_FOLDERS for file in video.parent.glob(f"{name}/[!.]*"))
            files = [file for file in exported if name_prefix(file).lower() in ("", "frame_")]
        # Extracted frames may be numbered from 0 or from 1, so their labels are never moved to the video.
        of_images = any(is_image(file) or (file.parent, file.stem) in self._image_labels for file in files)
        return [] if of_images else sorted(filter(is_frame_label, files))

    def _take(self, clip: Path, found: list[Labels]) -> Labels | None:
        if len(found) > 1:
            first, second = map(file_of, found[:2])
            raise TemporalError(f"{clip} has two sets of labels, in {first} and {second}. Keep one of them.")
        for labels in found:
            self._taken.update(labels.files if isinstance(labels, TextFiles) else [labels])
        return found[0] if found else None

    @cached_property
    def _image_labels(self) -> set[tuple[Path, str]]:
        mirror = cache(label_folder)
        return {(mirror(image.parent), image.stem) for image in [*self._sources.images, *self._sources.listed_images]}

    @cached_property
    def _entries(self) -> list[Entry]:
        files = sorted(self._sources.documents | self._sources.documents_nearby)
        return [entry for file in files for entry in read_document(file)]

    @cached_property
    def _entries_by_file(self) -> dict[tuple[Path, str], list[Entry]]:
        return _grouped(((entry.file.parent, entry.file.stem.casefold()), entry) for entry in self._entries)

    @cached_property
    def _entries_by_folder(self) -> dict[Path, list[Entry]]:
        return _grouped((entry.file.parent, entry) for entry in self._entries)

    @cached_property
    def _entries_by_video(self) -> dict[str, list[Entry]]:
        return _grouped((stem, entry) for entry in self._entries for stem in entry.video_stems)

    @cached_property
    def _entries_by_image(self) -> dict[tuple[str, ...], list[Entry]]:
        return _grouped((Path(entry.image).parts, entry) for entry in self._entries if entry.image)


def file_of(labels: Labels) -> Path:
    if isinstance(labels, TextFiles):
        return labels.files[0].parent
    return labels if isinstance(labels, Path) else labels.file


def _grouped[Key, Value](pairs: Iterable[tuple[Key, Value]]) -> dict[Key, list[Value]]:
    groups = defaultdict(list)
    for key, value in pairs:
        groups[key].append(value)
    return dict(groups)


def _holds_labels(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return is_label_csv(file)
    words = file.read_bytes()[:200].split()[:5]
    return len(words) == 5 and all(word.replace(b".", b"").isdigit() for word in words)
