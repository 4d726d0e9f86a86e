"""Score the topics on a folder of labelled result sets: python -m benchmarks.quality FOLDER"""

import json

import click
import numpy as np

import sidecar
from benchmarks.labelled_sets import read_folder, score
from sidecar.clustering.warming import warm_up

HALVES = {"all": slice(None), "tuning": slice(0, None, 2), "held-out": slice(1, None, 2)}


@click.command()
@click.argument("folder", type=click.Path(exists=True, file_okay=False))
@click.option("--method", default="rotated", help="The clustering method.")
@click.option("--options", default="{}", help='Further options as JSON, such as {"semantic": false}.')
@click.option("--half", type=click.Choice(list(HALVES)), default="all", help="Which of each file's sets.")
@click.option("--stated-language", is_flag=True, help="Give each set's language instead of detecting it.")
@click.option("--minilm", is_flag=True, help="Cluster English sets by MiniLM embeddings in vector_field.")
def main(folder, method, options, half, stated_language, minilm):
    warm_up()
    chosen = {"method": method} | json.loads(options)
    print(f"{'set':16} bcubed screen  named  in topics  topics")
    english = []
    for name, result_sets in read_folder(folder).items():
        is_english = result_sets[0]["language"] == "en"
        if is_english or not minilm:
            scores = [_score(each, chosen, stated_language, minilm) for each in result_sets[HALVES[half]]]
            _print_row(name, np.mean(scores, axis=0))
            english += [np.mean(scores, axis=0)] * is_english
    if english:
        _print_row("English mean", np.mean(english, axis=0))


def _score(result_set, options, stated_language, minilm):
    documents = result_set["documents"]
    if stated_language:
        options = options | {"language": result_set["language"]}
    if minilm:
        from benchmarks.minilm import embed

        documents = [document | {"embedding": embed(document)} for document in documents]
        options = options | {"vector_field": "embedding"}
    return score(
        result_set, sidecar.cluster(documents, query=result_set["query"], **options).to_dict()["clusters"]
    )


def _print_row(name, figures):
    bcubed, screen, named, coverage, topics = figures
    print(f"{name:16} {bcubed:6.3f} {screen:6.3f} {named:6.3f} {coverage:10.0%} {topics:7.1f}")


if __name__ == "__main__":
    main()
