"""Draw the map of the same hits before and after the SVD: python -m benchmarks.map_comparison OUT.svg"""

from pathlib import Path

import click
import numpy as np

from sidecar.clustering.documents import read_documents
from sidecar.clustering.methods.published import KeyTerms, decompose
from sidecar.clustering.model import counted
from sidecar.clustering.options import ClusterOptions
from sidecar.clustering.pipeline import fit
from sidecar.clustering.sample import read_sample
from sidecar.clustering.som import train_map
from sidecar.demo import corpus
from sidecar.text.keys import keys_of

COLOURS = {
    "numpy.polynomial": "#0072b2",
    "scipy.signal": "#d55e00",
    "asyncio": "#009e73",
    "tkinter": "#cc79a7",
}
HITS_EACH = 40
RANK = 20
CELL = 18
OPTIONS = ClusterOptions(sample_size=len(COLOURS) * HITS_EACH, map=True)


@click.command()
@click.argument("out", type=click.Path(dir_okay=False, path_type=Path))
def main(out):
    packages, documents = _hits()
    matrix = _binary_matrix(documents)
    model, places = fit(documents, "", OPTIONS, None)
    reduced = matrix @ decompose(matrix, quality=1, max_rank=RANK).term_vectors
    shapes, left = [], 10
    stages = {
        "Binary matrix": matrix.toarray(),
        f"After its SVD, rank {RANK}": reduced,
        "After the default method's decomposition": model.sample.coordinates[places],
    }
    for title, coordinates in stages.items():
        som = train_map(coordinates.astype(np.float32))
        heights, cells = np.array(som.u_matrix()), np.array(som.cells(coordinates.astype(np.float32)))
        print(f"{title}: {_purity(cells, packages):.0%} of near hits share a package")
        shapes.append(f'<g transform="translate({left} 30)">{_panel(title, heights, cells, packages)}</g>')
        left += CELL * som.width + 20
    bottom = CELL * som.height + 55
    shapes += [
        f'<text x="{10 + 220 * number}" y="{bottom}" fill="{colour}">● {package}</text>'
        for number, (package, colour) in enumerate(COLOURS.items())
    ]
    out.write_text(
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {left - 10} {bottom + 12}" '
        f'font-family="sans-serif" font-size="18"><rect width="100%" height="100%" fill="#fff"/>'
        f"{''.join(shapes)}</svg>\n",
        encoding="utf-8",
    )


def _hits():
    documents, chosen = corpus.documents(), []
    for package in COLOURS:
        own = [document for document in documents if document["module"].startswith(package)]
        picked = own[:: len(own) // HITS_EACH][:HITS_EACH]
        chosen += [{"id": package, "title": d["title"], "snippet": d["body"][:300]} for d in picked]
    packages, content = read_documents(chosen, OPTIONS)
    return np.array(packages), content


def _binary_matrix(documents):
    sample = read_sample(documents, OPTIONS, None)[1]
    hits = counted(sample.hits, keys_of([]))
    return KeyTerms.of(hits).matrix(hits)[sample.places]


def _purity(cells, packages):
    """Of the pairs of hits at most two cells apart, the share from one package."""
    near = np.triu(abs(cells[:, None] - cells).max(axis=2) <= 2, 1)
    return (packages[:, None] == packages)[near].mean()


def _panel(title, heights, cells, packages):
    greys = (250 - 190 * heights / heights.max()).astype(int)
    squares = [
        f'<rect x="{CELL * x}" y="{CELL * y}" width="{CELL}" height="{CELL}" fill="#{f"{grey:02x}" * 3}"/>'
        for (y, x), grey in np.ndenumerate(greys)
    ]
    places = CELL * (cells + np.random.default_rng(0).uniform(0.2, 0.8, cells.shape))
    dots = [
        f'<circle cx="{x:.0f}" cy="{y:.0f}" r="4" fill="{COLOURS[package]}" stroke="#fff"/>'
        for (x, y), package in zip(places, packages, strict=True)
    ]
    return (
        f'<text y="-10">{title}</text><g shape-rendering="crispEdges">{"".join(squares)}</g>{"".join(dots)}'
    )


if __name__ == "__main__":
    main()
