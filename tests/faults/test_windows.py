"""What Windows does differently, played on any platform."""

import os
from types import SimpleNamespace

import pytest

from gda_core import files
from gda_core.errors import StoreError
from gda_core.runs import command_line


def refusing(monkeypatch, times):
    refusals, real = iter(range(times)), os.replace

    def replace(source, target):
        if next(refusals, None) is not None:
            raise PermissionError(13, "Access is denied")
        real(source, target)

    monkeypatch.setattr(os, "replace", replace)
    monkeypatch.setattr(files, "RENAME_PAUSES", (0, 0, 0))


def test_a_rename_that_is_refused_for_a_moment_is_tried_again(tmp_path, monkeypatch):
    refusing(monkeypatch, 3)
    with files.atomic(tmp_path / "a.txt") as scratch:
        scratch.write_text("new")
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("a.txt", "new")]


def test_a_rename_that_stays_refused_keeps_the_old_file(tmp_path, monkeypatch):
    (target := tmp_path / "a.txt").write_text("old")
    refusing(monkeypatch, 4)
    with pytest.raises(StoreError, match="Access is denied"), files.atomic(target) as scratch:
        scratch.write_text("new")
    assert [(one.name, one.read_text()) for one in tmp_path.iterdir()] == [("a.txt", "old")]


@pytest.mark.parametrize(
    ("platform", "text"),
    [
        ("nt", r'gda C:\data\a.csv "my data.csv" "gmm,dropedge" "a""b"'),
        ("posix", r"""gda 'C:\data\a.csv' 'my data.csv' gmm,dropedge 'a"b'"""),
    ],
)
def test_a_copied_command_is_quoted_for_the_platform(monkeypatch, platform, text):
    monkeypatch.setattr(command_line, "os", SimpleNamespace(name=platform))
    words = ["gda", r"C:\data\a.csv", "my data.csv", "gmm,dropedge", 'a"b']
    assert command_line.command_text(words) == text
