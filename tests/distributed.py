"""The temporal Trainer as two real processes on the CPU. Only the choice of device is replaced."""

import torch
from torch import distributed
from ultralytics.utils import LOCAL_RANK, RANK

from ultralytics_temporal import TemporalDetectionTrainer


class TwoCpuTrainer(TemporalDetectionTrainer):
    def __init__(self, *args, **kwargs):
        if RANK != -1:
            distributed.init_process_group("gloo")
            wrap = torch.nn.parallel.DistributedDataParallel.__init__
            torch.nn.parallel.DistributedDataParallel.__init__ = lambda *a, device_ids, **k: wrap(*a, **k)
            reduce = distributed.reduce
            distributed.reduce = lambda tensor, dst, op: reduce(tensor, dst)  # gloo cannot average the logged loss
        super().__init__(*args, **kwargs)
        self.world_size, self.ddp = 2, LOCAL_RANK == -1

    def _setup_ddp(self):
        pass

    def final_eval(self):  # stock's asks for a GPU
        seen = {"parameters": dict(self.model.module.named_parameters()), "samples": list(self.train_loader.sampler)}
        torch.save({**seen, "crop": self.train_loader.dataset.crop}, self.save_dir / f"rank{RANK}.pth")
