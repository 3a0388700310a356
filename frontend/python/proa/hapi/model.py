"""A network together with what trains, evaluates and saves it."""

import functools
import inspect
import itertools
import operator
import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from proa import _checkpoint, _summary, jit
from proa._C import Tensor, Untraced
from proa._parameter import Parameter
from proa.framework.grad_mode import enable_grad, no_grad
from proa.framework.mode import in_dynamic_mode
from proa.hapi._precision import Precision
from proa.hapi.callbacks import Callback, CallbackList, EarlyStopping, config_callbacks
from proa.io import DataLoader, Dataset, DistributedBatchSampler, IterableDataset
from proa.metric import Metric
from proa.nn import Layer
from proa.static import InputSpec
from proa.static._structure import leaves
from proa.tensor.creation import to_tensor

_Callbacks = Callback | Sequence[Callback] | None
_SUFFIXES = (".pdparams", ".pdopt", ".pdscaler", ".pdmodel")


def to_list(value: Any) -> list[Any]:
    """The items of a list or a tuple, none for None, and otherwise the value alone."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def prepare_distributed_context(place: Any = None) -> None:
    """Paddle's connects the processes of a job. proa's jobs have one, which needs nothing."""


def _tensors(values: Any) -> list[Tensor]:
    return [x if isinstance(x, Tensor) else to_tensor(x) for x in to_list(values)]


def _arrays(values: Any) -> list[NDArray[Any]]:
    return [np.array(x) for x in to_list(values)]


def _argument_names(network: Layer) -> list[str]:
    parameters = inspect.signature(network.forward).parameters.values()
    return [x.name for x in parameters if x.kind in (x.POSITIONAL_ONLY, x.POSITIONAL_OR_KEYWORD)]


def _specs(given: Any, order: Iterable[str]) -> list[InputSpec]:
    specs = [given[name] for name in order] if isinstance(given, Mapping) else to_list(given)
    for spec in specs:
        if not isinstance(spec, InputSpec):
            raise AssertionError(f"Model takes InputSpecs for inputs and labels, not {spec!r}")
        if spec.name is None:
            raise ValueError(f"a Model's InputSpec needs a name, but is {spec}")
    return specs


def _loader(
    data: Any, size: int, workers: int, shuffle: bool = False, drop_last: bool = False
) -> Any:
    """What is no Dataset is taken to give batches already."""
    if isinstance(data, IterableDataset):
        return DataLoader(data, batch_size=size, drop_last=drop_last, num_workers=workers)
    if not isinstance(data, Dataset):
        return data
    sampler = DistributedBatchSampler(data, size, shuffle=shuffle, drop_last=drop_last)
    return DataLoader(data, batch_sampler=sampler, num_workers=workers)


def _steps(loader: Any, limit: int | None = None) -> int | None:
    """How many batches a pass takes, if that is known."""
    if limit is not None and limit < 1:
        raise AssertionError(f"num_iters must be positive, but is {limit}")
    try:
        return min(len(loader), limit or len(loader))
    except (TypeError, ValueError, RuntimeError, NotImplementedError):
        return None


def _renamed(state: Mapping[str, Any], names: Mapping[str, str]) -> dict[str, Any]:
    """An optimizer's state, each of whose keys starts with the name of a parameter. Those are
    generated, and so differ for a network that is built a second time."""

    def new_key(key: str) -> str:
        stem = key
        while stem and stem not in names:
            stem = stem.rpartition("_")[0]
        return names.get(stem, "") + key[len(stem) :]

    return {
        new_key(key): _renamed(value, names) if key == "master_weights" else value
        for key, value in state.items()
    }


class Model:
    """Trains, evaluates and runs `network`, whose ops run at once even in static mode.

    A batch has the network's inputs first, and then the labels. There are as many inputs as
    `inputs` has InputSpecs, or else as `forward` has arguments.
    """

    def __init__(self, network: Layer, inputs: Any = None, labels: Any = None) -> None:
        if inputs is None and not in_dynamic_mode():
            raise TypeError("in static mode, Model needs InputSpecs for its inputs")
        self.network, self.mode, self.stop_training = network, "train", False
        names = _argument_names(network)
        self._inputs = _specs(inputs, (name for name in names if name in inputs))
        self._labels = _specs(labels, labels)
        self._seen: list[InputSpec] = []  # Those of the first batch.
        self._optimizer: Any = None
        self._loss: Callable[..., Any] | None = None
        self._metrics: list[Metric] = []
        self._precision = Precision()

    def prepare(
        self,
        optimizer: Any = None,
        loss: Callable[..., Any] | None = None,
        metrics: Metric | Sequence[Metric] | None = None,
        amp_configs: str | Mapping[str, Any] | None = None,
    ) -> None:
        """`loss` and the metrics are given the outputs and then the labels. Several losses are
        added. `amp_configs` is "O1" or "O2", or a dict with a "level", auto_cast's custom lists and
        GradScaler's arguments."""
        if loss is not None and not callable(loss):
            raise TypeError(f"loss must be a Layer or a function, not a {type(loss).__name__}")
        for metric in to_list(metrics):
            if not isinstance(metric, Metric):
                raise AssertionError(f"a metric must be a Metric, not a {type(metric).__name__}")
        with Untraced():
            self._precision = Precision(amp_configs)
            self._precision.decorate(self.network, optimizer)
        self._optimizer, self._loss, self._metrics = optimizer, loss, to_list(metrics)

    def parameters(self, *args: Any, **kwargs: Any) -> list[Parameter]:
        """The network's."""
        return self.network.parameters(*args, **kwargs)

    def summary(self, input_size: Any = None, dtype: Any = None) -> dict[str, int]:
        """`proa.summary` of the network, by default for the model's inputs."""
        sizes = (self._inputs or self._seen or None) if input_size is None else input_size
        return _summary.summary(self.network, sizes, dtype)

    def _outputs(self, mode: str, inputs: Any) -> list[Any]:
        self.mode, tensors = mode, _tensors(inputs)
        (self.network.train if mode == "train" else self.network.eval)()
        with self._precision.casting(mode == "train"):
            outputs = self.network(*tensors)
        self._seen = self._seen or [InputSpec(x.shape, x.dtype) for x in tensors]
        return to_list(outputs)

    def _results(self, losses: list[Tensor], arguments: list[Any]) -> Any:
        with no_grad():
            scores = [each.update(*_arrays(each.compute(*arguments))) for each in self._metrics]
        return (_arrays(losses), scores) if losses and scores else _arrays(losses) or scores

    def _update(self) -> None:
        if self._optimizer._parameter_list:
            self._precision.step(self._optimizer)
            self._optimizer.clear_grad()
        else:  # One that was made in static mode need not have been given parameters.
            pairs = [(p, p.grad) for p in self.parameters() if p.trainable and p.grad is not None]
            self._optimizer.apply_gradients(pairs)
        self.network.clear_gradients()

    def train_batch(self, inputs: Any, labels: Any = None, update: bool = True) -> Any:
        """Gives a list of the losses, or a pair of that and a list of what each metric's `update`
        gives. Without `update` the gradients are kept, and the next batch's add to them."""
        if self._optimizer is None or self._loss is None:
            raise AssertionError("to train, first give `prepare` an optimizer and a loss")
        with Untraced(), enable_grad():
            arguments = self._outputs("train", inputs) + _tensors(labels)
            losses = to_list(self._loss(*arguments))
            self._precision.backward(functools.reduce(operator.add, losses))
            if update:
                self._update()
            return self._results(losses, arguments)

    def eval_batch(self, inputs: Any, labels: Any = None) -> Any:
        """As `train_batch`, in eval mode and with no update. Without a loss, it gives the list for
        the metrics."""
        with Untraced(), no_grad():
            arguments = self._outputs("eval", inputs) + _tensors(labels)
            losses = [] if self._loss is None else to_list(self._loss(*arguments))
            return self._results(losses, arguments)

    def predict_batch(self, inputs: Any) -> list[NDArray[Any]]:
        """The outputs, in eval mode."""
        with Untraced(), no_grad():
            return _arrays(self._outputs("test", inputs))

    def _metrics_name(self) -> list[str]:
        names = [name for metric in self._metrics for name in to_list(metric.name())]
        return names if self._loss is None else ["loss", *names]

    def _measures(self, results: Any) -> dict[str, Any]:
        values = [value for metric in self._metrics for value in to_list(metric.accumulate())]
        if self._loss is not None:
            losses = results[0] if self._metrics else results
            values.insert(0, [float(np.mean(loss)) for loss in losses])
        if len(names := self._metrics_name()) != len(values):
            raise AssertionError(f"the metrics give {len(values)} values for the names {names}")
        return dict(zip(names, values, strict=True))

    def _run(
        self,
        mode: str,
        loader: Iterable[Any],
        callbacks: CallbackList,
        limit: int | None = None,
        accumulate: int = 1,
    ) -> tuple[dict[str, Any], list[Any]]:
        """One pass: its last logs, and its predictions."""
        logs: dict[str, Any] = {}
        predictions, is_pending = [], False
        count, steps = (
            len(self._inputs or _argument_names(self.network)) or 1,
            _steps(loader, limit),
        )
        for metric in self._metrics:
            metric.reset()  # A pass that failed, or a single batch, may have left counts.
        for step, batch in enumerate(itertools.islice(loader, limit)):
            fields = list(leaves(batch))
            inputs, labels = fields[:count], fields[count:]
            callbacks.on_batch_begin(mode, step, logs)
            if mode == "train":
                is_pending = (step + 1) % accumulate != 0 and step + 1 != steps
                logs |= self._measures(self.train_batch(inputs, labels, not is_pending))
            elif mode == "eval":
                logs |= self._measures(self.eval_batch(inputs, labels))
            else:
                predictions.append(self.predict_batch(inputs))
            logs |= {"step": step, "batch_size": (*np.shape(fields[0]), 1)[0]}
            callbacks.on_batch_end(mode, step, logs)
        if is_pending:  # The loader did not tell its length.
            self._update()
        for metric in self._metrics:
            metric.reset()
        return logs, predictions

    def _evaluate(self, loader: Any, callbacks: CallbackList, limit: int | None) -> dict[str, Any]:
        names = self._metrics_name()
        callbacks.on_begin("eval", {"steps": _steps(loader, limit), "metrics": names})
        logs, _ = self._run("eval", loader, callbacks, limit)
        if not logs:
            raise ValueError("the data to evaluate on has no batch")
        callbacks.on_end("eval", logs)
        return {name: logs[name] for name in names}

    def fit(
        self,
        train_data: Any = None,
        eval_data: Any = None,
        batch_size: int | Sequence[int] = 1,
        epochs: int = 1,
        eval_freq: int = 1,
        log_freq: int = 10,
        save_dir: str | None = None,
        save_freq: int = 1,
        verbose: int = 2,
        drop_last: bool = False,
        shuffle: bool = True,
        num_workers: int = 0,
        callbacks: _Callbacks = None,
        accumulate_grad_batches: int = 1,
        num_iters: int | None = None,
    ) -> None:
        """Trains on a Dataset or a loader, and evaluates every `eval_freq` epochs, from the first.

        `batch_size` may be a pair, for training and for evaluation. An update takes the sum of the
        gradients of `accumulate_grad_batches`. `num_iters` batches take the place of `epochs`.
        """
        sizes = list(batch_size) if isinstance(batch_size, Sequence) else [batch_size] * 2
        if train_data is None or len(sizes) != 2:
            raise AssertionError("fit needs train_data, and one batch_size or a pair of them")
        if eval_freq < 1 or accumulate_grad_batches < 1:
            raise ValueError("eval_freq and accumulate_grad_batches must be positive")
        with Untraced():
            loader = _loader(train_data, sizes[0], num_workers, shuffle, drop_last)
            eval_loader = _loader(eval_data, sizes[1], num_workers)
            steps, left = _steps(loader, num_iters), num_iters
            epochs = -(-num_iters // steps) if num_iters and steps else epochs
            names = self._metrics_name()
            called = config_callbacks(
                callbacks,
                self,
                sizes[0],
                epochs,
                steps,
                log_freq,
                verbose,
                save_freq,
                save_dir,
                names,
            )
            if eval_loader is None and any(isinstance(each, EarlyStopping) for each in called):
                warnings.warn("EarlyStopping does nothing without eval_data", stacklevel=2)
            self.stop_training = False
            logs: dict[str, Any] = {}
            called.on_begin("train")
            for epoch in range(epochs):
                called.on_epoch_begin(epoch)
                logs, _ = self._run("train", loader, called, left, accumulate_grad_batches)
                if not logs:
                    raise ValueError(f"the training data has no batch for epoch {epoch + 1}")
                called.on_epoch_end(epoch, logs)
                if eval_loader is not None and epoch % eval_freq == 0:
                    self._evaluate(eval_loader, called, None)
                left = None if left is None else left - logs["step"] - 1
                if self.stop_training or left == 0:
                    break
            called.on_end("train", logs)

    def evaluate(
        self,
        eval_data: Any,
        batch_size: int = 1,
        log_freq: int = 10,
        verbose: int = 2,
        num_workers: int = 0,
        callbacks: _Callbacks = None,
        num_iters: int | None = None,
    ) -> dict[str, Any]:
        """Each metric over all the data, by name. As in Paddle, "loss" is the last batch's."""
        names = self._metrics_name()
        called = config_callbacks(
            callbacks, self, log_freq=log_freq, verbose=verbose, metrics=names
        )
        with Untraced():
            return self._evaluate(_loader(eval_data, batch_size, num_workers), called, num_iters)

    def predict(
        self,
        test_data: Any,
        batch_size: int = 1,
        num_workers: int = 0,
        stack_outputs: bool = False,
        verbose: int = 1,
        callbacks: _Callbacks = None,
    ) -> list[Any]:
        """For each output, a tuple with the array of each batch; or, stacked, one array."""
        called = config_callbacks(callbacks, self, verbose=verbose)
        with Untraced():
            loader = _loader(test_data, batch_size, num_workers)
            called.on_begin("predict", {"steps": _steps(loader)})
            logs, batches = self._run("predict", loader, called)
            called.on_end("predict", logs)
        return [np.vstack(each) if stack_outputs else each for each in zip(*batches, strict=True)]

    def save(self, path: str | os.PathLike[str], training: bool = True) -> None:
        """Writes `<path>.pdparams`, and `.pdopt` and `.pdscaler` if there is such state. Without
        `training`, it exports the network for inference, as `jit.save` does."""
        if not os.path.basename(prefix := os.fspath(path)):
            raise ValueError(f"a path must end in a prefix for the files' names, but is {prefix!r}")
        with Untraced():
            if not training:
                jit.save(self.network, prefix, self._inputs or self._inferred_inputs())
                return
            owners = self.network, self._optimizer, self._precision.scaler
            states = (None if owner is None else owner.state_dict() for owner in owners)
            files = {
                prefix + suffix: state
                for suffix, state in zip(_SUFFIXES, states, strict=False)
                if state or suffix == ".pdparams"
            }
            _checkpoint.save_all(files, 4)

    def _inferred_inputs(self) -> list[InputSpec]:
        if not self._seen:
            raise RuntimeError("to export, give Model its inputs, or first run it on a batch")
        shapes = [list(spec.shape) for spec in self._seen]
        warnings.warn(f"Model has no inputs, so the export takes only {shapes}", stacklevel=3)
        return self._seen

    def load(
        self,
        path: str | os.PathLike[str],
        skip_mismatch: bool = False,
        reset_optimizer: bool = False,
    ) -> None:
        """Reads what `save` wrote. A parameter that is absent or of another shape is an error, or
        with `skip_mismatch` a warning; the optimizer's state is then not read."""
        stem, suffix = os.path.splitext(path)
        prefix = stem if suffix in _SUFFIXES else os.fspath(path)
        if not os.path.isfile(f"{prefix}.pdparams"):
            raise AssertionError(f"there is no file {prefix}.pdparams")
        with Untraced():
            saved = _checkpoint.load(f"{prefix}.pdparams")
            own = self.network.state_dict()
            for key, tensor in own.items():
                found = list(saved[key].shape) if key in saved else "absent"
                if found != tensor.shape and not skip_mismatch:
                    raise ValueError(f"{key} is {tensor.shape}, but {found} in {prefix}.pdparams")
            skipped, _ = self.network.set_state_dict(saved)
            optimizer = None if reset_optimizer or skipped else self._optimizer
            if optimizer is not None and os.path.isfile(f"{prefix}.pdopt"):
                names = {
                    saved[key].name: x.name for key, x in own.items() if hasattr(saved[key], "name")
                }
                optimizer.set_state_dict(_renamed(_checkpoint.load(f"{prefix}.pdopt"), names))
            if (scaler := self._precision.scaler) and os.path.isfile(f"{prefix}.pdscaler"):
                scaler.load_state_dict(_checkpoint.load(f"{prefix}.pdscaler", return_numpy=True))
