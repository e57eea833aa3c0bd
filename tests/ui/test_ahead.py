import pytest

from gda_ui.live.ahead import TURN_SECONDS, Ahead


class Work:
    """Each value takes 40 ms on a clock of its own."""

    def __init__(self):
        self.now, self.made = 0.0, []

    def clock(self):
        return self.now

    def make(self, value):
        self.now += 0.04
        self.made.append(value)
        return value**2


def test_a_turn_is_short_and_its_results_serve_everyone():
    work = Work()
    ahead = Ahead(duty=1, kept=10, clock=work.clock)
    assert ahead.some("a", [5, 4, 6, 3, 7], work.make) == {5: 25, 4: 16, 6: 36}
    assert work.now < TURN_SECONDS + 0.04
    assert ahead.some("a", [3, 4], work.make) == {3: 9, 4: 16}
    assert ahead.some("b", [4], work.make) == {4: 16}
    assert work.made == [5, 4, 6, 3, 4]


def test_thirty_visitors_take_no_more_than_the_duty_and_the_memory_allowed():
    work = Work()
    ahead = Ahead(duty=0.25, kept=8, clock=work.clock)
    while work.now < 60:
        for visitor in range(30):
            ahead.some(visitor, range(20), work.make)
            work.now += 0.01
    assert 0.04 * len(work.made) / work.now == pytest.approx(0.25, abs=0.01)
    assert len(ahead._results) == 8


def test_nobody_waits_for_another_turn_and_a_failure_ends_its_own():
    work = Work()
    ahead = Ahead(duty=1, kept=10, clock=work.clock)

    def failing(value):
        assert ahead.some("other", [1], work.make) == {}
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        ahead.some("a", [1], failing)
    assert ahead.some("other", [1], work.make) == {1: 1}
