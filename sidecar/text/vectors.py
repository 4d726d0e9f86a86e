"""Static word vectors: a table of sub-word rows, mapped from disk so that workers share its memory."""

import json
import threading
from dataclasses import dataclass
from functools import cache, cached_property
from importlib.metadata import PackageNotFoundError, distribution
from itertools import chain
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from sidecar.errors import InvalidInput
from sidecar.text.languages.codes import language_code
from sidecar.text.spans import bounds_of

_FILES = ["model.safetensors", "tokenizer.json"]
_NUMBER_TYPES = {"F16": "<f2", "F32": "<f4", "F64": "<f8", "I8": "i1", "I32": "<i4", "I64": "<i8"}
_MOST_DIMENSIONS = 256
_ENGLISH_DIMENSIONS = 192  # the table's other 64 find no better topics

_encoding = threading.Lock()


@dataclass(frozen=True, eq=False)
class WordVectors:
    table: NDArray[Any]  # (sub-words, dimensions)
    tokenizer: Any
    languages: tuple[str, ...]  # empty for a model of all languages
    # Model2Vec may keep each sub-word's weight apart, and let several sub-words share a row.
    weights: NDArray[Any] | None = None
    rows: NDArray[Any] | None = None

    @staticmethod
    def load(name_or_folder: str, languages: tuple[str, ...] = ()) -> "WordVectors":
        """A Model2Vec or Sentence Transformers static model, from a folder or the Hugging Face hub."""
        codes = tuple(language_code(written) or "" for written in languages)
        if "" in codes:
            raise InvalidInput(f"Unknown language [{languages[codes.index('')]}]. Use ISO 639-1 codes.")
        try:
            folder = Path(name_or_folder) if Path(name_or_folder).is_dir() else _download(name_or_folder)
            weights = min(folder.rglob(_FILES[0]), default=folder / _FILES[0])
            return _open(weights, weights.with_name(_FILES[1]), codes, _MOST_DIMENSIONS)
        except Exception as error:  # the hub client and the tokenizer raise many kinds
            raise InvalidInput(
                f"Cannot load the word vectors [{name_or_folder}]: {error}. "
                f"Name a static model's folder, which holds {' and '.join(_FILES)}, or its hub name."
            ) from error

    @property
    def dimensions(self) -> int:
        return int(self.table.shape[1])

    def covers(self, language: str) -> bool:
        return not self.languages or language in self.languages

    def whole_words(self) -> list[str]:
        """The words that have a row of their own, which makes them the language's commonest."""
        tokens = sorted(self.tokenizer.get_vocab().items(), key=itemgetter(1))
        return [
            token[1:] for token, _ in tokens if token[0] == "▁" and len(token) > 3 and token[1:].isalpha()
        ]

    def embed(self, words: list[str]) -> NDArray[np.float32]:
        """(words, dimensions). The length of a vector says how much its word says."""
        # `encode_batch` would start threads, which no forked worker inherits.
        # The tokenizer keeps a cache of 7 MB for each thread that it ever serves at once.
        with _encoding:
            pieces = [self.tokenizer.encode(word, add_special_tokens=False).ids for word in words]
        ids = np.fromiter(chain.from_iterable(pieces), np.intp)
        rows, columns = np.unique(ids if self.rows is None else self.rows[ids], return_inverse=True)
        weights = (
            np.ones(len(ids), np.float32) if self.weights is None else self.weights[ids].astype(np.float32)
        )
        bounds = bounds_of(np.fromiter(map(len, pieces), np.intp))
        counts = csr_array((weights, columns, bounds), (len(words), len(rows)))
        return np.asarray(counts @ self.table[rows].astype(np.float32))

    @cached_property
    def record(self) -> np.dtype[Any]:
        """A byte for each dimension is precise enough, and keeps a full lexicon small."""
        return np.dtype([("scale", "f4"), ("steps", "i1", self.dimensions)])

    def packed(self, words: list[str]) -> NDArray[Any]:
        vectors, records = self.embed(words), np.zeros(len(words), self.record)
        records["scale"] = np.maximum(np.abs(vectors).max(axis=1), 1e-12) / 127
        records["steps"] = np.rint(vectors / records["scale"][:, None])
        return records


@cache
def english_vectors() -> WordVectors | None:
    """WordLlama's table, read from its wheel. Importing the package itself would only cost time.

    Whoever cannot accept its origin in Llama 2 may remove the package. Hits are then grouped by words alone.
    """
    try:
        package = Path(str(distribution("wordllama").locate_file("wordllama")))
    except PackageNotFoundError:
        return None
    return _open(
        package / "weights" / "l2_supercat_256.safetensors",
        package / "tokenizers" / "l2_supercat_tokenizer_config.json",
        ("en",),
        _ENGLISH_DIMENSIONS,
    )


def _download(name: str) -> Path:
    from huggingface_hub import snapshot_download

    return Path(snapshot_download(name, allow_patterns=[f"*{file}" for file in _FILES]))


def _open(
    tensor_file: Path, tokenizer_file: Path, languages: tuple[str, ...], dimensions: int
) -> WordVectors:
    tensors = _mapped(tensor_file)
    weights, rows = tensors.pop("weights", None), tensors.pop("mapping", None)
    if len(tensors) != 1:
        raise ValueError(f"it has {len(tensors)} tables, and a static model has one")
    (table,) = tensors.values()
    tokenizer = Tokenizer.from_file(str(tokenizer_file))
    tokenizer.padding = None
    # Static models put their most important dimensions first.
    return WordVectors(table[:, :dimensions], tokenizer.compile(), languages, weights, rows)


def _mapped(path: Path) -> dict[str, NDArray[Any]]:
    """The safetensors library would copy the tensors into each worker, so we map them ourselves."""
    with path.open("rb") as file:
        header_length = int.from_bytes(file.read(8), "little")
        tensors = json.loads(file.read(header_length))
    tensors.pop("__metadata__", None)
    mapped = {}
    for name, tensor in tensors.items():
        offset = 8 + header_length + tensor["data_offsets"][0]
        mapped[name] = np.asarray(
            np.memmap(path, _NUMBER_TYPES[tensor["dtype"]], "r", offset, tuple(tensor["shape"]))
        )
    return mapped
