"""Calling a network, the built-in one or a user's, and keeping its weights as plain arrays."""

import contextlib
import inspect
from collections.abc import Iterator, Mapping

import numpy as np
import torch
from torch import Tensor, nn

from csbench.core.errors import InputError
from csbench.networks.sensors import View


def answer(module: nn.Module, view: View) -> Tensor:
    """A complex signal's real parts and imaginary parts go to the network as channels."""
    start, seen = view
    if start.is_complex():
        parts = View(_parted(start), lambda signals: _parted(seen(_paired(signals))))
        return _paired(answer(module, parts))

    def agree(signals: Tensor) -> Tensor:
        with torch.autocast(start.device.type, enabled=False):
            return signals - seen(checked(signals, start) - start)

    offers = {"agree": agree} if "agree" in arguments(module) else {}
    return checked(module(start.clone(), **offers), start)


def arguments(module: nn.Module) -> dict[str, bool]:
    """Those of its `forward`, each with whether it is required."""
    if isinstance(module, nn.DataParallel):
        return arguments(module.module)
    if isinstance(module, torch.jit.ScriptModule):
        schema = module.forward.schema  # type: ignore[attr-defined]
        return {own.name: not own.has_default_value() for own in schema.arguments[1:]}
    listed = inspect.signature(module.forward).parameters.values()
    return {
        own.name: own.default is own.empty
        for own in listed
        if own.kind is own.POSITIONAL_OR_KEYWORD
    }


def weights_of(module: nn.Module) -> dict[str, np.ndarray]:
    return {name: value.numpy(force=True).copy() for name, value in module.state_dict().items()}


def load(module: nn.Module, weights: Mapping[str, np.ndarray]) -> None:
    try:
        module.load_state_dict({name: torch.tensor(array) for name, array in weights.items()})
    except (RuntimeError, TypeError):
        raise InputError(
            "The stored weights do not fit this network. Use the module, stages and width that "
            "they were trained with, and signals with the same channels."
        ) from None


def device_named(name: str) -> torch.device | None:
    """None if this machine has no such device."""
    return torch.device(name) if name == "cpu" or torch.cuda.is_available() else None


def precision_on(device: torch.device) -> torch.dtype:
    """bfloat16 is twice as fast where the hardware has it, and far slower where it is imitated."""
    if device.type == "cuda":
        is_native = torch.cuda.is_bf16_supported(including_emulation=False)
    else:
        is_native = any(map(torch.cpu.get_capabilities().get, ("avx512_bf16", "amx_bf16")))
    return torch.bfloat16 if is_native else torch.float32


@contextlib.contextmanager
def settled(threads: int, seed: int) -> Iterator[None]:
    """With these threads and this seed, and afterwards the caller's own again."""
    before = torch.get_num_threads()
    torch.set_num_threads(threads)
    try:
        with torch.random.fork_rng(devices=[]):
            torch.default_generator.manual_seed(seed)
            yield
    finally:
        torch.set_num_threads(before)


def checked(signals: object, start: Tensor) -> Tensor:
    if not isinstance(signals, Tensor) or signals.shape != start.shape:
        found = tuple(signals.shape) if isinstance(signals, Tensor) else type(signals).__name__
        raise InputError(
            f"The module must keep the shape of its input, {tuple(start.shape)}, but gave {found}."
        )
    return signals.float()


def _parted(signals: Tensor) -> Tensor:
    return torch.cat([signals.real, signals.imag], 1)


def _paired(signals: Tensor) -> Tensor:
    return torch.complex(*signals.chunk(2, 1))
