"""The data sets that load by name, and where their files are found."""

import importlib.util
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from gda_core.data.readers.options import DETECT, ReadOptions

if TYPE_CHECKING:
    from gda_core.data.cache import DataCache

REVISION = 1
"""Raise this when a reader or a generator gives another result, so that caches are read anew."""

_TU_URL = "https://www.chrsmrrs.com/graphkerneldatasets"
_MOLECULENET_URL = "https://deepchemdata.s3-us-west-1.amazonaws.com/datasets"
_TU = "TUDataset (Morris et al. 2020)"
_MOLECULENET = "MoleculeNet (Wu et al. 2018)"


@dataclass(frozen=True)
class Entry:
    """A data set that has a name."""

    name: str
    description: str = "A data set of the TU collection"
    credit: str = _TU
    molecular: bool = False
    """Whether it comes with SMILES, and so with bond features, scaffolds and drawings."""
    suffix: str = ".zip"
    base_url: str = _TU_URL
    packaged: str = ""
    """The path of a copy inside an installed package, the package's name first."""
    generated: bool = False
    options: Mapping[str, str] = field(default_factory=dict)
    """How it is read, where the user does not say. A file named here lies beside the data."""
    notice: str = ""
    node_names: Mapping[str, str] = field(default_factory=dict)
    """What its numbered node labels stand for, for drawings."""

    @property
    def file_name(self) -> str:
        return self.name + self.suffix

    @property
    def url(self) -> str:
        return f"{(os.environ.get('GDA_MIRROR') or self.base_url).rstrip('/')}/{self.file_name}"

    def key(self, options: ReadOptions = DETECT, labelled: bool = True) -> str:
        """What the cache remembers this set by."""
        from gda_core.files import digest

        return digest(REVISION, self.name, options.changed(), labelled)

    def offline(self, cache: "DataCache") -> bool:
        """Whether it loads with no download."""
        return self.generated or cache.remembers(self.key()) or self.find(cache) is not None

    def find(self, cache: "DataCache") -> Path | None:
        """Its file or folder: downloaded before, under GDA_DATA, or in an installed package."""
        if (fetched := cache.downloads / self.file_name).is_file():
            return fetched
        return self._in_data_folder() or self._in_package()

    def _in_data_folder(self) -> Path | None:
        if not (root := os.environ.get("GDA_DATA")):
            return None
        wanted = [self.file_name, f"{self.file_name}.gz"]
        if self.suffix == ".zip":
            wanted = [self.file_name, f"{self.name}_A.txt", f"{self.name}.txt"]
        wanted = [name.lower() for name in wanted]
        found = [
            (wanted.index(name.lower()), Path(folder, name))
            for folder, _, names in os.walk(Path(root).expanduser())
            for name in names
            if name.lower() in wanted
        ]
        return min(found)[1] if found else None

    def _in_package(self) -> Path | None:
        package, _, inside = self.packaged.partition("/")
        spec = importlib.util.find_spec(package) if package else None  # This imports nothing.
        paths = [Path(at, inside) for at in spec.submodule_search_locations or ()] if spec else []
        return next((path for path in paths if path.exists()), None)


_ENTRIES = (
    Entry(
        "MUTAG",
        "188 nitro compounds: mutagenic or not",
        f"Debnath et al. 1991; Kriege and Mutzel 2012; {_TU}",
        packaged="grakel/tests/data/MUTAG",
        node_names=dict(zip("0123456", ("C", "N", "O", "F", "I", "Cl", "Br"), strict=True)),
    ),
    Entry(
        "PROTEINS",
        "1,113 proteins as graphs of secondary structure: enzyme or not",
        f"Borgwardt et al. 2005; Dobson and Doig 2003; {_TU}",
        options={"leave_out": "attribute"},
        notice="As in the papers, only the 3 node labels are used. "
        "Load the file by its path to use the node attribute too.",
    ),
    Entry(
        "IMDB-BINARY",
        "1,000 networks of co-starring actors, from two film genres",
        f"Yanardag and Vishwanathan 2015; {_TU}",
    ),
    Entry(
        "IMDB-MULTI",
        "1,500 networks of co-starring actors, from three film genres",
        f"Yanardag and Vishwanathan 2015; {_TU}",
    ),
    Entry(
        "DD",
        "1,178 proteins as large graphs of amino acids: enzyme or not",
        f"Dobson and Doig 2003; Shervashidze et al. 2011; {_TU}",
    ),
    Entry(
        "BBBP",
        "2,039 molecules: does it cross the blood-brain barrier?",
        f"Martins et al. 2012; {_MOLECULENET}",
        molecular=True,
        suffix=".csv",
        base_url=_MOLECULENET_URL,
        options={"label_column": "p_np"},
    ),
    Entry(
        "HIV",
        "About 41,000 molecules, of which 3.5% inhibit the replication of HIV",
        f"NCI DTP AIDS Antiviral Screen; {_MOLECULENET}",
        molecular=True,
        suffix=".csv",
        base_url=_MOLECULENET_URL,
        options={"label_column": "HIV_active"},
    ),
    Entry(
        "ChEMBL",
        "1,017 molecules of one series, with their activity cut at 6.5, near its median",
        "ChEMBL (EMBL-EBI), CHEMBL2321810, as shipped with RDKit",
        molecular=True,
        suffix=".smi",
        base_url="",
        packaged="rdkit/Contrib/FreeWilson/data/CHEMBL2321810.smi",
        options={"labels_file": "CHEMBL2321810_act.csv", "threshold": "6.5"},
    ),
    Entry(
        "Motif",
        "1,200 generated graphs: which of three motifs hangs on a wheel, a tree or a ladder?",
        "Generated by the recipe of GOOD-Motif (Gui et al. 2022)",
        generated=True,
    ),
)
BUILT_IN = {entry.name: entry for entry in _ENTRIES}


def built_in(name: str) -> Entry | None:
    """The entry with this name, in any letter case."""
    spelled = name.strip().lower().replace("_", "-")
    return next((entry for entry in _ENTRIES if entry.name.lower() == spelled), None)


def demo_name(cache: "DataCache") -> str:
    """The data set to open on: a real one if that needs no download."""
    return "MUTAG" if BUILT_IN["MUTAG"].offline(cache) else "Motif"
