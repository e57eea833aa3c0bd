"""Small runs for tests."""

import numpy as np

from gda_core.data.task import Classification
from gda_core.methods.base import Embedded, EmbeddedData
from gda_core.models.head import Head


def blobs(sizes=(40, 40), width=4, seed=0, spread=1.0):
    """Embedded data with one Gaussian blob per class, and a head of zeros for it."""
    rng = np.random.default_rng(seed)
    centres = 3 * rng.standard_normal((len(sizes), width))

    def part(counts):
        labels = np.repeat(np.arange(len(sizes)), counts)
        return Embedded(
            centres[labels] + spread * rng.standard_normal((len(labels), width)), labels
        )

    data = EmbeddedData(
        part(sizes), part([10] * len(sizes)), Classification(tuple("abcdef"[: len(sizes)]))
    )
    return Head(np.zeros((len(sizes), width)), np.zeros(len(sizes)), data.task), data


def assert_same_results(first, second):
    np.testing.assert_array_equal(first.split.train, second.split.train)
    np.testing.assert_array_equal(first.embeddings, second.embeddings)
    np.testing.assert_array_equal(first.samples.points, second.samples.points)
    np.testing.assert_array_equal(first.probabilities, second.probabilities)
