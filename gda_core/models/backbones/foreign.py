"""A user's PyG model as a backbone. Trials on two small graphs find how to call it."""

import copy
import inspect
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import product
from typing import Any, Self

import torch
from torch import Tensor, nn

from gda_core.errors import BadSetting, GdaError, TrainingFailed
from gda_core.files import digest
from gda_core.models.backbones.base import Backbone, Change
from gda_core.models.batch import ArcHop, Hop, Pooling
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
_TYPES: dict[str, Callable[[Tensor], Tensor]] = {
    "float": lambda features: features,
    "long": lambda features: features.long(),  # As an embedding table takes them.
    "flat": lambda features: features.long().squeeze(1),
}
_OWNERS = (0, 0, 0, 1, 1, 1, 1)
_ARCS = ((0, 1, 1, 2, 3, 4, 4, 5, 5, 6), (1, 0, 2, 1, 4, 3, 5, 4, 6, 5))


@dataclass(frozen=True, eq=False)
class Maker:
    title: str
    function: Callable[..., nn.Module]
    pretrained: bool = False
    """Whether its weights mean something, so that no layer of ours may come before it."""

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
    """The `NAME@HASH` of a function of `inputs` and `width`, or of a module with its weights."""
    revision, function = fingerprint(thing), thing
    if is_module := isinstance(thing, nn.Module):
        original = copy.deepcopy(thing).cpu().float()

        def function(inputs: int, width: int) -> nn.Module:
            return copy.deepcopy(original)

    title = name or f"My {_kind(function)}"
    MAKERS.setdefault(handle := f"{slug(title)}@{revision}", Maker(title, function))
    if is_module:  # Release 0.1 reset a module's weights. Its runs open under the handle above.
        handle = f"{slug(title)}@{digest(revision, 'pretrained')[:10]}"
        MAKERS.setdefault(handle, Maker(title, function, pretrained=True))
    return handle


def brings_weights(handle: str) -> bool:
    return handle in MAKERS and MAKERS[handle].pretrained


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
    x_type: str = "float"
    edge_type: str = "float"
    """Each is one of `_TYPES`."""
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
        self.sizes, self.frozen = (inputs, bonds), False
        self.pretrained = maker.pretrained
        self.model = maker(width if call.maps_nodes else inputs, width, depth, bonds)

    @classmethod
    def of(
        cls, handle: str, inputs: int, width: int, depth: int, bonds: int, freeze: bool = False
    ) -> "Foreign":
        if (maker := MAKERS.get(handle)) is None:
            raise absent(handle.partition("@")[0])
        sizes = inputs, width, depth, bonds
        maker = _as_pretrained(maker) if freeze else maker
        built = cls(maker, _how_to_call(maker, sizes), sizes)
        built.trial()  # Lazy layers get their weights.
        if freeze:
            built.frozen = True
            built.requires_grad_(False)
        return built.train()

    def train(self, mode: bool = True) -> Self:
        """A frozen model keeps its batch statistics too, and has no dropout."""
        return super().train(mode and not self.frozen)

    def forward(
        self,
        states: Tensor,
        hops: Sequence[Hop],
        bonds: Tensor | None,
        pool: Pooling,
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

    def read(self, states: Tensor, pool: Pooling, readout: str) -> Tensor:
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
        for name, kind in (("x", self.call.x_type), ("edge_attr", self.call.edge_type)):
            if given[name] is not None:
                given[name] = _TYPES[kind](given[name])
        if self.call.arguments == ("data",):
            from torch_geometric.data import Batch

            given["data"] = Batch(**given)
        chosen = {name: given[name] for name in self.call.arguments}
        encoder = _encoder_of(self.model, self.pretrained)
        found = encoder(**chosen) if self.call.by_name else encoder(*chosen.values())
        states: Tensor = found[0] if isinstance(found, tuple) else found
        return states.to(x.dtype)


@lru_cache(maxsize=32)
def _as_pretrained(maker: Maker) -> Maker:
    """Cached, so that `_how_to_call` knows it again."""
    return replace(maker, pretrained=True)


def _encoder_of(model: nn.Module, pretrained: bool) -> Callable[..., Any]:
    """A pretrained classifier gives its embeddings by `embed`, if it has such a method."""
    embed = getattr(model, "embed", None)
    return embed if pretrained and inspect.ismethod(embed) else model


@lru_cache(maxsize=32)
def _how_to_call(maker: Maker, sizes: tuple[int, int, int, int]) -> _Call:
    """The first way that works. If none does, the error is that of the most natural one."""
    inputs, width, _, bonds = sizes
    with torch.random.fork_rng([]):
        with blamed(maker.title):
            forms = _forms(_encoder_of(maker(*sizes), maker.pretrained), bool(bonds))
        if maker.pretrained:
            types = product(forms, _TYPES, _TYPES if bonds else ["float"])
            calls = [_Call(*form, False, 0, x_type, edge_type) for form, x_type, edge_type in types]
        else:
            maps = product(forms, (False, True), (0, width, inputs) if bonds else (0,))
            calls = [_Call(*form, maps_nodes, edge_width) for form, maps_nodes, edge_width in maps]
        errors = []
        for call in calls:
            try:
                with blamed(maker.title):
                    return _tried(Foreign(maker, call, sizes))
            except TrainingFailed as error:
                errors.append(error)
    edges = f"{bonds} edge features" if bonds else "no edge features (edge_attr is None)"
    advice = " A module gets them unchanged. To train one anew, give a function that makes it."
    raise BadSetting(
        f"{errors[0]} This data has {inputs} node features and {edges}."
        + (advice if maker.pretrained else "")
    )


def _forms(model: Callable[..., Any], has_bonds: bool) -> list[tuple[tuple[str, ...], bool]]:
    parameters = inspect.signature(getattr(model, "forward", model)).parameters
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
