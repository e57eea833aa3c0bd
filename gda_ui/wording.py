"""The app's names for the options and roles that the engine's notices speak of."""

import logging

from gda_core.data.readers.options import SINGLE_ROLES, ReadOptions, roles_in
from gda_core.notices import Option

ROLE_TITLES = {
    "smiles": "SMILES",
    "graph": "Graph id",
    "source": "Source node",
    "target": "Target node",
    "weight": "Edge weight",
    "node": "Node id",
    "node-graph": "Graph id",
    "label": "Label",
    "bound": "Label's bound",
    "id": "Id",
    "feature": "Feature",
    "group": "Group",
    "unused": "Unused",
    "graphs": "Graphs",
    "labels": "Labels",
    "nodes": "Nodes",
}
_BUTTONS = {
    Option("weight_column", "none"): "No weights",
    Option("graph_column", "none"): "It is one graph",
    Option("format", "vectors"): "Read as embeddings",
    Option("task", "number"): "Predict a number",
}

# The pages show what was read, and a server's log is no place for its visitors' data.
logging.getLogger("gda_core.reading").addHandler(logging.NullHandler())


def as_control(option: Option) -> str:
    """An option as a page names it."""
    if title := button_title(option):
        return f"“{title}”"
    if option.name == "roles":
        given = roles_in(option.value).items()
        roles = (f"the role “{ROLE_TITLES[role]}” for {name!r}" for name, role in given)
        return " and ".join(roles) or "the roles"
    if (role := option.name.removesuffix("_column")) in SINGLE_ROLES and role != "label":
        return f"“{ROLE_TITLES[role]}” in the column's menu"
    declared = ReadOptions.declared().get(option.name)
    label = declared.label if declared else option.name.replace("_", " ").capitalize()
    return f"“{label}: {option.value}”" if option.value else f"“{label}”"


def button_title(option: Option) -> str:
    """The button that follows a message's advice, if there is one."""
    return "Load anyway" if option.name == "max_skipped" else _BUTTONS.get(option, "")
