from gda_core.data.class_names import class_names


def test_only_built_in_labels_get_words():
    assert class_names(("-1", "1"), {"source": "MUTAG"}) == ("not mutagenic", "mutagenic")
    assert class_names(("-1", "1"), {"source": "/home/MUTAG"}) == ("-1", "1")
    assert class_names(("0", "1"), {"source": "BBBP", "label_column": "other"}) == ("0", "1")
    assert class_names(("0", "2"), {"source": "MUTAG"}) == ("0", "2")
