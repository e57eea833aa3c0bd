"""Draws the Start page's picture: `python -m gda_ui.start_picture > gda_ui/assets/start.svg`.

It is kept as a file, since that page cannot wait for the engine.
"""

from collections.abc import Iterator

import numpy as np

from gda_core.data.graphs import Graphs
from gda_core.data.loading import from_smiles
from gda_core.data.recipe import FeatureRecipe
from gda_core.methods.registry import AUGMENTERS
from gda_core.plotting.drawing import skeleton

MOLECULE = "1-Nitropyrene", "[O-][N+](=O)c1ccc2ccc3cccc4ccc1c2c34"
METHODS = ("dropedge", "dropnode", "subgraph")
DRAWS, SECONDS = 4, 2.2

_COLOURS = {"C": "#7c8698", "N": "#2f7fe0", "O": "#e0523f"}
_STYLE = f"""
text {{ font: 15px sans-serif; fill: #7c8698; text-anchor: middle }}
line {{ stroke: #7c8698; stroke-width: 2.5; stroke-linecap: round }}
path {{ fill: none; stroke: #8b80f0; stroke-width: 1.5 }}
line.gone, circle.gone {{ fill: none; stroke: #d6577a; stroke-width: 1.3; stroke-dasharray: 2 3 }}
.draw {{ opacity: 0; animation: turn {DRAWS * SECONDS}s infinite }}
@keyframes turn {{ 0%, {100 / DRAWS + 3}% {{ opacity: 0 }} 3%, {100 / DRAWS}% {{ opacity: 1 }} }}
@media (prefers-reduced-motion) {{ .draw {{ animation: none }} .first {{ opacity: 1 }} }}
"""


def picture() -> str:
    """The molecule, and under it the copies that three augmenters draw, one after another."""
    molecule = from_smiles([MOLECULE[1]])
    graphs = FeatureRecipe.fit(molecule, np.arange(1), False).encode(molecule)
    tags, at = molecule.node_tags["element"], skeleton(molecule, 0).positions
    colours = [_COLOURS[tags.values[code]] for code in tags.codes]
    at = (at - (at.max(axis=0) + at.min(axis=0)) / 2) / np.ptp(at, axis=0).max()
    edges = [(int(a), int(b)) for a, b in graphs.topology.edges]

    def drawn(places: np.ndarray, nodes: set[int], kept: set[tuple[int, int]]) -> Iterator[str]:
        for a, b in edges:
            (x1, y1), (x2, y2) = places[[a, b]].round().astype(int)
            look = "" if (a, b) in kept else ' class="gone"'
            yield f'<line x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"{look}/>'
        for node, (x, y) in enumerate(places.round().astype(int)):
            look = f'fill="{colours[node]}"' if node in nodes else 'class="gone"'
            yield f'<circle cx="{x}" cy="{y}" r="5" {look}/>'

    parts = [f'<text x="270" y="16">{MOLECULE[0]}, a mutagen</text>']
    parts += drawn(at * 200 + (270, 100), set(range(len(at))), set(edges))
    for name, x in zip(METHODS, (92, 270, 448), strict=True):
        parts.append(f'<path d="M270 178C270 205 {x} 185 {x} 218m-5 -7l5 7l5 -7"/>')
        parts.append(f'<text x="{x}" y="358">{AUGMENTERS[name].title}</text>')
        for draw in range(DRAWS):
            kinds = "draw" if draw else "draw first"
            parts.append(
                f'<g class="{kinds}" style="animation-delay: {draw * SECONDS - 0.4:.1f}s">'
            )
            parts += [*drawn(at * 150 + (x, 280), *_copy(graphs, name, draw)), "</g>"]
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 540 366" role="img" '
        'aria-label="A molecule, and copies of it with some bonds or atoms dropped">'
        f"<style>{_STYLE}</style>{''.join(parts)}</svg>"
    )


def _copy(graphs: Graphs, method: str, seed: int) -> tuple[set[int], set[tuple[int, int]]]:
    """The molecule's atoms and bonds that one of the method's copies keeps."""
    example = AUGMENTERS[method]().example(graphs, 0, None, np.random.default_rng(seed))
    sources = np.asarray(example.from_first)
    return set(sources.tolist()), {
        (a, b) for a, b in np.sort(sources[example.graph.edges]).tolist()
    }


if __name__ == "__main__":
    print(picture())
