"""Which graphs train, which choose the epoch, and which are kept for the test."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from gda_core.data.colours import numbered
from gda_core.data.duplicates import find_duplicates
from gda_core.data.graphset import NO_LABEL, GraphSet
from gda_core.errors import BadData, BadSetting
from gda_core.settings import Settings, setting

FOLDS = 10
PARTS = ("train", "validation", "test")
SPLITS = {
    "random": "Stratified folds",
    "distinct": "Folds that keep identical graphs together",
    "group": "Folds that keep a column's groups together",
    "size": "Train on small graphs, test on large ones",
    "size-reversed": "Train on large graphs, test on small ones",
    "scaffold": "Test on molecular scaffolds unseen in training",
    "column": "As a column of the file says",
}
_PART_SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing"),
}


@dataclass(frozen=True)
class SplitSettings(Settings):
    split: str = setting("random", choices=tuple(SPLITS), help="How the graphs are divided.")
    fold: int = setting(0, low=0, high=FOLDS - 1, help="Which tenth of the graphs is the test.")
    split_column: str = setting("", help="The column for the splits 'group' and 'column'.")
    label_share: float = setting(
        1.0, low=0.01, high=1.0, label="Share of labels", help="Share of the training part used."
    )
    split_seed: int = setting(
        0, low=0, high=2**31 - 1, advanced=True, help="Deals the folds anew; the seed does not."
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split_column and self.split not in ("group", "column"):
            raise BadSetting(
                f"The {self.split!r} split uses no column. To split by {self.split_column!r}, "
                "choose the split 'group' or 'column'."
            )
        if self.fold and not self.has_folds:
            raise BadSetting(
                f"The {self.split!r} split is fixed, so it has no fold {self.fold}. "
                "Repeat it with other seeds instead."
            )

    @property
    def has_folds(self) -> bool:
        return self.split in ("random", "distinct", "group")


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions in a graph set. Graphs that `label_share` leaves out are in no part."""

    train: np.ndarray
    validation: np.ndarray
    test: np.ndarray
    extra: Mapping[str, np.ndarray] = field(default_factory=dict)
    """Further named parts, which are scored and never trained on."""
    notices: tuple[str, ...] = ()

    @property
    def parts(self) -> dict[str, np.ndarray]:
        return {"train": self.train, "validation": self.validation, "test": self.test, **self.extra}

    def part_names(self, graphs: int) -> np.ndarray:
        """The name of each graph's part, or 'unused'."""
        names = np.full(graphs, "unused", dtype=object)
        for name, members in self.parts.items():
            names[members] = name
        return names


@lru_cache(maxsize=32)
def make_split(graphs: GraphSet, settings: SplitSettings) -> Split:
    """Divide `graphs`, or say why this split cannot work on them."""
    if (unlabelled := int((graphs.labels == NO_LABEL).sum())) > 0:
        raise BadData(f"{unlabelled} graphs have no label. Training needs one for every graph.")
    rng = np.random.default_rng(settings.split_seed)
    if settings.has_folds:
        split = _by_folds(graphs, settings, rng)
    elif settings.split == "column":
        split = _by_column(graphs, settings, rng)
    elif settings.split == "scaffold":
        split = _by_scaffold(graphs)
    else:
        split = _by_size(graphs, rng, reverse=settings.split == "size-reversed")
    for name in PARTS:
        if len(split.parts[name]) == 0:
            raise BadData(
                f"The {settings.split!r} split of these {len(graphs)} graphs leaves the {name} "
                "part empty. Use more graphs or another split."
            )
    train = _stratified_share(split.train, graphs.labels, settings.label_share, rng)
    present = np.unique(graphs.labels[train])
    if len(present) < 2:
        raise BadData(
            f"Every training graph of the {settings.split!r} split has the label "
            f"{graphs.classes[present[0]]!r}, so there is nothing to learn. Use another split."
        )
    missing = [name for label, name in enumerate(graphs.classes) if label not in present]
    notices = [f"Class {name!r} has no training graph in this split." for name in missing]
    return replace(split, train=train, notices=(*split.notices, *notices))


def _split(*parts: np.ndarray | list[int], notices: tuple[str, ...] = ()) -> Split:
    train, validation, test = (np.sort(np.asarray(part, dtype=np.int64)) for part in parts)
    return Split(train, validation, test, notices=notices)


def _by_folds(graphs: GraphSet, settings: SplitSettings, rng: np.random.Generator) -> Split:
    groups, unit = np.arange(len(graphs)), "graphs"
    if settings.split == "distinct":
        groups, unit = find_duplicates(graphs).groups, "distinct graphs"
    elif settings.split == "group":
        groups, unit = numbered(_column(graphs, settings))[0], "groups"
    if (count := len(np.unique(groups))) < FOLDS:
        raise BadData(f"{FOLDS} folds need at least {FOLDS} {unit}, and there are {count}.")
    folds = _deal(groups, graphs.labels, rng)
    test, validation = folds == settings.fold, folds == (settings.fold + 1) % FOLDS
    return _split(*map(np.flatnonzero, (~test & ~validation, validation, test)))


def _deal(groups: np.ndarray, labels: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each graph's fold. Groups go, largest first, to the fold that most lacks their main class.

    scikit-learn's StratifiedGroupKFold does the same job far too slowly for tens of thousands of
    groups.
    """
    members = np.zeros((groups.max() + 1, labels.max() + 1), dtype=np.int64)
    np.add.at(members, (groups, labels), 1)
    sizes, main = members.sum(axis=1), members.argmax(axis=1)
    order = rng.permutation(len(members))
    order = order[np.lexsort((main[order], -sizes[order]))]
    held, totals = np.zeros((members.shape[1], FOLDS), np.int64), np.zeros(FOLDS, np.int64)
    fold_of_group = np.empty(len(members), dtype=np.int64)
    for group in order:
        fold = fold_of_group[group] = (held[main[group]] * len(labels) + totals).argmin()
        held[:, fold] += members[group]
        totals[fold] += sizes[group]
    return fold_of_group[groups]


def _by_size(graphs: GraphSet, rng: np.random.Generator, reverse: bool) -> Split:
    sizes = graphs.topology.node_counts
    # Ties are shuffled, because files are often sorted by class.
    order = np.lexsort((rng.random(len(sizes)), -sizes if reverse else sizes))
    tenth = len(order) // 10
    train, validation, test = np.split(order, [len(order) - 2 * tenth, len(order) - tenth])
    notice = f"Every graph has {sizes[0]} nodes, so this size split holds no shift."
    return _split(train, validation, test, notices=() if np.ptp(sizes) else (notice,))


def _by_scaffold(graphs: GraphSet) -> Split:
    """The deterministic splitter of Hu et al. (2020): common scaffolds train, rare ones test."""
    if graphs.smiles is None:
        raise BadSetting(f"A scaffold split needs molecules, and {graphs.name} holds none.")
    train: list[int] = []
    validation: list[int] = []
    test: list[int] = []
    for group in sorted(_scaffold_groups(graphs), key=lambda g: (len(g), g[0]), reverse=True):
        if len(train) + len(group) <= 0.8 * len(graphs):
            train += group
        elif len(train) + len(validation) + len(group) <= 0.9 * len(graphs):
            validation += group
        else:
            test += group
    return _split(train, validation, test)


@lru_cache(maxsize=2)
def _scaffold_groups(graphs: GraphSet) -> list[list[int]]:
    from gda_core.data.molecules import scaffolds

    groups: dict[str, list[int]] = {}
    for graph, scaffold in enumerate(scaffolds(graphs.smiles or ())):
        groups.setdefault(scaffold, []).append(graph)
    return list(groups.values())


def _by_column(graphs: GraphSet, settings: SplitSettings, rng: np.random.Generator) -> Split:
    cells = _column(graphs, settings)
    train, validation, test = (np.isin(cells, _PART_SPELLINGS[name]) for name in PARTS)
    if len(strays := np.flatnonzero(~(train | validation | test))):
        row = strays[0] + 1 if graphs.rows is None else graphs.rows[strays[0]]
        raise BadData(
            f"Column {settings.split_column!r} holds {cells[strays[0]]!r} in row {row}. "
            "Each entry must be train, validation or test."
        )
    notices: tuple[str, ...] = ()
    if train.any() and not validation.any():
        validation[_stratified_share(np.flatnonzero(train), graphs.labels, 1 / 9, rng)] = True
        train &= ~validation
        notices = ("The column names no validation graphs; a ninth of its training part is used.",)
    return _split(*map(np.flatnonzero, (train, validation, test)), notices=notices)


def _column(graphs: GraphSet, settings: SplitSettings) -> np.ndarray:
    """The split column's cells, without regard to letter case or stray spaces."""
    wanted = settings.split_column.strip().casefold()
    for name, cells in graphs.columns.items():
        if name.strip().casefold() == wanted:
            return np.array([cell.strip().casefold() for cell in cells], dtype=object)
    problem = f"has no column {settings.split_column!r}" if wanted else "needs a split column"
    offer = ", ".join(graphs.columns) or "none"
    raise BadSetting(
        f"For the {settings.split!r} split, {graphs.name} {problem}. Columns: {offer}."
    )


def _stratified_share(
    members: np.ndarray, labels: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """That share of each class, and at least one graph of it. Smaller shares nest in larger."""
    shuffled = rng.permutation(members)
    classes = [shuffled[labels[shuffled] == label] for label in np.unique(labels[members])]
    return np.sort(np.concatenate([own[: max(1, round(share * len(own)))] for own in classes]))
