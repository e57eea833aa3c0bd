from pathlib import Path

from tests.compatibility.interface import documented

RECORDED = set(Path(__file__).with_name("interface.txt").read_text("utf-8").splitlines())


def test_nothing_that_the_manual_showed_is_gone_unnoticed():
    assert RECORDED - documented() == set(), "A break needs its upgrade step in CHANGELOG.md."


def test_all_that_the_manual_shows_is_recorded():
    assert documented() - RECORDED == set(), "interface.py says how to record it."
