"""The message-passing stacks, by name."""

import re
from typing import Any

from gda_core.models.backbones import foreign
from gda_core.models.backbones.appnp import APPNP
from gda_core.models.backbones.base import Backbone
from gda_core.models.backbones.deep_gin import DeepGIN
from gda_core.models.backbones.gat import GAT
from gda_core.models.backbones.gcn import GCN
from gda_core.models.backbones.gin import GIN
from gda_core.models.backbones.gps import GPS
from gda_core.models.backbones.graphconv import GraphConv
from gda_core.models.backbones.sage import SAGE
from gda_core.models.backbones.vectors import VECTORS, AsGiven
from gda_core.models.backbones.virtual_node import VirtualNodeGIN
from gda_core.settings import unknown

BACKBONES: dict[str, type[Backbone]] = {
    "gcn": GCN,
    "gin": GIN,
    "sage": SAGE,
    "gat": GAT,
    "appnp": APPNP,
    "gin-bn": DeepGIN,
    "graphconv": GraphConv,
    "gin-vn": VirtualNodeGIN,
    "gps": GPS,
}


def parse_backbone(value: Any) -> str:
    """One of ours by name, or `NAME@HASH` for the user's model, which need not be loaded."""
    if callable(value):
        return foreign.adopt(value)
    name = str(value).strip().lower()
    if name in (*BACKBONES, VECTORS) or re.fullmatch(r"[a-z0-9-]{1,40}@[0-9a-f]{10}", name):
        return name
    if name not in foreign.NAMED:
        raise unknown("backbone", str(value), [*BACKBONES, *foreign.NAMED])
    return foreign.NAMED[name]


def backbone_title(name: str) -> str:
    known = {**BACKBONES, VECTORS: AsGiven, **foreign.MAKERS}.get(name)
    return str(getattr(known, "title", name.partition("@")[0]))
