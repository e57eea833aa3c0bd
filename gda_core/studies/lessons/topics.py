"""The lessons' titles, questions and leads, which the app and the published site share."""

from typing import NamedTuple


class Topic(NamedTuple):
    title: str
    question: str
    lead: str


TOPICS = {
    1: Topic(
        "From graph to point",
        "How does a graph become a point?",
        "Nodes swap messages with their neighbours, and the mean of their states is the graph's "
        "embedding. Training then moves these points.",
    ),
    2: Topic(
        "EM, step by step",
        "How does a mixture find its shape?",
        "EM takes turns: share the points among K Gaussians, then fit each Gaussian to its share.",
    ),
    3: Topic(
        "The four steps of GMM-GDA",
        "What does GMM-GDA change?",
        "It never edits a graph. It draws new points where the real ones lie, and trains the last "
        "layer again on both.",
    ),
    4: Topic(
        "Influence",
        "Would one more sample help or hurt?",
        "An influence function predicts what a sample would do to the validation loss, without "
        "training again. Drop one on the map, and check.",
    ),
    5: Topic(
        "Two kinds of shift",
        "What if the test graphs are different?",
        "A stable part decides a graph's label. The rest is its environment, and that can change.",
    ),
    6: Topic(
        "AIA as a game",
        "Can an adversary invent environments?",
        "AIA's adversary masks whatever raises the loss most, and pays for moving the embedding. A "
        "second network shields the part that it takes to be stable.",
    ),
    7: Topic(
        "Folds, seeds and the control",
        "Is the gain real?",
        "Repeat the comparison on other folds, or with other seeds. Then take away what refitting "
        "the head does with no samples at all.",
    ),
    8: Topic(
        "Corruption",
        "What if the test graphs are damaged?",
        "Change some edges of every test graph, and its embedding drifts. Drag the rate, and "
        "watch the squares leave the ellipses.",
    ),
}
