import csv
import json
from pathlib import Path
from statistics import mean

import pytest
from helpers import QUICK, TINY, write_coded_clip, write_yaml
from ultralytics.utils import YAML

from ultralytics_temporal import YOLO, TemporalDetectionTrainer, TemporalError, Window, compare
from ultralytics_temporal.cli import main
from ultralytics_temporal.files import CFG_DIR
from ultralytics_temporal.keys import with_cfg
from ultralytics_temporal.tools.compare_plan import Plan


def windows(**arguments):
    return [Window.from_keys(arm.arguments) for arm in Plan.from_arguments({"data": "d.yaml", **arguments}).arms]


def test_lists_of_keys_are_crossed_beside_the_baseline():
    assert windows(frames=[3, 5], fusion="[early,superframe]") == [
        Window((0,)),
        Window((-2, -1, 0), "early"),
        Window((-1, 0, 1), "superframe"),
        Window((-4, -3, -2, -1, 0), "early"),
    ]
    assert windows(offsets=[-4, 0]) == windows(offsets=[[-4, 0]]) == [Window((0,)), Window((-4, 0))]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"frames": [3, 40]}, "from 1 to 32"),
        ({"arms": {"=cmd()": {}}}, "must start with a letter"),
        ({"arms": {"a b": {}, "A.B": {}}}, "differ only"),
        ({"arms": ["a"]}, "must map names"),
        ({"lr0": [0.1, 0.2]}, "optimizer=auto ignores"),
        ({"seed": 1}, "seeds"),
        ({"epochs": "many"}, "must be an int"),
    ],
)
def test_every_arm_is_checked_before_any_is_trained(arguments, message):
    with pytest.raises(TemporalError, match=message):
        windows(**arguments)


def test_the_papers_rows_are_all_there_with_their_fusions_pinned():
    for name, rows in (("paper-mot20det.yaml", 21), ("paper-boat360.yaml", 10)):
        arms = Plan.from_arguments({"data": "d.yaml", **YAML.load(CFG_DIR / "compare" / name)}).arms
        assert len({(arm.arguments["model"], Window.from_keys(arm.arguments)) for arm in arms}) == rows
        assert all(arm.arguments.get("frames") == 1 or arm.arguments["fusion"] in ("early", "grouped") for arm in arms)


def test_the_papers_model_and_split_train_on_real_pedestrians(shared):
    YAML.save("mot.yaml", YAML.load(CFG_DIR / "datasets" / "mot20det.yaml") | {"path": shared / "data" / "pedestrians"})
    paper = with_cfg({"cfg": CFG_DIR / "compare" / "paper-mot20det.yaml"})
    arms = {"grouped": paper["arms"]["tiny 3 frames step 3 grouped"]}
    result = compare("mot.yaml", cfg="paper-mot20det.yaml", arms=arms, label_step=100, **QUICK).best
    assert result.window == "offsets=[-6,-3,0] fusion=grouped"


def test_a_comparison_resumes_where_it_was_stopped_and_reports_every_arm(coded_data, monkeypatch):
    saves, save_model = [], TemporalDetectionTrainer.save_model

    def save_and_stop_once(trainer):
        saved = save_model(trainer)
        saves.append((trainer.save_dir, trainer.epoch))
        if len(saves) in (3, 6):  # in the middle of a run, and after the last epoch of another
            raise KeyboardInterrupt
        return saved

    monkeypatch.setattr(TemporalDetectionTrainer, "save_model", save_and_stop_once)
    arguments = {"frames": 2, "seeds": 2, "optimizer": "AdamW", "lr0": [1e-6, 0.02], **QUICK, "epochs": 2}
    for _ in range(2):
        with pytest.raises(KeyboardInterrupt):
            compare(coded_data, TINY, **arguments)
    comparison = compare(coded_data, TINY, **arguments)
    assert len(saves) == len(set(saves)) == 2 * 3 * 2  # arms, runs and epochs: none was trained twice

    with (comparison.save_dir / "compare.csv").open() as file:
        rows = list(csv.DictReader(file))
    for row, folder in zip(rows, ("one_frame", "frames_2"), strict=True):
        runs = {f.parent.name: json.loads(f.read_text()) for f in (comparison.save_dir / folder).rglob("compare.json")}
        scores = {name: run["scores"]["mAP50"] for name, run in runs.items()}
        chosen = [scores[f"lr{float(row['lr0']):g}-seed{seed}"] for seed in (0, 1)]
        assert chosen[0] == max(scores["lr1e-06-seed0"], scores["lr0.02-seed0"])
        assert float(row["mAP50"]) == pytest.approx(mean(chosen))
        assert float(row["FPS"]) > 0
    assert int(rows[1]["parameters"]) - int(rows[0]["parameters"]) == 8 * 3 * 9
    assert YOLO(comparison.best.weights).window.offsets in ((0,), (-1, 0))
    assert str(comparison.best.weights) in (comparison.save_dir / "compare.md").read_text(encoding="utf-8")
    assert (comparison.save_dir / "compare.png").stat().st_size > 5000


def test_results_for_other_settings_or_other_labels_are_never_reused():
    write_coded_clip(Path("clips/a.mp4"), 4)
    Path("plan.yaml").write_text("seeds: 1\narms:\n  ahead: {offsets: [0, 1]}\n")
    words = ["compare", f"data={write_yaml(Path())}", f"model={TINY}", "cfg=plan.yaml"]
    words += [f"{key}={value}" for key, value in QUICK.items()]
    main(words)
    with pytest.raises(SystemExit, match="differs in epochs"):
        main([*words, "epochs=2"])
    Path("clips/a.csv").write_text("frame,x,y\n1,10,10\n")
    with pytest.raises(SystemExit, match="differs in the labels"):
        main(words)
