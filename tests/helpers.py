"""Clips whose pixels say which frame they are, and ways to see what the network was fed."""

import threading
from pathlib import Path

import cv2
import numpy as np
import torch
from ultralytics.cfg import get_cfg
from ultralytics.utils import YAML

from ultralytics_temporal import YOLO, Window
from ultralytics_temporal.clips.encode import write_video
from ultralytics_temporal.data.corpus import Corpus
from ultralytics_temporal.data.dataset import TemporalDataset
from ultralytics_temporal.keys import Options, split_keys
from ultralytics_temporal.nn.stem import set_window

TINY = str(Path(__file__).with_name("tiny.yaml"))
QUICK = {"imgsz": 64, "epochs": 1, "batch": 8, "plots": False, "device": "cpu", "warmup_epochs": 0, "nbs": 8}
PLAIN = dict.fromkeys(["mosaic", "scale", "translate", "fliplr", "hsv_h", "hsv_s", "hsv_v"], 0.0) | {
    "augmentations": []
}
LEARN = QUICK | PLAIN | {"imgsz": 256, "crop": 64, "samples": 2400, "epochs": 4, "val": False}
LEARN |= {"optimizer": "AdamW", "lr0": 0.005}
_ZERO = 18.5  # frame 0 is drawn at 20, and a trip through YUV darkens it by up to 3
CODED_CLIPS = {0: (12, (96, 128)), 1: (7, (128, 96))}  # clip: frames, height and width


def tiny(kind):
    """Write the tiny model with the head of another task, or with RT-DETR's stem and head."""
    cfg = YAML.load(TINY)
    heads = {"segment": ["Segment", ["nc", 8, 16]], "pose": ["Pose", ["nc", [2, 3]]], "obb": ["OBB", ["nc", 1]]}
    heads |= {"detect": ["Detect", ["nc"]], "rtdetr": ["RTDETRDecoder", ["nc", 32, 10, 2, 2, 1, 32]]}
    cfg["head"][0][2:] = heads[kind]
    if kind == "rtdetr":
        cfg["backbone"][:2] = [[-1, 1, "HGStem", [8, 16]], [-1, 1, "Conv", [16, 3, 1]]]
    YAML.save(f"tiny-{kind}.yaml", cfg | ({"kpt_shape": [2, 3]} if kind == "pose" else {}))
    return f"tiny-{kind}.yaml"


def coded_frame(number, clip=0, shape=(96, 128)):
    """From top to bottom: a grey that gives the frame number, a grey that gives the clip, and red."""
    frame = np.zeros((*shape, 3), np.uint8)
    middle = shape[0] // 2
    frame[: middle - 8] = 20 + 5 * number
    frame[middle - 8 : middle + 8] = 40 + 40 * clip
    frame[middle + 8 :] = (0, 0, 220)
    return frame


def coded_frames(count, clip=0, shape=(96, 128)):
    return [coded_frame(number, clip, shape) for number in range(count)]


def number_of(frame):
    """The number of a BGR coded frame."""
    return round((int(frame[len(frame) // 4, frame.shape[1] // 2, 1]) - _ZERO) / 5)


def decode(stack, count):
    """The clip and the frame numbers in a network input of `count` coded frames, which must be RGB in 0..1."""
    clips, numbers = set(), []
    middle = stack.shape[1] // 2
    for frame in (stack[:, :, stack.shape[2] // 2].float() * 255).chunk(count):
        red = [220, 0, 0] if len(frame) == 3 else [0.299 * 220]
        assert np.allclose(frame[:, middle + 12], red, atol=8), f"not RGB: {frame[:, middle + 12]}"
        numbers.append(round((frame[:, middle - 12].mean().item() - _ZERO) / 5))
        clips.add(round((frame[:, middle].mean().item() - 40) / 40))
    assert len(clips) == 1, "a window left its clip"
    return clips.pop(), numbers


def expected(target, offsets, length):
    return np.clip(target + np.array(offsets), 0, length - 1).tolist()


def write_coded_video(path, count, clip=0, shape=(96, 128), fps=30, **options):
    write_video(path, coded_frames(count, clip, shape), fps, **{"crf": "4", "g": "5", "bf": "2", **options})
    return path


def write_coded_clip(path, count, clip=0, shape=(96, 128), fps=30):
    """A video and its CSV. The height of each box, as a share of its width, gives the frame number too."""
    write_coded_video(path, count, clip, shape, fps)
    rows = [f"{number},ball,20,20,20,{20 + number}" for number in range(count)]
    path.with_suffix(".csv").write_text("\n".join(["frame,class,x,y,w,h", *rows]))


def label_number(box, stack):
    """The frame number that a normalised box from `write_coded_clip` belongs to."""
    return round(float(box[3] * stack.shape[1] / (box[2] * stack.shape[2])) * 20 - 20)


def write_coded_images(folder, numbers, name="f{}.png", clip=0):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        cv2.imwrite(str(folder / name.format(number)), coded_frame(number, clip))


def write_labels(folder, numbers, name="f{}.txt", text="0 0.5 0.5 0.2 0.2\n"):
    folder.mkdir(parents=True, exist_ok=True)
    for number in numbers:
        (folder / name.format(number)).write_text(text)


def write_yaml(folder, train="clips", val="clips", names="[ball]", **keys):
    lines = {"train": train, "val": val, "names": names, **keys}
    (folder / "data.yaml").write_text("".join(f"{key}: {value}\n" for key, value in lines.items() if value is not None))
    return folder / "data.yaml"


def write_coded_data(folder):
    for clip, (count, shape) in CODED_CLIPS.items():
        write_coded_clip(folder / "clips" / f"clip{clip}.mp4", count, clip, shape)
    return write_yaml(folder)


def model_with(offsets, fusion="motion", gray=False, fps=None):
    """An untrained temporal model that reports many boxes."""
    torch.manual_seed(0)
    model = YOLO(TINY)
    set_window(model.model, Window(offsets, fusion, gray, fps))
    model.model.model[-1].cv3[0][-1].bias.data.fill_(1.0)
    model.overrides |= {"imgsz": 64, "verbose": False}
    return model


def record_inputs(model, event="on_predict_batch_start"):
    """A list that gains each stack that the first layer is given in prediction or, by `event`, in validation."""
    stacks, running = [], []
    model.add_callback(event, running.append)
    model.model.model[0].register_forward_pre_hook(lambda _, args: stacks.extend(args[0].clone()) if running else None)
    return stacks


def dataset_of(data, split="train", train=False, **arguments):
    keys, stock = split_keys({"imgsz": 64, **arguments})
    corpus = Corpus.load(str(data), Options.from_keys(keys), task=stock.get("task", "detect"))
    layout = {"train": train, "rect": False, "batch": 4, "stride": 32}
    window, args = Window.from_keys(keys), get_cfg(overrides=stock)
    return TemporalDataset(corpus, split, window, Options.from_keys(keys), args, **layout)


def windows_of(dataset):
    """The clip and the frame numbers of every sample."""
    return [decode(dataset[index]["img"] / 255, len(dataset.window)) for index in range(len(dataset))]


def threads_named(*prefixes):
    """Earlier tests in this process may have left some, so compare two such sets."""
    return {thread for thread in threading.enumerate() if thread.name.startswith(prefixes)}
