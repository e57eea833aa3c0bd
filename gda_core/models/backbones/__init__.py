"""The message-passing stacks, by name."""

from gda_core.models.backbones.base import Backbone
from gda_core.models.backbones.gcn import GCN
from gda_core.models.backbones.gin import GIN

BACKBONES: dict[str, type[Backbone]] = {"gcn": GCN, "gin": GIN}
