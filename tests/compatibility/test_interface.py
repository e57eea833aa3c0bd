from pathlib import Path

from tests.compatibility.interface import promises

RECORDED = set(Path(__file__).with_name("interface.txt").read_text("utf-8").splitlines())


def test_nothing_that_was_released_is_gone_or_changed():
    assert RECORDED - set(promises()) == set()


def test_every_addition_is_recorded():
    assert set(promises()) - RECORDED == set(), "interface.py says how to record them"
