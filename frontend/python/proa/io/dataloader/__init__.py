"""The parts of a DataLoader, in the modules where Paddle files them."""

# ruff: noqa: F403

from proa.io.dataloader.batch_sampler import *
from proa.io.dataloader.dataset import *
from proa.io.dataloader.sampler import *
from proa.io.dataloader.worker import get_worker_info as get_worker_info
