"""From a user's methods and settings to a plan, and from either back to a command line."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from gda_core.data.graphset import GraphSet
from gda_core.errors import BadSetting
from gda_core.runs.api import draft, on_data, with_preset
from gda_core.runs.auto_device import device_for
from gda_core.runs.command_line import (
    command_text,
    data_arguments,
    flag,
    plugin_arguments,
    setting_arguments,
)
from gda_core.runs.spec import RunSpec
from gda_core.runs.store import Store
from gda_core.runs.suitability import check_kind
from gda_core.settings import as_text
from gda_core.studies.compare.plan import Plan, Protocol, method_specs
from gda_core.studies.compare.setting_values import Listed, listed, look_up, value_lists
from gda_core.studies.compare.tuning import SearchSpace

LABEL_SHARES = (0.05, 0.1, 0.25, 0.5, 1.0)
MOST_VALUES = 24
"""Of a varied setting."""
FIXED_SETTINGS = ("split", "split_column", "fold", "fold_count")
"""They decide what a pair of scores is, so they cannot be varied."""

_SHORTHANDS = {"label_shares": "label_share", "budgets": "corrupt"}
_LISTS = ("vary", "search", *_SHORTHANDS)


def plan_comparison(base: RunSpec, methods: Listed, settings: Mapping[str, Any]) -> Plan:
    """What `compare` would run on the data and the device of `base`.

    `settings` are those of the runs and of `Protocol`, and `vary`, `search`, `label_shares` and
    `budgets`. `backbone` may list several.
    """
    protocol = Protocol.from_dict({n: v for n, v in settings.items() if n in Protocol.declared()})
    fixed = {n: v for n, v in settings.items() if n not in (*Protocol.declared(), *_LISTS)}
    names, (varied, values) = listed(methods), _varied(settings)
    if protocol.versus:
        protocol = replace(protocol, versus=base.using(protocol.versus).method_name)
        names.append(protocol.versus)
    search = SearchSpace([*fixed, *filter(None, [varied])], _searched(settings))
    if varied in search.values:
        raise BadSetting(f"{varied} cannot be both varied and tuned. Choose one.")
    for key, candidates in search.values.items():
        method_specs(base, names, {key: candidates[0]})  # It refuses a setting that none has.
    conditions = [{varied: value} for value in values] or [{}]
    specs = [
        spec
        for backbone in _backbones(fixed.get("backbone", base.architecture.backbone))
        for condition in conditions
        for spec in method_specs(base, names, fixed | {"backbone": backbone} | condition)
    ]
    plan = Plan.of(specs, protocol, search, "" if varied == "backbone" else varied)
    if protocol.tune > 1 and all(len(entry.trials) == 1 for entry in plan.entries):
        raise BadSetting("There is nothing left to tune. Fix fewer settings, or give other values.")
    return plan


def plan_on(
    sets: Sequence[GraphSet],
    methods: Listed,
    settings: Mapping[str, Any],
    *,
    preset: str | None = None,
    device: str,
    store: Store,
) -> Plan:
    """What `compare` would run on these data sets. What a preset gives all methods can be tuned."""
    plans, names = [], Counter[str]()
    _check_task(sets, Protocol.declared()["metric"].check(settings.get("metric", "auto")))
    everyone = [*listed(methods), *filter(None, [settings.get("versus")])]
    # A preset's `aia.gamma` would override a varied `gamma`, so the preset must leave it out.
    moving = dict.fromkeys({_varied(settings)[0], *_searched(settings)} - {"", *settings})
    for graphs in {graphs.fingerprint: graphs for graphs in sets}.values():
        graphs, own = with_preset(preset, graphs, everyone, {**settings, **moving}, store)
        own = {key: value for key, value in own.items() if key not in moving}
        shared = {key: own.pop(key) for key in [*own] if key not in settings and "." not in key}
        shared |= {"split": own["split"]} if "split" in own else {}
        base = on_data(draft("none", shared, "cpu"), graphs, store)
        names[name := base.data.name] += 1
        if names[name] > 1:
            base = replace(base, data=replace(base.data, name=f"{name} ({names[name]})"))
        specs = (entry.spec for entry in plan_comparison(base, methods, own).entries)
        base = replace(base, device=device_for(device, graphs, specs))
        plans.append(plan_comparison(base, methods, own))
        for entry in plans[-1].entries:
            check_kind(graphs, entry.spec)
    return replace(Plan.joined(plans), preset=preset)


def compare_command(
    base: RunSpec, methods: Sequence[str], settings: Mapping[str, Any], also_on: Sequence[str] = ()
) -> str:
    """The command line for the arguments of `plan_comparison`, and any further data sets."""
    source, *reading = data_arguments(base.data)
    words = ["gda", "compare", source, *also_on, *reading, "--methods", ",".join(methods)]
    own = (*Protocol.declared(), *_SHORTHANDS, "preset")
    for name, value in settings.items():
        if name in own and as_text(value):
            words += [flag(name), as_text(value)]
        elif name in ("vary", "search"):
            for key, values in value_lists(name, value).items():
                words += [flag(name), f"{key}={as_text(values)}"]
    rest = {name: value for name, value in settings.items() if name not in (*own, *_LISTS)}
    backbones = [base.updated({"backbone": one}) for one in _backbones(rest.get("backbone", ()))]
    if len(backbones) > 1:
        rest["backbone"] = [one.architecture.backbone.partition("@")[0] for one in backbones]
    everyone = [*methods, *filter(None, [settings.get("versus")])]
    plugins = [
        one for spec in (base, *backbones, *map(base.using, everyone)) for one in spec.plugins
    ]
    words += [*setting_arguments(rest), *plugin_arguments(plugins)]
    return command_text([*words, "--device", base.device])


def repeat_command(repeat: Plan) -> str:
    """The command line for what `Plan.repeat` gives."""
    (entry,) = (entry for entry in repeat.entries if entry.control)
    spec, search = entry.spec, repeat.search
    settings = repeat.protocol.changed() | spec.changed()
    settings.pop("folds", None)
    if repeat.protocol.versus and entry.control:  # Each side keeps its own method's settings.
        shared = {n: v for n, v in settings.items() if not _is_a_methods(spec, n)}
        stages = [stage for one in (spec, entry.control) for stage in one.methods.values()]
        settings = shared | {f"{m.name}.{n}": v for m in stages for n, v in m.changed().items()}
    sides = [one.spec for one in repeat.entries]
    if search.values:
        used = {key: v for key, v in search.values.items() if any(s.accepts(key) for s in sides)}
        settings |= {"search": used}
    elif repeat.protocol.tune > 1:  # A command tunes exactly what it does not give.
        if repeat.preset:
            free = [name for name in spec.changed() if not search.is_pinned(name)]
            settings = {n: v for n, v in settings.items() if n not in free or n == "seed"}
            settings["preset"] = repeat.preset
        pinned = ((key, look_up(side, key)) for side in sides for key in search.pinned)
        settings |= {key: setting.value for key, setting in pinned if setting}
    return compare_command(spec, [spec.method_name], settings)


def _is_a_methods(spec: RunSpec, key: str) -> bool:
    return (setting := look_up(spec, key)) is not None and setting.of_method


def _varied(settings: Mapping[str, Any]) -> tuple[str, list[Any]]:
    """The one varied setting and its values, or nothing."""
    lists = value_lists("vary", settings.get("vary", ()))
    for shorthand, name in _SHORTHANDS.items():
        if values := listed(settings.get(shorthand, ())):
            lists[name] = values
    if len(lists) > 1:
        raise BadSetting(f"Vary one setting at a time, and not {' and '.join(lists)} at once.")
    name, values = next(iter(lists.items()), ("", []))
    if name in FIXED_SETTINGS:
        raise BadSetting(f"All rows share their {name}, so it cannot vary. Compare once for each.")
    if len(values) > MOST_VALUES:
        raise BadSetting(f"{name} lists {len(values):,} values, and the most is {MOST_VALUES}.")
    return name, values


def _searched(settings: Mapping[str, Any]) -> dict[str, list[Any]]:
    return value_lists("search", settings.get("search", ()))


def _backbones(given: Any) -> list[Any]:
    """A model of the user's is one backbone, even if it can be iterated."""
    return listed(given) if isinstance(given, str | list | tuple) else [given]


def _check_task(sets: Sequence[GraphSet], metric: str) -> None:
    if len({graphs.task.kind for graphs in sets}) > 1:
        raise BadSetting("Some of these data sets have classes and some a number. Pool one kind.")
    if metric not in ("auto", *(known := sets[0].task.metrics)):
        kind = "numbers" if sets[0].task.is_regression else "classes"
        raise BadSetting(
            f"The labels are {kind}, which {metric} does not score. "
            f"Choose from: {', '.join(known)}."
        )
