"""The message-passing stacks, by name."""

from gda_core.models.backbones.appnp import APPNP
from gda_core.models.backbones.base import Backbone
from gda_core.models.backbones.deep_gin import DeepGIN
from gda_core.models.backbones.gat import GAT
from gda_core.models.backbones.gcn import GCN
from gda_core.models.backbones.gin import GIN
from gda_core.models.backbones.sage import SAGE

BACKBONES: dict[str, type[Backbone]] = {
    "gcn": GCN,
    "gin": GIN,
    "sage": SAGE,
    "gat": GAT,
    "appnp": APPNP,
    "gin-bn": DeepGIN,
}
