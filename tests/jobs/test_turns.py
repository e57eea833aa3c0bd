from collections import Counter

from hypothesis import given
from hypothesis import strategies as st

from gda_core.jobs.turns import Turns

OWNERS = st.sampled_from("abcd")


def drained(turns):
    return list(iter(turns.take, None))


@given(st.lists(st.tuples(OWNERS, st.integers(0, 12), st.booleans()), unique_by=lambda r: r[:2]))
def test_the_places_shown_are_the_order_of_service_and_a_shared_item_is_served_once(requests):
    turns = Turns()
    for request in requests:
        turns.add(*request)
    shown = list(turns)
    assert shown == [item for _, item in drained(turns)]
    assert sorted(shown) == sorted({item for _, item, _ in requests})
    assert len(turns) == 0


@given(st.lists(OWNERS))
def test_nobody_has_two_turns_more_than_one_who_still_waits(owners):
    turns, served, left = Turns(), Counter(), Counter(owners)
    for item, owner in enumerate(owners):
        turns.add(owner, item)
    for owner, _ in drained(turns):
        assert all(served[owner] <= served[other] for other in +left)
        served[owner] += 1
        left[owner] -= 1
    assert served == Counter(owners)


def test_urgency_counts_only_within_an_owners_line():
    turns = Turns()
    for request in [("a", "sweep", False), ("b", "first"), ("b", "second"), ("b", "last", False)]:
        turns.add(*request)
    turns.add("b", "third")
    assert list(turns) == ["sweep", "first", "second", "third", "last"]
    assert turns.take(lambda owner: owner != "a") == ("b", "first")
