import copy
import json
import pickle

from gda_core.errors import BadData
from gda_core.notices import Notice, Option, as_flag, as_keyword, from_record, to_record, worded
from gda_ui.wording import as_control

INNER = Notice(
    "inner",
    "{column!r} mixes units. Use {keep}.",
    column="--cut {x}",
    keep=Option("keep", "Unit=nM"),
)
NOTICE = Notice("outer", "Row {row:,}: {reason} See {--label-column}.", row=1200, reason=INNER)


def test_one_notice_is_worded_three_ways_and_a_users_text_in_none():
    start = "Row 1,200: '--cut {x}' mixes units. Use "
    assert start + '--keep "Unit=nM". See --label-column.' == NOTICE
    error = BadData(worded(NOTICE, as_keyword))
    assert str(error) == start + "keep='Unit=nM'. See `label_column`."
    assert worded(error, as_flag) == NOTICE
    assert (
        worded(error, as_control) == start + "“Keep only rows with: Unit=nM”. See “Label column”."
    )


def test_a_notice_is_stored_whole_and_a_plain_sentence_as_it_is():
    stored = from_record(json.loads(json.dumps(to_record(NOTICE))))
    for again in (stored, copy.deepcopy(NOTICE), pickle.loads(pickle.dumps(NOTICE))):
        assert (again, again.code, again.values["row"]) == (NOTICE, "outer", "1200")
        assert worded(again, as_keyword) == worded(NOTICE, as_keyword)
    assert worded(from_record(to_record("Give --sheet.")), as_control) == "Give --sheet."
