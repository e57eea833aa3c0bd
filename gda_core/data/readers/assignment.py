"""The roles that any format's columns can have, ids and groups, and the check of a user's roles."""

import re

from gda_core.data.readers.listing import Listing, Request, TextColumns
from gda_core.data.readers.options import roles_in
from gda_core.data.readers.properties import stands_for
from gda_core.data.readers.text import key, quoted
from gda_core.errors import BadData
from gda_core.notices import Notice

_SUBJECT = re.compile(r"(subject|participant|patient|donor|animal|mouse)(id|no|nr|number|name)?")
_FEWEST_SUBJECTS = 10
"""With fewer, a column such as `patient` is a kind of subject, or too coarse for ten folds."""


def assign_ids(listing: Listing, request: Request) -> None:
    table, reading = listing.table, request.reading
    if "graphs" not in request.tables:
        request.show("graphs", table.without(listing.hidden))
    ids = [name for name in table.open_to(request.options).columns if name in listing.ids]
    if (asked := request.options.id_column) and "labels" not in request.tables:
        ids = [table.require(asked, "id_column")]
    for name in ids:
        if reading.tables["graphs"].get(name) == "unused":
            reading.assign(name, "id", "graphs")


def group_column(listing: Listing, label: str | None, request: Request) -> str:
    """The column whose equal values stay in one fold: the user's, or one of subjects."""
    table, options = listing.table, request.options
    if not request.labelled:
        return ""
    if options.group_column:
        group = table.require(options.group_column, "group_column")
        if group == label:
            template = "{column!r} cannot be both the label and the group. Change {--group-column}."
            raise BadData(Notice("label-as-group", template, column=group))
    else:
        undecided = table.open_to(options, "id", "group").without([label or ""])
        group = table.group or _subjects(undecided) or _subjects_in_paths(table, request)
        if table.given(options).get(group) == "unused":
            return ""
    for roles in request.reading.tables.values():
        if roles.get(group) == "unused":
            roles[group] = "group"
    if group:
        table.notices.append(f"Graphs with the same {group!r} stay in one fold.")
    return group


def _subjects(table: TextColumns) -> str:
    for name, cells in table.columns.items():
        filled = list(filter(None, cells)) if _SUBJECT.fullmatch(key(name)) else []
        if _FEWEST_SUBJECTS <= len(set(filled)) < len(filled):
            return name
    return ""


def _subjects_in_paths(table: TextColumns, request: Request) -> str:
    """Add a column of BIDS' `sub-01`, if some subject has several files."""
    found = [re.search(r"(?<![^\W_])sub-[^\W_]+", path) for path in table.columns.get("file", ())]
    subjects = [match[0] for match in found if match]
    if not len(set(subjects)) < len(subjects) == len(table):
        return ""
    name = table.add("subject", subjects)
    request.tables["graphs"].columns[name] = subjects
    request.reading.tables["graphs"][name] = "unused"
    return name


def check_given(request: Request) -> None:
    """A role that the user gave must have been taken up. A file to predict may lack its column."""
    reading = request.reading
    taken = [pair for roles in reading.tables.values() for pair in roles.items()]
    for name, role in roles_in(request.options.roles).items() if request.labelled else ():
        found = {own for column, own in taken if stands_for(name, column)}
        found |= {own for file, own in reading.files.items() if f"/{file}".endswith(f"/{name}")}
        if not found:
            template = "There is no column or file {name!r} for {--roles}. There are: {names}."
            names = quoted(dict.fromkeys([*(column for column, _ in taken), *reading.files]), 30)
            raise BadData(Notice("no-such-name", template, name=name, names=names))
        if role not in found and role != "unused":
            template = "{name!r} cannot have the role {role!r} in this data. Change {--roles}."
            raise BadData(Notice("impossible-role", template, name=name, role=role))
