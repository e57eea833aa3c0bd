"""A user's PyG model as a backbone. Trials on two small graphs find how to call it."""

import copy
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any

import torch
from torch import Tensor, nn

from gda_core.errors import BadSetting, GdaError, TrainingFailed
from gda_core.models.backbones.base import Backbone, Change
from gda_core.models.batch import ArcHop, Hop, Pool
from gda_core.user_code import absent, blamed, fingerprint, slug

_KNOWN = ("x", "edge_index", "edge_weight", "edge_attr", "batch")
_IN_ORDER: tuple[tuple[str, ...], ...] = (
    ("x", "edge_index"),
    ("x", "edge_index", "batch"),
    ("x", "edge_index", "edge_attr"),
    ("x", "edge_index", "edge_attr", "batch"),
    ("x", "edge_index", "batch", "edge_attr"),
    ("data",),
)
_OWNERS = (0, 0, 0, 1, 1, 1, 1)
_ARCS = ((0, 1, 1, 2, 3, 4, 4, 5, 5, 6), (1, 0, 2, 1, 4, 3, 5, 4, 6, 5))


@dataclass(frozen=True, eq=False)
class Maker:
    title: str
    function: Callable[..., nn.Module]

    def __call__(self, inputs: int, width: int, depth: int, bonds: int) -> nn.Module:
        offered = {"depth": depth, "edge_dim": bonds or None}
        wanted = inspect.signature(self.function).parameters
        model = self.function(inputs, width, **{n: v for n, v in offered.items() if n in wanted})
        if not isinstance(model, nn.Module):
            raise TypeError(f"It must return a torch.nn.Module, not {type(model).__name__}.")
        return model


MAKERS: dict[str, Maker] = {}
"""By `NAME@HASH`, which is what a run records as its backbone."""
NAMED: dict[str, str] = {}
"""The latest `NAME@HASH` of each registered name."""


def adopt(thing: Any, name: str = "") -> str:
    """The `NAME@HASH` of a function of `inputs` and `width`, or of a model to copy."""
    revision, function = fingerprint(thing), thing
    if isinstance(thing, nn.Module):
        original = copy.deepcopy(thing)

        def function(inputs: int, width: int) -> nn.Module:
            model = copy.deepcopy(original)
            for part in model.modules():
                getattr(part, "reset_parameters", lambda: None)()
            return model

    title = name or f"My {_kind(function)}"
    MAKERS.setdefault(handle := f"{slug(title)}@{revision}", Maker(title, function))
    return handle


def _kind(function: Callable[..., nn.Module]) -> str:
    with suppress(GdaError), blamed(""), torch.random.fork_rng([]):  # Training reports it.
        return type(Maker("", function)(32, 32, 2, 1)).__name__
    return "model"


@dataclass(frozen=True)
class _Call:
    arguments: tuple[str, ...]
    by_name: bool
    maps_nodes: bool
    """Whether a linear map brings the node features to the model's width."""
    edge_width: int
    """What a linear map brings the edge features to; 0 for none."""
    outputs: int = 0
    per_graph: bool = False
    takes_double: bool = True
    uses_weights: bool = False


class Foreign(Backbone):
    title = "Your model"
    needs_arcs, symmetric = True, False

    def __init__(self, maker: Maker, call: _Call, sizes: tuple[int, int, int, int]) -> None:
        inputs, width, depth, bonds = sizes
        super().__init__(inputs, width, 0, bonds)
        self.hops, self.outputs, self.call, self.called = 1, call.outputs, call, maker.title
        self.nodes = nn.Linear(inputs, width) if call.maps_nodes else nn.Identity()
        self.edges = nn.Linear(bonds, call.edge_width) if call.edge_width else nn.Identity()
        self.sizes = inputs, bonds
        self.model = maker(width if call.maps_nodes else inputs, width, depth, bonds)

    @classmethod
    def of(cls, handle: str, inputs: int, width: int, depth: int, bonds: int) -> "Foreign":
        if (maker := MAKERS.get(handle)) is None:
            raise absent(handle.partition("@")[0])
        sizes = inputs, width, depth, bonds
        built = cls(maker, _how_to_call(maker, sizes), sizes)
        built.trial()  # Lazy layers get their weights.
        return built.train()

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pool,
        after_first: Change | None = None,
    ) -> Tensor:
        hop = hops[0]
        assert isinstance(hop, ArcHop)
        arcs, kinds = hop.arcs, hop.arcs.bond
        attributes = None if bonds is None or kinds is None else bonds[kinds]
        ends = torch.stack([arcs.source, arcs.target])
        with blamed(self.called):
            found = self._apply_model(states, ends, arcs.weight, attributes, pool.graph_of_node)
        return found if self.call.per_graph else self.dropped_out(found)

    def read(self, states: Tensor, pool: Pool, readout: str) -> Tensor:
        return states if self.call.per_graph else pool.read(states, readout)

    @torch.no_grad()
    def trial(self, weight: float = 1, dtype: torch.dtype = torch.float32) -> Tensor:
        (inputs, bonds), ends, owners = self.sizes, torch.tensor(_ARCS), torch.tensor(_OWNERS)
        x = torch.arange(len(owners) * inputs, dtype=dtype).reshape(-1, inputs).cos()
        weights = torch.full(ends.shape[1:], weight, dtype=dtype)
        attributes = torch.ones(len(weights), bonds, dtype=dtype) if bonds else None
        return self.eval()._apply_model(x, ends, weights, attributes, owners)

    def _apply_model(
        self, x: Tensor, ends: Tensor, weights: Tensor, attributes: Tensor | None, owners: Tensor
    ) -> Tensor:
        edge_attr = None if attributes is None else self.edges(attributes)
        given: dict[str, Any] = dict(
            zip(_KNOWN, (self.nodes(x), ends, weights, edge_attr, owners), strict=True)
        )
        if x.dtype == torch.float64 and not self.call.takes_double:
            self.model.float()
            floats = ("x", "edge_weight", "edge_attr")
            given |= {name: given[name].float() for name in floats if given[name] is not None}
        if self.call.arguments == ("data",):
            from torch_geometric.data import Batch

            given["data"] = Batch(**given)
        chosen = {name: given[name] for name in self.call.arguments}
        found = self.model(**chosen) if self.call.by_name else self.model(*chosen.values())
        states: Tensor = found[0] if isinstance(found, tuple) else found
        return states.to(x.dtype)


@lru_cache(maxsize=32)
def _how_to_call(maker: Maker, sizes: tuple[int, int, int, int]) -> _Call:
    """The first way that works. If none does, the error is that of the most natural one."""
    inputs, width, _, bonds = sizes
    with torch.random.fork_rng([]):
        with blamed(maker.title):
            forms = _forms(maker(*sizes), bool(bonds))
        errors = []
        widths = (0, width, inputs) if bonds else (0,)
        for form, maps_nodes, edge_width in product(forms, (False, True), widths):
            try:
                with blamed(maker.title):
                    return _tried(Foreign(maker, _Call(*form, maps_nodes, edge_width), sizes))
            except TrainingFailed as error:
                errors.append(error)
    edges = f"{bonds} edge features" if bonds else "no edge features (edge_attr is None)"
    raise BadSetting(f"{errors[0]} This data has {inputs} node features and {edges}.")


def _forms(model: nn.Module, has_bonds: bool) -> list[tuple[tuple[str, ...], bool]]:
    parameters = inspect.signature(model.forward).parameters
    forms = [(names, False) for names in _IN_ORDER if has_bonds or "edge_attr" not in names]
    if not {"x", "edge_index"} <= parameters.keys():
        return forms[-1:] if len(parameters) == 1 else forms
    named = tuple(name for name in _KNOWN if name in parameters)
    # `GPSConv` hands further keywords on to its convolution.
    passes_on = any(one.kind is one.VAR_KEYWORD for one in parameters.values())
    return [((*named, "edge_attr"), True)] * (has_bonds and passes_on) + [(named, True), *forms]


def _tried(backbone: Foreign) -> _Call:
    found = backbone.trial()
    if found.ndim != 2 or len(found) not in (2, len(_OWNERS)):
        raise ValueError(
            f"For 2 graphs with {len(_OWNERS)} nodes in all, it returned the shape "
            f"{tuple(found.shape)}. Return one row for each node, or one for each graph."
        )
    uses_weights, takes_double = not torch.allclose(found, backbone.trial(0.3)), False
    with suppress(RuntimeError):
        takes_double = backbone.double().trial(dtype=torch.float64) is not None
    return replace(
        backbone.call,
        outputs=found.shape[1],
        per_graph=len(found) == 2,
        takes_double=takes_double,
        uses_weights=uses_weights,
    )
