"""The callbacks that report losses and metrics: on the terminal, or to a dashboard."""

import time
from collections.abc import Sequence
from typing import Any

from proa.hapi._callback import Callback, Logs, logged_number
from proa.hapi.progressbar import ProgressBar
from proa.utils import try_import


class _Progress:
    """Of one pass through some data."""

    def __init__(self, steps: int | None, names: Sequence[str], every: int, verbose: int) -> None:
        self._bar = ProgressBar(steps or None, verbose=verbose)
        self._steps, self._names, self._every, self._verbose = steps, names, every, verbose
        self.done, self.samples = 0, 0
        self._shown = 0, 0  # Those two, at the last line.
        self._reading, self._computing, self._mark = 0.0, 0.0, time.perf_counter()

    def _lap(self) -> float:
        last, self._mark = self._mark, time.perf_counter()
        return self._mark - last

    def begin_batch(self) -> None:
        self._reading += self._lap()

    def end_batch(self, logs: Logs) -> None:
        self._computing += self._lap()
        self.done, self.samples = self.done + 1, self.samples + (logs or {}).get("batch_size", 1)
        if self.done % self._every == 0 and self.done != self._steps:
            self.show(logs)

    def show(self, logs: Logs) -> None:
        steps, samples = self.done - self._shown[0], self.samples - self._shown[1]
        if not steps:
            return
        values = [(name, logs[name]) for name in self._names if logs and name in logs]
        if self._verbose == 3:
            values += [
                ("avg_reader_cost", f"{self._reading / steps:.5f} sec"),
                ("avg_batch_cost", f"{self._computing / steps:.5f} sec"),
                ("ips", f"{samples / (self._reading + self._computing):.5f} samples/sec"),
            ]
        self._bar.update(self.done, values)
        self._shown, self._reading, self._computing = (self.done, self.samples), 0.0, 0.0


class ProgBarLogger(Callback):
    """Prints the last batch's loss and the metrics so far, every `log_freq` batches. `verbose` 1
    draws a bar, 2 prints lines, 3 adds times to them, and 0 prints nothing."""

    def __init__(self, log_freq: int = 1, verbose: int = 2) -> None:
        super().__init__()
        if log_freq < 1:
            raise ValueError(f"log_freq must be positive, but is {log_freq}")
        self.log_freq, self.verbose = log_freq, verbose
        self._passes: dict[str, _Progress] = {}

    def _say(self, line: str) -> None:
        if self.verbose:
            print(line)

    def _begin(self, mode: str, plan: Logs, heading: str) -> None:
        steps, names = (plan or {}).get("steps"), (plan or {}).get("metrics", ())
        self._passes[mode] = _Progress(steps, names, self.log_freq, self.verbose)
        self._say(heading)

    def _end(self, mode: str, logs: Logs) -> None:
        self._passes[mode].show(logs)
        self._say(f"{mode.title()} samples: {self._passes[mode].samples}")

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self._begin("train", self.params, f"Epoch {epoch + 1}/{self.params.get('epochs')}")

    def on_train_batch_begin(self, step: int, logs: Logs = None) -> None:
        self._passes["train"].begin_batch()

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        self._passes["train"].end_batch(logs)

    def on_epoch_end(self, epoch: int, logs: Logs = None) -> None:
        self._passes["train"].show(logs)

    def on_eval_begin(self, logs: Logs = None) -> None:
        self._begin("eval", logs, "Eval begin...")

    def on_eval_batch_begin(self, step: int, logs: Logs = None) -> None:
        self._passes["eval"].begin_batch()

    def on_eval_batch_end(self, step: int, logs: Logs = None) -> None:
        self._passes["eval"].end_batch(logs)

    def on_eval_end(self, logs: Logs = None) -> None:
        self._end("eval", logs)

    def on_predict_begin(self, logs: Logs = None) -> None:
        self._begin("predict", logs, "Predict begin...")

    def on_predict_batch_begin(self, step: int, logs: Logs = None) -> None:
        self._passes["predict"].begin_batch()

    def on_predict_batch_end(self, step: int, logs: Logs = None) -> None:
        self._passes["predict"].end_batch(logs)

    def on_predict_end(self, logs: Logs = None) -> None:
        self._end("predict", logs)


class _Dashboard(Callback):
    """Writes "train/<name>" for each step of training, and "eval/<name>" for each epoch."""

    epoch, train_step, _is_fitting = 0, 0, False
    _eval_names: Sequence[str] = ()

    def _write(self, mode: str, step: int, scalars: dict[str, float]) -> None:
        raise NotImplementedError

    def _close(self) -> None:
        raise NotImplementedError

    def _report(self, mode: str, step: int, names: Sequence[str], logs: Logs) -> None:
        values = {f"{mode}/{name}": logged_number(logs, name) for name in names}
        self._write(mode, step, {tag: value for tag, value in values.items() if value is not None})

    def on_train_begin(self, logs: Logs = None) -> None:
        self.train_step, self._is_fitting = 0, True

    def on_epoch_begin(self, epoch: int, logs: Logs = None) -> None:
        self.epoch = epoch

    def on_train_batch_end(self, step: int, logs: Logs = None) -> None:
        self.train_step += 1
        self._report("train", self.train_step, self.params["metrics"], logs)

    def on_eval_begin(self, logs: Logs = None) -> None:
        self._eval_names = (logs or {}).get("metrics", ())

    def on_eval_end(self, logs: Logs = None) -> None:
        self._report("eval", self.epoch, self._eval_names, logs)
        if not self._is_fitting:
            self._close()

    def on_train_end(self, logs: Logs = None) -> None:
        self._is_fitting = False
        self._close()


class VisualDL(_Dashboard):
    """Writes losses and metrics to `log_dir`, through the package visualdl."""

    def __init__(self, log_dir: str) -> None:
        super().__init__()
        self.log_dir = log_dir
        self.writer: Any = None

    def _write(self, mode: str, step: int, scalars: dict[str, float]) -> None:
        if self.writer is None:
            self.writer = try_import("visualdl").LogWriter(self.log_dir)
        for tag, value in scalars.items():
            self.writer.add_scalar(tag=tag, step=step, value=value)

    def _close(self) -> None:
        if self.writer is not None:
            self.writer.close()
        self.writer = None


class WandbCallback(_Dashboard):
    """Sends losses and metrics to Weights & Biases. The arguments are those of `wandb.init`, which
    is called unless a run is going on."""

    def __init__(
        self,
        project: str | None = None,
        entity: str | None = None,
        name: str | None = None,
        dir: str | None = None,
        mode: str | None = None,
        job_type: str | None = None,
        **kwargs: Any,
    ) -> None:
        super().__init__()
        self.wandb = try_import("wandb")
        self.wandb_args = dict(
            project=project,
            entity=entity,
            name=name,
            dir=dir,
            mode=mode,
            job_type=job_type,
            **kwargs,
        )
        self._run = self._started()

    def _started(self) -> Any:
        run = self.wandb.run or self.wandb.init(**self.wandb_args)
        for counter, group in ("train/step", "train/*"), ("epoch", "eval/*"):
            run.define_metric(counter)
            run.define_metric(group, step_metric=counter)
        return run

    @property
    def run(self) -> Any:
        """The run in progress; or a new one, once that has finished."""
        self._run = self._run or self._started()
        return self._run

    def _write(self, mode: str, step: int, scalars: dict[str, float]) -> None:
        self.run.log({"train/step" if mode == "train" else "epoch": step, **scalars})

    def _close(self) -> None:
        if self._run is not None:
            self._run.finish()
        self._run = None
