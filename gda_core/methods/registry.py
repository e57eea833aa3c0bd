"""All methods by name. A new method needs its own file and one line here."""

from collections.abc import Mapping

from gda_core.errors import BadSetting
from gda_core.methods.base import EmbeddingMethod, GraphMethod, Method, NetworkMethod
from gda_core.methods.controls.forest import Forest
from gda_core.methods.controls.head_refit import ClassWeights, HeadRefit
from gda_core.methods.controls.plain import NoAugmentation
from gda_core.methods.controls.structure_blind import StructureBlind
from gda_core.methods.embedding.base import DensityMethod
from gda_core.methods.embedding.copula import Copula
from gda_core.methods.embedding.gan import Adversarial
from gda_core.methods.embedding.gmm import GaussianMixtures
from gda_core.methods.embedding.kde import KernelDensity
from gda_core.methods.embedding.vbgmm import VariationalMixtures
from gda_core.methods.graph.base import Augmenter
from gda_core.methods.graph.configuration import Configuration
from gda_core.methods.graph.dropedge import DropEdge
from gda_core.methods.graph.dropnode import DropNode
from gda_core.methods.graph.fgwmixup import FGWMixup
from gda_core.methods.graph.geomix import GeoMix
from gda_core.methods.graph.gmixup import GMixup
from gda_core.methods.graph.smixup import SMixup
from gda_core.methods.graph.subgraph import Subgraph
from gda_core.methods.graph.submix import SubMix
from gda_core.methods.model.flag import FLAG
from gda_core.methods.model.mmixup import ManifoldMixup
from gda_core.methods.model.noisygnn import NoisyGNN
from gda_core.methods.shift.aia import AIA
from gda_core.methods.shift.cal import CAL
from gda_core.methods.shift.ciga import CIGA
from gda_core.methods.shift.dir import DIR
from gda_core.methods.shift.disc import DisC
from gda_core.methods.shift.grea import GREA
from gda_core.methods.shift.groupdro import GroupDRO
from gda_core.methods.shift.gsat import GSAT
from gda_core.methods.shift.irm import IRM
from gda_core.methods.shift.oodgnn import OODGNN
from gda_core.methods.shift.stablegnn import StableGNN
from gda_core.methods.shift.vrex import VREx
from gda_core.settings import unknown

_ALL: tuple[type[Method], ...] = (
    NoAugmentation,
    HeadRefit,
    GaussianMixtures,
    DropEdge,
    DropNode,
    Subgraph,
    SubMix,
    GMixup,
    GeoMix,
    SMixup,
    FGWMixup,
    Configuration,
    ManifoldMixup,
    NoisyGNN,
    FLAG,
    AIA,
    IRM,
    GroupDRO,
    VREx,
    DIR,
    CAL,
    GSAT,
    OODGNN,
    StableGNN,
    CIGA,
    DisC,
    GREA,
    VariationalMixtures,
    KernelDensity,
    Copula,
    Adversarial,
    ClassWeights,
    StructureBlind,
    Forest,
)
METHODS: dict[str, type[Method]] = {method.name: method for method in _ALL}
AUGMENTERS = {name: kind for name, kind in METHODS.items() if issubclass(kind, Augmenter)}
DENSITIES = {name: kind for name, kind in METHODS.items() if issubclass(kind, DensityMethod)}
VERSIONS: dict[str, type[Method]] = {}
"""Every plug-in that this process has seen, by `NAME@HASH`."""


def add(kind: type[Method]) -> None:
    AUGMENTERS.pop(kind.name, None)
    DENSITIES.pop(kind.name, None)
    METHODS[kind.name] = kind
    if issubclass(kind, Augmenter):
        AUGMENTERS[kind.name] = kind
    if issubclass(kind, DensityMethod):
        DENSITIES[kind.name] = kind


def method_named(name: str) -> type[Method]:
    if (method := (METHODS | VERSIONS).get(name.strip().lower())) is None:
        raise unknown("method", name.strip(), METHODS)
    return method


def parse_method(
    name: str, known: Mapping[str, type[Method]] | None = None
) -> tuple[GraphMethod, EmbeddingMethod | None]:
    """The two stages behind a name such as `dropedge`, `gmm` or `dropedge+gmm`, at defaults."""
    match [((known or {}).get(part) or method_named(part))() for part in name.split("+")]:
        case [GraphMethod() as first]:
            return first, None
        case [EmbeddingMethod() as second]:
            return NoAugmentation(), second
        case [NetworkMethod() as first, EmbeddingMethod() as second]:
            return first, second
    seconds = ", ".join(n for n, kind in METHODS.items() if issubclass(kind, EmbeddingMethod))
    raise BadSetting(
        f"The methods of {name!r} cannot be combined. A method that trains a network comes "
        f"first, and one that refits its head ({seconds}) second, as in dropedge+gmm."
    )
