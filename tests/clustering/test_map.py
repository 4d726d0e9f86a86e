import numpy as np
import pytest

import sidecar
from tests.clustering.subjects import hits


@pytest.mark.parametrize("method", ["rotated", "orthogonal", "signature"])
def test_separate_groups_get_a_ridge_between_them(method):
    documents = hits(bread=100, stars=100, bikes=100)
    topic_map = sidecar.cluster(documents, method=method, map=True).to_dict()["map"]
    heights = np.array(topic_map["u_matrix"])
    assert heights.shape == (topic_map["height"], topic_map["width"])
    assert [cell["id"] for cell in topic_map["cells"]] == [document["id"] for document in documents]

    places = {
        subject: np.array([(c["y"], c["x"]) for c in topic_map["cells"] if c["id"].startswith(subject)])
        for subject in ("bread", "stars", "bikes")
    }
    for one, other in [("bread", "stars"), ("bread", "bikes"), ("stars", "bikes")]:
        assert not set(map(tuple, places[one])) & set(map(tuple, places[other]))
        path = np.linspace(places[one].mean(axis=0), places[other].mean(axis=0), 40).round().astype(int)
        floor = np.median(heights[*np.concatenate((places[one], places[other])).T])
        assert heights[*path.T].max() > 1.5 * floor


def test_there_is_no_map_unless_asked_for():
    assert "map" not in sidecar.cluster(hits(bread=5, stars=5)).to_dict()
