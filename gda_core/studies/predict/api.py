"""Predictions for new graphs, and models as files."""

import math
import os
import re
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gda_core.data import catalog, feature_layout, subsets
from gda_core.data.convert import from_vectors, is_graph
from gda_core.data.graphset import GraphSet
from gda_core.data.loading import from_smiles
from gda_core.data.recipe import FeatureRecipe
from gda_core.errors import BadData, BadSetting
from gda_core.files import atomic
from gda_core.models.backbones import VECTORS
from gda_core.outputs import spare_inputs
from gda_core.progress import Progress, Step, silent
from gda_core.runs.datasets import Data, load, read
from gda_core.runs.result import RunResult
from gda_core.runs.run_files import open_run
from gda_core.runs.store import Store
from gda_core.studies.predict.answers import Predictions, conformed
from gda_core.studies.predict.features import ModelInputs
from gda_core.studies.predict.model import CHUNK, Model
from gda_core.studies.predict.model_file import model_bytes, read_model
from gda_core.studies.predict.of_run import model_of
from gda_core.studies.predict.torch_module import GraphModel

Source = Model | RunResult | str | Path
"""A loaded model, a run, the id of either, or the path of a model file."""

MOST_BUILT = 20_000
"""Molecules whose graphs are held at once, where only the table of predictions is wanted."""

_OTHER_FORMATS = re.compile(
    r"\.(csv|tsv|txt|md|tex|json|toml|xml|html|xlsx?|pdf|svg|png|zip|gz"
    r"|smi|sdf|mol|gml|graphml|np[yz])"
)


def predict(
    model: Source,
    data: Data,
    *,
    call_at: float | None = None,
    store: Store | None = None,
    progress: Progress = silent,
    **options: Any,
) -> pd.DataFrame:
    """Predict new graphs, as `gda predict` does.

    Parameters
    ----------
    model
        A model, the path of its file, a run, or the id of a run or of a search.
    data
        What `load` takes, or SMILES: one string or a list.
    call_at
        For two classes, the probability from which the rarer one is called.
    store
        Where results are kept. By default it is the user's store.
    progress
        Is called with each step of the work.
    **options
        How to read a file.

    Returns
    -------
    DataFrame
        One row for each graph, in order. What reading had to report is in `attrs["notices"]`.
    """
    store = store or Store.default()
    found = predictions(
        load_model(model, store).calling_at(call_at), data, options, store, progress, MOST_BUILT
    )
    found.table.attrs["notices"] = list(found.notices)
    return found.table


def embed(model: Source, data: Data, *, store: Store | None = None, **options: Any) -> np.ndarray:
    """Embed new graphs with a model's network.

    Parameters
    ----------
    model, data, store, **options
        As for `predict`.

    Returns
    -------
    ndarray
        A row for each row of `predict`, with NaN where a graph could not be read. The embeddings of
        a search's networks stand side by side.
    """
    store = store or Store.default()
    if not (networks := (loaded := load_model(model, store)).networks):
        raise BadSetting(f"The model ({loaded.title}) has no network, and so no embeddings.")
    found = predictions(loaded, data, options, store)
    embeddings = np.full((len(found.places), sum(one.width for one in networks)), np.nan, "f4")
    if loaded.index is None:
        embeddings[found.places[found.scored]] = found.embeddings[found.scored].reshape(
            -1, networks[0].width
        )
        return embeddings
    graphs = conformed(loaded, found.graphs)[0]
    for start in range(0, len(found.scored), CHUNK):
        inputs = ModelInputs(subsets.take(graphs, members := found.scored[start : start + CHUNK]))
        embeddings[found.places[members]] = np.hstack([one.embed(inputs) for one in networks])
    return embeddings


def to_torch(model: Source, store: Store | None = None) -> GraphModel:
    """Give a run's network, or the networks of a search, as a `torch.nn.Module`.

    Parameters
    ----------
    model
        A model, the path of its file, a run, or the id of a run or of a search.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    Module
        A copy in evaluation mode, with the features' scaling and the final head inside. It takes a
        PyG `Batch` of `to_pyg`'s graphs, or of your own `Data` if it was trained on those. It gives
        logits in the order of its `classes`, or numbers. `embed` gives the embeddings.
    """
    return GraphModel(load_model(model, store)).eval()


def export_model(
    model: Source,
    path: str | Path,
    store: Store | None = None,
    *,
    call_at: float | None = None,
    with_training_data: bool = False,
) -> None:
    """Write a model as one safetensors file, which predicts alike on any machine.

    Parameters
    ----------
    model
        A model, the path of its file, a run, or the id of a run or of a search.
    path
        Where to write it.
    store
        Where results are kept. By default it is the user's store.
    call_at
        For two classes, the probability from which the saved model calls the rarer one.
    with_training_data
        Keep the training graphs' names and labels, so that predictions name their neighbours.
    """
    content = model_bytes(load_model(model, store).calling_at(call_at), with_training_data)
    check_model_path(path)
    with atomic(Path(os.path.abspath(os.path.expanduser(path)))) as scratch:
        scratch.write_bytes(content)


def check_model_path(path: str | Path) -> None:
    spare_inputs(path)
    if _OTHER_FORMATS.fullmatch(suffix := Path(path).suffix.lower()):
        raise BadSetting(f"A model is not a {suffix} file. End its name with .safetensors.")


def load_model(model: Source, store: Store | None = None) -> Model:
    """Make a model ready for any number of calls to `predict`.

    Parameters
    ----------
    model
        A model, the path of its file, a run, or the id of a run or of a search.
    store
        Where results are kept. By default it is the user's store.

    Returns
    -------
    Model
        It holds numbers only, and no code.
    """
    if isinstance(model, Model):
        return model
    is_id = isinstance(model, str) and re.fullmatch("[0-9a-f]*", model)
    if isinstance(model, Path) or (isinstance(model, str) and (not is_id or os.path.isfile(model))):
        return read_model(Path(os.path.expanduser(model)))
    store = store or Store.default()
    if isinstance(model, str) and (path := store.find_model(model)) is not None:
        return read_model(path)
    return model_of(open_run(model, store), store)


def predictions(
    model: Model,
    data: Data,
    options: Mapping[str, Any],
    store: Store,
    progress: Progress = silent,
    most_built: float = math.inf,
) -> Predictions:
    """`predict`, with the graphs and their embeddings too.

    A file of more than `most_built` molecules is built in chunks, and its graphs are not kept.
    """
    if isinstance(data, str | Path):
        graphs = _read(model, data, options, store, progress, most_built)
    else:
        graphs = _given(model, data, options)
    progress(Step("Predicting"))
    return Predictions.of(model, graphs, progress)


def _given(model: Model, data: Any, options: Mapping[str, Any]) -> GraphSet:
    if layout := _pyg_layout(data):
        graphs, recipe = load(data, labelled=False, **options), model.recipe
        # A model that was trained on such `Data` knows their columns as `x_1`, `x_2`, ...
        is_raw = recipe.node_values and recipe.node_values.keys() <= graphs.node_values.keys()
        return graphs if is_raw else feature_layout.decoded(graphs, layout)
    if any(network.architecture.backbone == VECTORS for network in model.networks):
        return data if isinstance(data, GraphSet) else from_vectors(data, None)
    return load(_with_smiles_read(data), labelled=False, **options)


def _pyg_layout(data: Any) -> FeatureRecipe | None:
    """That of graphs from `to_pyg`: one `Data`, a `Batch` or a list."""
    texts = [
        getattr(one, feature_layout.ATTRIBUTE, None)
        for one in (data if isinstance(data, list | tuple) else [data])
    ]
    return feature_layout.shared_layout(texts[0] if texts and isinstance(texts[0], list) else texts)


def _with_smiles_read(data: GraphSet | Iterable[Any]) -> Data:
    """Among SMILES, a gap such as None or NaN is a row without a molecule."""
    if isinstance(data, pd.DataFrame):  # Listing it would give the names of its columns.
        raise BadData('Give one column of the table, as in table["smiles"], or a file\'s path.')
    if isinstance(data, GraphSet) or is_graph(data):
        return data
    items = list(data)
    if not any(isinstance(item, str) for item in items):
        return items
    return from_smiles([item if isinstance(item, str) else "" for item in items])


def _read(
    model: Model,
    source: str | Path,
    options: Mapping[str, Any],
    store: Store,
    progress: Progress,
    most_built: float,
) -> GraphSet:
    def attempt(hints: Mapping[str, str]) -> GraphSet:
        return read(
            source,
            {**hints, **options},
            labelled=False,
            most_built=most_built,
            store=store,
            progress=progress,
        )

    if isinstance(source, str) and (catalog.built_in(source) or store.data.has(source)):
        return attempt({})
    if not os.path.exists(os.path.expanduser(source)):
        return _typed(source) if model.molecules and isinstance(source, str) else attempt({})
    # The training file's columns are tried first, and given up where this file is different.
    weights = {n: v for n, v in model.reading.items() if n in ("negative", "cut")}
    if model.reading.get("weight_column") == "none":
        weights["weight_column"] = "none"
    ends = {n: v for n, v in model.reading.items() if n != "weight_column"} | weights
    for hints in (model.reading, ends):
        if hints != weights:
            with suppress(BadData):
                if len(graphs := attempt(hints)):
                    return graphs
    return attempt(weights)


def _typed(text: str) -> GraphSet:
    if not len(graphs := from_smiles([text])):
        raise BadData(
            f"There is no file {text!r}, nor is it a molecule. {graphs.skipped[0].reason}"
        )
    return graphs
