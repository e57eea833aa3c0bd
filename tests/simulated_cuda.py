"""A pretend GPU, so that device placement is tested on machines without one.

All arithmetic is the CPU's. Each storage is noted as the host's or the GPU's, and an operation
fails wherever CUDA would refuse the mix. Places where the host would wait are recorded. Nothing is
learned about kernels, memory or speed, or about tensors that a custom backward pass creates.
"""

import inspect
import weakref
from contextlib import contextmanager
from pathlib import Path
from unittest import mock

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._python_dispatch import TorchDispatchMode

from gda_core.training.gpu_trial import CardTrial

aten = torch.ops.aten
GPU, HOST = torch.device("cuda:0"), torch.device("cpu")
INDEXING = {aten.index, aten.index_put, aten.index_put_, aten._index_put_impl_}
READ_BY_THE_HOST = {
    aten._local_scalar_dense,
    aten._unique2,
    aten.bincount,
    aten.equal,
    aten.masked_select,
    aten.nonzero,
    aten.unique_consecutive,
}
"""Their result, or its size, depends on values that are on the GPU."""


class Misplaced(RuntimeError):
    """What CUDA would refuse."""


def tensors_in(*values):
    for value in values:
        if isinstance(value, Tensor):
            yield value
        elif isinstance(value, list | tuple):
            yield from tensors_in(*value)


class SimulatedGpu:
    def __init__(self):
        self.waits = []
        """The file and line of each wait of the host."""
        self.copies = []
        """The same for each copy from the host."""
        self._devices = weakref.WeakKeyDictionary()

    def device_of(self, tensor):
        """None for what torch made for itself, which it always puts where it is needed."""
        return self._devices.get(_storage(tensor))

    def place(self, result, device):
        for tensor in tensors_in(result):
            self._devices[_storage(tensor)] = device
        return result

    def wait(self, record=None):
        frame = inspect.currentframe()
        while frame.f_globals["__name__"].partition(".")[0] in ("torch", "tests") and frame.f_back:
            frame = frame.f_back
        (self.waits if record is None else record).append(
            f"{Path(frame.f_code.co_filename).name}:{frame.f_lineno}"
        )


def _storage(tensor):
    with torch._C.DisableTorchFunction(), torch._C._DisableTorchDispatch():
        values = tensor if tensor.layout == torch.strided else tensor.detach().values()
        return values.untyped_storage()


class _Calls(TorchFunctionMode):
    """Python's side: asking for a device, naming one, and moving between them."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_function__(self, function, types, args=(), kwargs=None):
        gpu, kwargs = self.gpu, kwargs or {}
        attribute = getattr(function, "__self__", None)
        if attribute in (Tensor.device, Tensor.is_cuda, Tensor.is_cpu):
            device = gpu.device_of(args[0]) or HOST
            answers = {"device": device, "is_cuda": device == GPU, "is_cpu": device == HOST}
            return answers[attribute.__name__]
        if function is Tensor.cpu:
            return self._to(args[0], HOST)
        if function is Tensor.cuda:
            return self._to(args[0], GPU)
        if function is Tensor.to:
            return self._to(*args, **kwargs)
        if function in (Tensor.numpy, Tensor.__array__) and gpu.device_of(args[0]) == GPU:
            raise Misplaced("A tensor on the GPU cannot become an array.")
        if function is Tensor.tolist and gpu.device_of(args[0]) == GPU:
            gpu.wait()
        if function is Tensor.__deepcopy__:
            return gpu.place(function(*args, **kwargs), gpu.device_of(args[0]))
        if kwargs.get("device") is not None and function is not torch._C._nn._parse_to:
            device = _simulated(kwargs["device"])
            if device == GPU and function in (torch.tensor, torch.as_tensor):
                gpu.wait()
            return gpu.place(function(*args, **kwargs | {"device": HOST}), device)
        result = function(*args, **kwargs)
        made_from_nothing = not any(True for _ in tensors_in(*args, *kwargs.values()))
        return gpu.place(result, HOST) if made_from_nothing else result

    def _to(self, tensor, *args, copy=False, **kwargs):
        before = self.gpu.device_of(tensor) or HOST
        device, dtype, non_blocking, _ = torch._C._nn._parse_to(*args, **kwargs)
        if args and isinstance(args[0], Tensor):
            device = self.gpu.device_of(args[0]) or HOST
        after = before if device is None else _simulated(device)
        if (before, after) == (HOST, GPU):
            self.gpu.wait(self.gpu.copies)
        if after != before and not non_blocking:
            self.gpu.wait()
        moved = tensor.to(dtype or tensor.dtype, copy=copy or after != before)
        return self.gpu.place(moved, after)


def _simulated(device):
    return GPU if torch.device(device).type == "cuda" else HOST


class _Operations(TorchDispatchMode):
    """Every operation, those of backward passes too: a result lives where its inputs do."""

    def __init__(self, gpu):
        super().__init__()
        self.gpu = gpu

    def __torch_dispatch__(self, operation, types, args=(), kwargs=None):
        gpu, kwargs, kind = self.gpu, kwargs or {}, operation.overloadpacket
        with torch._C.DisableTorchFunction():
            inputs = [(t, gpu.device_of(t)) for t in tensors_in(*args, *kwargs.values())]
            devices = {device for _, device in inputs}
            if GPU in devices:
                self._check(kind, args, [t for t, device in inputs if device == HOST and t.dim()])
            result = operation(*args, **kwargs)
            if kind is aten.copy_ and inputs[0][1]:
                return result
            if GPU in devices:
                return gpu.place(result, GPU)
            return gpu.place(result, HOST) if HOST in devices or kind is aten.lift_fresh else result

    def _check(self, kind, args, on_host):
        """CUDA takes single numbers from the host, indices, and the other side of a copy."""
        waits = kind in READ_BY_THE_HOST or bool(on_host)
        if kind in INDEXING:
            indices = list(tensors_in(args[1]))
            waits |= any(index.dtype == torch.bool for index in indices)
            on_host = [t for t in on_host if not any(t is index for index in indices)]
        if on_host and kind not in (aten.copy_, aten.set_):
            raise Misplaced(f"{kind} was given tensors of both the GPU and the host.")
        if waits:
            self.gpu.wait()


class _WithHostGenerators:
    """torch, for a module that makes a generator on the GPU."""

    def __getattr__(self, name):
        return (lambda device: torch.Generator()) if name == "Generator" else getattr(torch, name)


@contextmanager
def simulated_gpu():
    """Within this, torch has one CUDA device."""
    gpu, move_module = SimulatedGpu(), torch.nn.Module.to

    def module_to(module, target, *args, **kwargs):
        # torch reads a tensor's device in C++ here, where it would find the CPU.
        targets = (target.device, target.dtype) if isinstance(target, Tensor) else (target,)
        return move_module(module, *targets, *args, **kwargs)

    driver = mock.patch.multiple(
        torch.cuda,
        _lazy_init=lambda: None,
        device_count=lambda: 1,
        default_generators=[torch.Generator()],
        get_rng_state=lambda device: None,
        set_rng_state=lambda state, device: None,
        mem_get_info=lambda device: (2**33, 2**33),
        memory_allocated=lambda device: 0,
        memory_reserved=lambda device: 0,
    )
    with (
        driver,
        mock.patch("gda_core.training.device._card", return_value=CardTrial("simulated")),
        mock.patch("gda_core.training.context.torch", _WithHostGenerators()),
        mock.patch.object(torch.nn.Module, "to", module_to),
        _Operations(gpu),
        _Calls(gpu),
    ):
        yield gpu
