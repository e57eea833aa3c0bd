"""Which descriptors a model reads, and whether this RDKit still computes them as it learnt them."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.errors import BadData
from gda_core.progress import Progress, silent
from gda_core.studies.predict.descriptors import Descriptors, of_molecules, of_structure

PROBES = (
    "CC(=O)Oc1ccccc1C(=O)O",
    "Cn1cnc2c1c(=O)n(C)c(=O)n2C",
    "CC(=O)Nc1ccc(O)cc1",
    "CN1CCC[C@H]1c1cccnc1",
    "N[C@@H](Cc1c[nH]c2ccccc12)C(=O)O",
    "Cc1ncc([N+](=O)[O-])n1CCO",
    "NS(=O)(=O)c1cc(C(=O)O)c(NCc2ccco2)cc1Cl",
    "CC1(C)S[C@@H]2[C@H](NC(=O)Cc3ccccc3)C(=O)N2[C@H]1C(=O)[O-].[Na+]",
    "CN/C(=N\\C#N)NCCSCc1nc[nH]c1C",
    "O=C(O)/C=C\\C(=O)O",
    "CCOP(=S)(OCC)Oc1ccc(Br)cc1I",
    "FC(F)(F)c1nnc(s1)N1CCC2(CC1)OCCO2",
    "C[N+](C)(C)CC(=O)C12CC3CC(CC(C3)C1)C2",
)
"""Public molecules with a wide choice of groups. None comes from a user's data."""


@dataclass(frozen=True, eq=False)
class Describer:
    names: Sequence[str] = ()
    """Of RDKit's descriptors. Other graphs than molecules are described by their structure."""
    stereo: bool = True
    """Whether fingerprints tell stereoisomers apart. Those of release 0.1 did not."""
    probes: Sequence[str] = ()
    probed: Descriptors | None = field(default=None, repr=False)
    """What `probes` gave when the model was made."""
    rdkit: str = ""
    """The version that gave it."""

    @classmethod
    def for_molecules(cls, names: Sequence[str]) -> "Describer":
        from rdkit import __version__

        describer = cls(names, probes=PROBES, rdkit=__version__)
        return replace(describer, probed=describer.of_smiles(PROBES))

    def describe(self, graphs: Graphs, progress: Progress = silent) -> Descriptors:
        if graphs.smiles is None:
            return of_structure(graphs)
        return self.of_smiles(graphs.smiles.tolist(), progress)

    def of_smiles(self, smiles: Sequence[str], progress: Progress = silent) -> Descriptors:
        from gda_core.data.molecules import parse

        return of_molecules([parse(text) for text in smiles], self.names, self.stereo, progress)

    def check_rdkit(self) -> None:
        """Refuse to predict from descriptors that are not the ones that the model learnt from."""
        if not (changed := self._changed):
            return
        from rdkit import __version__

        release = f"rdkit=={self.rdkit}" if self.rdkit else "the RDKit that it was made with"
        listed = ", ".join(changed[:5]) + (" and more" if len(changed) > 5 else "")
        raise BadData(
            f"RDKit {__version__} computes {listed} otherwise than when this model was made, so "
            f"its predictions would be wrong. Install {release}, or run the search again."
        )

    @cached_property
    def _changed(self) -> list[str]:
        if self.probed is None:
            return []
        then, now = self.probed, self.of_smiles(self.probes)
        agree = np.isclose(now.numbers, then.numbers, rtol=1e-3, atol=1e-4).all(axis=0)
        changed = [name for name, same in zip(self.names, agree, strict=True) if not same]
        return changed + (["the fingerprints"] if (now.counts != then.counts).nnz else [])
