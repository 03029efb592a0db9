"""Which label files belong to which clip. Where that is not certain, nothing is paired."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache, cached_property
from pathlib import Path

from ..clips.images import ImageClip, frame_number, is_image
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


Labels = Path | Entry | TextFiles  # a CSV, part of a document, or a file for each frame


class Pairing:
    """Finds the labels of each clip among `sources`, and remembers which were taken."""

    def __init__(self, sources: Sources) -> None:
        self._sources = sources
        self._taken: set[Path | int] = set()
        self._videos_in = Counter(video.parent for video in sources.videos)
        self._listing = cache(lambda folder: sorted(folder.glob("[!.]*")))
        self._csv_files = cache(lambda folder: _grouped((f.name.casefold(), f) for f in self._listing(folder)))
        self._saved = cache(
            lambda folder: _grouped((name_prefix(f).casefold(), f) for f in self._listing(folder) if is_frame_label(f))
        )

    @property
    def holds_clips(self) -> bool:
        """Whether this is data that stock cannot read, rather than an image data set with a stray video in it."""
        sources = self._sources
        if sources.mot_folders or sources.missing_videos:
            return True
        if not sources.images and not sources.listed_images:
            return bool(sources.videos or sources.label_files)
        if any(map(self.of_video, sources.videos)):
            return True
        no_text_labels = sources.images and not any(map(is_frame_label, sources.label_files))
        return bool(
            no_text_labels and (any(map(is_label_csv, sources.label_files)) or any(e.image for e in self._entries))
        )

    def of_video(self, video: Path) -> Labels | None:
        alone = self._videos_in[video.parent] == 1
        folders = [video.parent, *(video.parent.parent / name for name in _CSV_FOLDERS)]
        found: list[Labels] = [*self._csv_named(video.stem, folders), *self._entries_of(video, alone)]
        if files := self._text_files(video, alone):
            found.append(TextFiles(files))
        return self._take(video, found)

    def of_images(self, clip: ImageClip, alone: bool) -> Labels | None:
        """A CSV or a document for a clip of images; `alone` says that no other clip shares its folder."""
        folder = clip.path.parent
        found: list[Labels] = [entry for entry in self._entries if entry.image and _holds(clip, entry.image)]
        if alone:
            inside = [file for file in self._listing(folder) if file.suffix.lower() == ".csv" and is_label_csv(file)]
            beside = self._csv_named(folder.name, [folder.parent, *(folder.parent.parent / n for n in _CSV_FOLDERS)])
            found += [file for file in inside + beside if file not in self._taken]
            exported = [e for e in self._entries if folder == e.file.parent / "images" and e.file.suffix == ".xml"]
            found += [entry for entry in exported if id(entry) not in self._taken]
        return self._take(clip.path, found)

    def take_files(self, files: Iterable[Path]) -> None:
        self._taken.update(files)

    def left_over(self) -> list[Path]:
        """Files within the split that hold labels for a frame or a video that is not there."""
        files = set(filter(_holds_labels, self._sources.label_files - self._taken))
        inside = (entry for entry in self._entries if entry.file in self._sources.documents)
        return sorted(files | {entry.file for entry in inside if id(entry) not in self._taken}, key=natural_key)

    @cached_property
    def _entries(self) -> list[Entry]:
        return [
            entry
            for file in sorted(self._sources.documents | self._sources.documents_nearby)
            for entry in read_document(file)
        ]

    def _entries_of(self, video: Path, alone: bool) -> list[Entry]:
        """Those of a document named after the video, else those that name it, else those of one beside it."""
        stem, folder = video.stem.casefold(), video.parent
        own = [
            e
            for e in self._entries
            if (e.file.parent, e.file.stem.casefold()) == (folder, stem) or e.file.parent == folder / video.stem
        ]
        if len(own) == 1:
            return own
        if named := [entry for entry in own or self._entries if entry.is_named(video)]:
            namesakes = [other for other in self._sources.videos if other != video and named[0].is_named(other)]
            if namesakes and not own:
                return [entry for entry in named if entry.file.parent == folder] or _refuse_namesakes(
                    named[0], video, namesakes[0]
                )
            return named
        unnamed = [e for e in self._entries if e.file.parent == folder and not any("." in name for name in e.names)]
        return own or (unnamed if alone else [])

    def _csv_named(self, stem: str, folders: list[Path]) -> list[Path]:
        names = [f"{stem}{ending}.csv".casefold() for ending in _CSV_ENDINGS]
        return [
            file
            for folder in dict.fromkeys(folders)
            for name in names
            for file in self._csv_files(folder).get(name, ())
        ]

    def _text_files(self, video: Path, alone: bool) -> list[Path]:
        """Text files in a folder of the video's name, else those that `save_txt` named after it, else an export's."""
        folders = dict.fromkeys([video.parent, video.parent / "labels", label_folder(video.parent)])
        files = [file for folder in folders for file in (folder / video.stem).rglob("[!.]*")]
        if not files:
            saved = [file for folder in folders for file in self._saved(folder).get(f"{video.stem}_".casefold(), ())]
            exported = [f for name in _EXPORT_FOLDERS if alone for f in video.parent.glob(f"{name}/[!.]*")]
            unnamed = [file for file in exported if name_prefix(file).lower() in ("", "frame_")]
            files = saved or unnamed
        return [] if self._belong_to_images(files) else sorted(filter(is_frame_label, files))

    def _belong_to_images(self, files: list[Path]) -> bool:
        """Extracted frames may be numbered from 0 or from 1, so their labels are never moved to the video."""
        return any(map(is_image, files)) or any((file.parent, file.stem) in self._image_labels for file in files)

    @cached_property
    def _image_labels(self) -> set[tuple[Path, str]]:
        mirror = cache(label_folder)
        return {(mirror(image.parent), image.stem) for image in [*self._sources.images, *self._sources.listed_images]}

    def _take(self, clip: Path, found: list[Labels]) -> Labels | None:
        if len(found) > 1:
            first, second = (_file_of(labels) for labels in found[:2])
            raise TemporalError(f"{clip} has two sets of labels, in {first} and {second}. Keep one of them.")
        for labels in found:
            self._taken.update(
                labels.files if isinstance(labels, TextFiles) else [labels if isinstance(labels, Path) else id(labels)]
            )
        return found[0] if found else None


def _file_of(labels: Labels) -> Path:
    return (
        labels.files[0].parent if isinstance(labels, TextFiles) else labels if isinstance(labels, Path) else labels.file
    )


def _refuse_namesakes(entry: Entry, first: Path, second: Path) -> list[Entry]:
    raise TemporalError(f"{entry.file} could label {first} or {second}. Put it beside its video, under the same name.")


def _holds(clip: ImageClip, image: str) -> bool:
    file = clip.files.get(frame_number(Path(image)))
    return file is not None and file.parts[-len(Path(image).parts) :] == Path(image).parts


def _grouped(pairs: Iterable[tuple[str, Path]]) -> dict[str, list[Path]]:
    groups = defaultdict(list)
    for key, file in pairs:
        groups[key].append(file)
    return groups


def _holds_labels(file: Path) -> bool:
    if file.suffix.lower() == ".csv":
        return is_label_csv(file)
    words = file.read_bytes()[:200].split()[:5]
    return len(words) == 5 and all(word.replace(b".", b"").isdigit() for word in words)
