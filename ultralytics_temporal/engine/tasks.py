"""The temporal classes of each task: the shared mixins over Ultralytics' own."""

from ultralytics.models import rtdetr, yolo

from .point_validator import PointValidator
from .predictor import TemporalPredictor
from .trainer import TemporalTrainer
from .validator import TemporalValidator


class TemporalDetectionValidator(PointValidator, TemporalValidator, yolo.detect.DetectionValidator): ...


class TemporalDetectionPredictor(TemporalPredictor, yolo.detect.DetectionPredictor): ...


class TemporalDetectionTrainer(TemporalTrainer, yolo.detect.DetectionTrainer):
    validator_class = TemporalDetectionValidator


class TemporalSegmentationValidator(TemporalValidator, yolo.segment.SegmentationValidator): ...


class TemporalSegmentationPredictor(TemporalPredictor, yolo.segment.SegmentationPredictor): ...


class TemporalSegmentationTrainer(TemporalTrainer, yolo.segment.SegmentationTrainer):
    validator_class = TemporalSegmentationValidator


class TemporalPoseValidator(TemporalValidator, yolo.pose.PoseValidator): ...


class TemporalPosePredictor(TemporalPredictor, yolo.pose.PosePredictor): ...


class TemporalPoseTrainer(TemporalTrainer, yolo.pose.PoseTrainer):
    validator_class = TemporalPoseValidator


class TemporalOBBValidator(TemporalValidator, yolo.obb.OBBValidator): ...


class TemporalOBBPredictor(TemporalPredictor, yolo.obb.OBBPredictor): ...


class TemporalOBBTrainer(TemporalTrainer, yolo.obb.OBBTrainer):
    validator_class = TemporalOBBValidator


class TemporalRTDETRValidator(PointValidator, TemporalValidator, rtdetr.RTDETRValidator):
    stretch = True


class TemporalRTDETRPredictor(TemporalPredictor, rtdetr.RTDETRPredictor): ...


class TemporalRTDETRTrainer(TemporalTrainer, rtdetr.train.RTDETRTrainer):
    validator_class = TemporalRTDETRValidator


def _roles(trainer: type[TemporalTrainer], predictor: type) -> dict[str, type]:
    return {"trainer": trainer, "validator": trainer.validator_class, "predictor": predictor}


YOLO_TASKS = {
    "detect": _roles(TemporalDetectionTrainer, TemporalDetectionPredictor),
    "segment": _roles(TemporalSegmentationTrainer, TemporalSegmentationPredictor),
    "pose": _roles(TemporalPoseTrainer, TemporalPosePredictor),
    "obb": _roles(TemporalOBBTrainer, TemporalOBBPredictor),
}
RTDETR_TASKS = {"detect": _roles(TemporalRTDETRTrainer, TemporalRTDETRPredictor)}
