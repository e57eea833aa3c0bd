"""Which graphs train, which choose the epoch, and which are kept for the test."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import lru_cache

import numpy as np

from gda_core.data import domains
from gda_core.data.graphset import NO_LABEL, GraphSet
from gda_core.data.groups import column_groups, merged, related_groups
from gda_core.data.task import values_and_bounds
from gda_core.errors import BadData, BadSetting
from gda_core.settings import Settings, setting
from gda_core.text import plural

FOLDS = 10
DEFAULT_SPLIT = "distinct"
PARTS = ("train", "validation", "test")
SPLITS = {
    "distinct": "Folds that keep related graphs together",
    "random": "Random folds, as in the papers",
    "group": "Folds that keep a column's groups together",
    "scaffold-folds": "Folds that keep each molecular scaffold together",
    "size": "Train on small graphs, test on large ones",
    "size-reversed": "Train on large graphs, test on small ones",
    "scaffold": "Test on molecular scaffolds unseen in training",
    "column": "As a column of the file says",
    "sorted": "Train on a column's low values, test on its high ones",
    "base": "Motif: test on base graphs unseen in training",
    "correlation": "Motif: the base gives the label away, in training only",
    "color": "CMNIST: test on a colour unseen in training",
}
COLUMN_SPLITS = ("group", "column", "sorted")
ORDERED_SPLITS = ("size", "size-reversed", "scaffold", "sorted")
RECIPE_SPLITS = {"base": "Motif", "correlation": "Motif", "color": "CMNIST"}
"""The splits that only generated data has, and that data."""
HELD_IN = ("id_validation", "id_test")
"""The parts that come from the training environments, and are not trained on."""
_PART_SPELLINGS = {
    "train": ("train", "training"),
    "validation": ("validation", "valid", "val", "dev"),
    "test": ("test", "testing"),
    "id_validation": ("id_validation", "id_val"),
    "id_test": ("id_test",),
}


@dataclass(frozen=True)
class SplitSettings(Settings):
    split: str = setting(DEFAULT_SPLIT, choices=tuple(SPLITS), help="How the graphs are divided.")
    fold: int = setting(0, low=0, high=FOLDS - 1, help="Which fold is the test.")
    split_column: str = setting("", help="The column for 'group', 'column' and 'sorted'.")
    label_share: float = setting(
        1.0, low=0.01, high=1.0, label="Share of labels", help="Share of the training part used."
    )
    rare: float = setting(
        1.0,
        low=0.01,
        high=1.0,
        label="Rare class",
        help="Thin the smallest class of the training and validation parts to this share of the "
        "largest. The test part stays whole.",
    )
    held_in: float = setting(
        0.0,
        low=0.0,
        high=0.2,
        advanced=True,
        label="In-distribution share",
        help="The share of all graphs taken from training for each of two in-distribution parts.",
    )
    split_rule: str = setting(
        "usual",
        choices=("usual", "good", "pooled"),
        advanced=True,
        help="For sizes and scaffolds: 'good' sorts them and cuts between different ones, and "
        "'pooled' deals the last fifth at random into validation and test.",
    )
    split_seed: int = setting(
        0, low=0, high=2**31 - 1, advanced=True, help="Deals the folds anew; the seed does not."
    )
    fold_count: int = setting(
        FOLDS,
        low=3,
        high=FOLDS,
        advanced=True,
        label="Number of folds",
        help="With fewer folds each test part is larger. The validation part stays a tenth.",
    )
    date_order: str = setting(
        "auto",
        choices=("auto", "day-first", "month-first"),
        advanced=True,
        help="For a 'sorted' split by dates such as 01/02/2021, if no date tells which.",
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.split_column and self.split not in COLUMN_SPLITS:
            raise BadSetting(
                f"The {self.split!r} split uses no column. To split by {self.split_column!r}, "
                "choose the split 'group', 'column' or 'sorted'."
            )
        if self.split_rule != "usual" and self.split not in ORDERED_SPLITS:
            raise BadSetting(
                f"The rule {self.split_rule!r} is for the splits {', '.join(ORDERED_SPLITS)}, "
                f"and not for {self.split!r}."
            )
        if self.fold and not self.has_folds:
            raise BadSetting(
                f"The {self.split!r} split is fixed, so it has no fold {self.fold}. "
                "Repeat it with other seeds instead."
            )
        if self.fold >= self.fold_count:
            raise BadSetting(
                f"With {self.fold_count} folds, fold runs from 0 to {self.fold_count - 1}."
            )

    @property
    def revisions(self) -> tuple[str, ...]:
        """What a run's id covers of this split's code. Release 0.1 dealt these splits otherwise."""
        if self.split == "sorted":
            return ("dates",)
        return ("related",) if self.has_folds and self.split != "random" else ()

    @property
    def has_folds(self) -> bool:
        return self.split in ("random", "distinct", "group", "scaffold-folds")


@dataclass(frozen=True, eq=False)
class Split:
    """Sorted positions in a graph set. Those that a share leaves out are in no part."""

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


def default_metric(graphs: GraphSet, settings: SplitSettings) -> str:
    """The score of every run, comparison and search on this data, unless the user names one."""
    return graphs.task.default_metric(graphs.y, graphs.smiles is not None, settings.rare < 1)


def leaks(graphs: GraphSet, split: Split) -> list[str]:
    """What a split flatters, if it parts related graphs. The default folds never do."""
    groups = related_groups(graphs)
    if not (count := int(np.isin(groups[split.test], groups[split.train]).sum())):
        return []
    return [
        f"{count:,} of {len(split.test):,} test graphs have a copy, a salt or the same subject in "
        "training, which flatters the score. The default folds keep those together."
    ]


@lru_cache(maxsize=32)
def make_split(graphs: GraphSet, settings: SplitSettings) -> Split:
    """Divide `graphs`, or say why this split cannot work on them."""
    if (unlabelled := int((graphs.labels == NO_LABEL).sum())) > 0:
        raise BadData(f"{unlabelled} graphs have no label. Training needs one for every graph.")
    rng = np.random.default_rng(settings.split_seed)
    split = _divided(graphs, settings, rng)
    for name in PARTS:
        if len(split.parts[name]) == 0:
            raise BadData(
                f"The {settings.split!r} split of these {len(graphs)} graphs leaves the {name} "
                "part empty. Use more graphs or another split."
            )
    if settings.held_in and not split.extra:
        split = _with_held_in(split, int(settings.held_in * len(graphs)), rng)
    strata = graphs.strata_among(split.train)
    train = _stratified_share(split.train, strata, settings.label_share, rng)
    if graphs.task.is_regression:
        return _for_a_number(replace(split, train=train), values_and_bounds(graphs.y)[0], settings)
    present = np.unique(graphs.labels[train])
    if len(present) < 2:
        raise BadData(
            f"Every training graph of the {settings.split!r} split has the label "
            f"{graphs.classes[present[0]]!r}, so there is nothing to learn. Use another split."
        )
    missing = [name for label, name in enumerate(graphs.classes) if label not in present]
    notices = [f"Class {name!r} has no training graph in this split." for name in missing]
    split = replace(split, train=train, notices=(*split.notices, *notices))
    return split if settings.rare == 1 else _with_rare_class(split, graphs, settings.rare, rng)


def _for_a_number(split: Split, targets: np.ndarray, settings: SplitSettings) -> Split:
    if settings.rare < 1:
        raise BadSetting("These labels are numbers, so no class can be made rare.")
    if not np.ptp(targets[split.train]):
        raise BadData(
            f"Every training graph of the {settings.split!r} split has the value "
            f"{targets[split.train[0]]:g}, so there is nothing to learn. Use another split."
        )
    return split


def part_column(split: str) -> str:
    """The column in which generated data lists the parts of the split that it was made for."""
    return f"{split} split"


def has_parts(graphs: GraphSet, split: str) -> bool:
    return split in (*RECIPE_SPLITS, "size") and part_column(split) in graphs.columns


def environments(graphs: GraphSet, settings: SplitSettings) -> np.ndarray | None:
    """Each graph's environment: the data's own, or else one that follows from the split.

    The training block is cut into ten along the split's order, and the shifted validation and
    test parts are two more.
    """
    if graphs.environments is not None or has_parts(graphs, settings.split):
        return graphs.environments
    if settings.split not in (*ORDERED_SPLITS, "group"):
        return None
    split, found = make_split(graphs, settings), np.zeros(len(graphs), dtype=np.int64)
    found[split.validation], found[split.test] = domains.ENVIRONMENTS, domains.ENVIRONMENTS + 1
    block = found == 0
    found[block] = domains.in_blocks(_keys(graphs, settings)[block])
    return found


def _divided(graphs: GraphSet, settings: SplitSettings, rng: np.random.Generator) -> Split:
    kind = settings.split
    if settings.has_folds:
        return cross_validation(graphs, settings, rng=rng)[settings.fold]
    if kind == "column":
        return _by_column(graphs, settings.split_column, rng)
    if has_parts(graphs, kind):
        return _by_column(graphs, part_column(kind), rng)
    if kind in RECIPE_SPLITS:
        raise BadSetting(
            f"The {kind!r} split belongs to the data set {RECIPE_SPLITS[kind]}. {graphs.name} can "
            "be shifted by size, by scaffold or by a column."
        )
    keys = _keys(graphs, settings)
    if kind == "sorted" or settings.split_rule == "good":
        blocks = domains.cut(keys, [8 * len(keys) // 10, 9 * len(keys) // 10])
        split = _split(*(np.flatnonzero(blocks == block) for block in range(3)))
    else:
        split = _by_scaffold(keys) if kind == "scaffold" else _by_size(keys, rng)
    if settings.split_rule == "pooled":
        last = rng.permutation(np.concatenate([split.validation, split.test]))
        split = _split(split.train, *np.array_split(last, 2), notices=split.notices)
    return split


def _keys(graphs: GraphSet, settings: SplitSettings) -> np.ndarray:
    """(graphs,) integers, low for the graphs that train."""
    if settings.split == "scaffold":
        return domains.scaffold_ranks(graphs, chirality=settings.split_rule != "good")
    if settings.split == "group":
        return column_groups(_column(graphs, "group", settings.split_column))
    if settings.split == "sorted":
        cells = _column(graphs, "sorted", settings.split_column)
        return domains.cell_ranks(cells, settings.split_column, settings.date_order)
    return graphs.topology.node_counts * (-1 if settings.split == "size-reversed" else 1)


def _with_held_in(split: Split, count: int, rng: np.random.Generator) -> Split:
    if not 0 < 2 * count < len(split.train):
        raise BadData(
            f"Two in-distribution parts of {count} graphs cannot be taken from "
            f"{len(split.train)} training graphs. Change `held_in`, or use more graphs."
        )
    *held, train = map(np.sort, np.split(rng.permutation(split.train), [count, 2 * count]))
    return replace(split, train=train, extra=dict(zip(HELD_IN, held, strict=True)))


def _with_rare_class(
    split: Split, graphs: GraphSet, share: float, rng: np.random.Generator
) -> Split:
    """Validation is thinned too, or the choice of the epoch would undo the imbalance.

    The class is the whole data set's smallest, so that it is the same one in every fold.
    """
    labels, trained = graphs.labels, np.unique(graphs.labels[split.train])
    rare = trained[np.bincount(labels)[trained].argmin()]
    kept = []
    for members in (split.train, split.validation):
        shuffled = rng.permutation(members)
        own, others = shuffled[labels[shuffled] == rare], shuffled[labels[shuffled] != rare]
        count = max(1, round(share * np.bincount(labels[others]).max(initial=0)))
        kept.append(np.sort(np.concatenate([others, own[:count]])))
    train, validation = kept
    notices = split.notices
    if len(train) == len(split.train):
        notices += (
            f"Class {graphs.classes[rare]!r} is already as rare as {share:g} of the largest, so no "
            "training graph was left out.",
        )
    return replace(split, train=train, validation=validation, notices=notices)


def _split(*parts: np.ndarray | list[int], notices: tuple[str, ...] = ()) -> Split:
    train, validation, test = (np.sort(np.asarray(part, dtype=np.int64)) for part in parts)
    return Split(train, validation, test, notices=notices)


def fold_groups(graphs: GraphSet, settings: SplitSettings) -> np.ndarray:
    """The groups that stay together in a fold. Only random folds part related graphs."""
    if settings.split == "random":
        return np.arange(len(graphs))
    groupings = [related_groups(graphs)]
    if settings.split == "group":
        groupings.append(_keys(graphs, settings))
    elif settings.split == "scaffold-folds":
        groupings.append(domains.scaffold_groups(graphs))
    return merged(groupings)


def cross_validation(
    graphs: GraphSet,
    settings: SplitSettings,
    members: np.ndarray | None = None,
    rng: np.random.Generator | None = None,
) -> list[Split]:
    """A split for each fold of all graphs, or of `members`. Each graph is tested once.

    The validation part is a tenth of the graphs, from the fold after the test fold.
    """
    members = np.arange(len(graphs)) if members is None else members
    rng, count = rng or np.random.default_rng(settings.split_seed), settings.fold_count
    groups = np.unique(fold_groups(graphs, settings)[members], return_inverse=True)[1]
    if groups.max() + 1 < count:
        way_out = "" if settings.split == "random" else " Or choose the split 'random'."
        raise BadData(
            f"{count} folds need at least {count} graphs that may be parted, and these "
            f"{len(members)} form {plural(groups.max() + 1, 'group')}. Use more graphs.{way_out}"
        )
    strata = graphs.strata_among(members)[members]
    folds, splits = stratified_group_folds(groups, strata, rng, count), []
    for fold in range(count):
        test, validation = folds == fold, folds == (fold + 1) % count
        if count < FOLDS:
            within = np.unique(groups[validation], return_inverse=True)[1]
            validation[validation] = stratified_group_folds(within, strata[validation], rng) < count
        splits.append(_split(*(members[part] for part in (~test & ~validation, validation, test))))
    return splits


def stratified_group_folds(
    groups: np.ndarray, labels: np.ndarray, rng: np.random.Generator, folds: int = FOLDS
) -> np.ndarray:
    """Each graph's fold. Groups go, largest first, to the fold that most lacks their main class.

    scikit-learn's StratifiedGroupKFold does the same job far too slowly for tens of thousands of
    groups.
    """
    members = np.zeros((groups.max() + 1, labels.max() + 1), dtype=np.int64)
    np.add.at(members, (groups, labels), 1)
    sizes, main = members.sum(axis=1), members.argmax(axis=1)
    order = rng.permutation(len(members))
    order = order[np.lexsort((main[order], -sizes[order]))]
    held, totals = np.zeros((members.shape[1], folds), np.int64), np.zeros(folds, np.int64)
    fold_of_group = np.empty(len(members), dtype=np.int64)
    for group in order:
        fold = fold_of_group[group] = (held[main[group]] * len(labels) + totals).argmin()
        held[:, fold] += members[group]
        totals[fold] += sizes[group]
    return fold_of_group[groups]


def _by_size(sizes: np.ndarray, rng: np.random.Generator) -> Split:
    # Ties are shuffled, because files are often sorted by class.
    order = np.lexsort((rng.random(len(sizes)), sizes))
    tenth = len(order) // 10
    train, validation, test = np.split(order, [len(order) - 2 * tenth, len(order) - tenth])
    notice = f"Every graph has {abs(sizes[0])} nodes, so this size split holds no shift."
    return _split(train, validation, test, notices=() if np.ptp(sizes) else (notice,))


def _by_scaffold(scaffolds: np.ndarray) -> Split:
    """The deterministic splitter of Hu et al. (2020): common scaffolds train, rare ones test."""
    groups: dict[int, list[int]] = {}
    for graph, scaffold in enumerate(scaffolds.tolist()):
        groups.setdefault(scaffold, []).append(graph)
    train: list[int] = []
    validation: list[int] = []
    test: list[int] = []
    for group in sorted(groups.values(), key=lambda g: (len(g), g[0]), reverse=True):
        if len(train) + len(group) <= 0.8 * len(scaffolds):
            train += group
        elif len(train) + len(validation) + len(group) <= 0.9 * len(scaffolds):
            validation += group
        else:
            test += group
    return _split(train, validation, test)


def _by_column(graphs: GraphSet, column: str, rng: np.random.Generator) -> Split:
    cells = _column(graphs, "column", column)
    named = {name: np.isin(cells, spellings) for name, spellings in _PART_SPELLINGS.items()}
    train, validation, test = (named[name] for name in PARTS)
    if len(strays := np.flatnonzero(~np.any([*named.values()], axis=0))):
        row = strays[0] + 1 if graphs.rows is None else graphs.rows[strays[0]]
        raise BadData(
            f"Column {column!r} holds {cells[strays[0]]!r} in row {row}. "
            "Each entry must be train, validation or test, or else id_validation or id_test."
        )
    notices: tuple[str, ...] = ()
    if train.any() and not validation.any():
        validation[_stratified_share(np.flatnonzero(train), graphs.labels, 1 / 9, rng)] = True
        train &= ~validation
        notices = ("The column names no validation graphs; a ninth of its training part is used.",)
    split = _split(*map(np.flatnonzero, (train, validation, test)), notices=notices)
    return replace(split, extra={n: np.flatnonzero(named[n]) for n in HELD_IN if named[n].any()})


def _column(graphs: GraphSet, split: str, column: str) -> np.ndarray:
    """The column's cells, without regard to letter case or stray spaces."""
    wanted = column.strip().casefold()
    for name, cells in graphs.columns.items():
        if name.strip().casefold() == wanted:
            return np.array([cell.strip().casefold() for cell in cells], dtype=object)
    problem = f"has no column {column!r}" if wanted else "needs a split column"
    offer = ", ".join(graphs.columns) or "none"
    raise BadSetting(f"For the {split!r} split, {graphs.name} {problem}. Columns: {offer}.")


def _stratified_share(
    members: np.ndarray, labels: np.ndarray, share: float, rng: np.random.Generator
) -> np.ndarray:
    """That share of each class, and at least one graph of it. Smaller shares nest in larger."""
    shuffled = rng.permutation(members)
    classes = [shuffled[labels[shuffled] == label] for label in np.unique(labels[members])]
    return np.sort(np.concatenate([own[: max(1, round(share * len(own)))] for own in classes]))
