import numpy as np
import pytest

from napari_gsth.errors import InputError
from napari_gsth.io.tables.edges import read_edges

LABELS, NAMES = [2, 5, 7, 9], ["a", "b", "c", "d"]
GRAPH = [[2, 5, 0.5], [2, 9, 2], [5, 7, 1]]


def read(tmp_path, text):
    (tmp_path / "a.csv").write_text(text)
    return read_edges(tmp_path / "a.csv", LABELS, NAMES).tolist()


@pytest.mark.parametrize(
    "text",
    [
        "source,target,weight\n2,5,0.5\n5,7,1\n9,2,2\n",
        "Weight;From;To\n0,5;a;b\n0,25;b;a\n1;b;c\n2;d;a\n1;d;d\n0;c;d\n",
        "2 5 0.5\n5 7 1\n9 2 2\n",
        "a,b,0.5\nb,c,1\nd,a,2\n",
        "0,0.5,0,2\n0.5,0,1,0\n0,1,0,0\n2,0,0,0\n",
        "V1,V2,V3,V4\n0,0.5,0,2\n0.5,0,1,0\n0,1,0,0\n2,0,0,0\n",
        "1,0.5,,2\n,1,1,\n,,1,\n,,,1\n",
        ",d,b,c,a\na,2,0.5,0,0\nb,0,0,1,0.5\nc,0,1,0,0\nd,0,0,0,2\n",
        ",0,1,2,3\n0,0,0.5,0,2\n1,0.5,0,1,0\n2,0,1,0,0\n3,2,0,0,0\n",
        ",2,5,7,9\n2,0,0.5,0,2\n5,0.5,0,1,0\n7,0,1,0,0\n9,2,0,0,0\n",
    ],
)
def test_lists_and_matrices_give_the_same_graph(tmp_path, text):
    assert read(tmp_path, text) == GRAPH


def test_edges_without_weights_weigh_one(tmp_path):
    assert read(tmp_path, "a,b\nb,c\nc,d\n") == [[2, 5, 1], [5, 7, 1], [7, 9, 1]]


def test_a_matrix_may_be_an_array(tmp_path):
    np.save(tmp_path / "a.npy", np.eye(4, k=1, dtype=bool))
    assert read_edges(tmp_path / "a.npy", LABELS).tolist() == [[2, 5, 1], [5, 7, 1], [7, 9, 1]]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("source,target\n0,2\n", "does not have: '0'.*count from 1"),
        ("source,target,weight\na,b,-1\n", "weight -1"),
        ("source,target,weight\na,b,strong\n", "'strong'"),
        ("0,1,1\n1,0,1\n1,1,0\n", "3 x 3 matrix.*4 cells"),
        ("source,target\n", "no edge"),
        ("p,q,r,s\n1,2,3,4\n", "source,target"),
    ],
)
def test_a_graph_that_does_not_fit_is_refused_with_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path, text)
