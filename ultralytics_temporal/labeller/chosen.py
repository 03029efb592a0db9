"""The clips that the user chose to label, and the labels that they already have."""

from pathlib import Path
from typing import Any

from ..clips.cache import FrameCache
from ..clips.clip import Clip
from ..clips.decode import is_video
from ..data.corpus import SPLITS, Corpus
from ..data.labelled import LabelledClip, LabelledClipReader
from ..data.sources import Sources, check_any_clips
from ..errors import TemporalError
from ..files import located
from ..labels.annotations import LabelContext
from ..labels.clip_file import ClipFile


class Chosen:
    """What `source` holds outside the folder `apart`: a video, a folder of clips, or the splits of a data YAML.

    Attributes:
        names: The classes of a data YAML.
        data_keys: Those of its keys that still apply to a copy of its labels.
    """

    def __init__(self, source: Path, apart: Path) -> None:
        is_yaml = source.suffix.lower() in (".yaml", ".yml")
        if not source.is_dir() and not (source.is_file() and (is_yaml or is_video(source))):
            raise TemporalError(f"{source} is not a video, a folder of clips or a data YAML. Give one as source=.")
        self._corpus = Corpus.load(str(source)) if is_yaml else None
        data: Any = self._corpus.data if self._corpus else {"train": str(source.absolute())}
        self.names: list[str] = list(data.get("names", {}).values())
        self.data_keys: dict[str, Any] = {key: data[key] for key in ("point_size", "fps") if data.get(key)}
        self._root = source.absolute() if source.is_dir() else source.absolute().parent
        self._sources = {split: Sources.find(data[split]) for split in SPLITS if data.get(split)}
        self._readers: dict[str, LabelledClipReader] = {}
        found: dict[Path, tuple[Clip, str]] = {}
        for split, sources in self._sources.items():
            for clip in sources.all_clips(FrameCache(), data.get("fps")):
                if not located(clip.path).is_relative_to(apart.resolve()):
                    found.setdefault(located(clip.path), (clip, split))
        self.split_of = dict(found.values())
        self.clips = check_any_clips(list(self.split_of), source)

    def name_of(self, clip: Clip) -> str:
        return clip.path.relative_to(self._root).as_posix() if clip.path.is_relative_to(self._root) else str(clip.path)

    def copy_of_labels(self, clip: Clip, path: Path, names: list[str]) -> ClipFile:
        """The labels that lie with `clip`, as a file to save at `path`. A data YAML's classes go before `names`."""
        context = self._corpus.context if self._corpus else LabelContext(dict(enumerate(names)))
        if (split := self.split_of[clip]) not in self._readers:
            self._readers[split] = LabelledClipReader(
                self._sources[split], context, FrameCache(), self.data_keys.get("fps")
            )
        try:
            labelled = LabelledClip(clip, self._readers[split].labels_of(clip), clip.numbers)
        except TemporalError as error:
            hint = "Here names= stands for the data YAML. Start with the classes of these labels, and add others later."
            raise TemporalError(f"{error} {hint}" if "class" in str(error) and not self._corpus else error) from None
        labelled = labelled.with_background(clip.numbers if context.unlabeled_is_background else ())
        return ClipFile.of(path, clip, labelled.labels, context.names)
