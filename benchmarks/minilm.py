"""Sentence embeddings from all-MiniLM-L6-v2, as an index might store them for `vector_field`."""

from functools import cache

import numpy as np
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from tokenizers import Tokenizer

from sidecar.text.cleaning.markup import plain_text

MODEL = "Xenova/all-MiniLM-L6-v2"


@cache
def _model():
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json"))
    tokenizer.padding = None
    return tokenizer.compile(), InferenceSession(hf_hub_download(MODEL, "onnx/model.onnx"))


def embed(document):
    tokenizer, session = _model()
    ids = np.array(
        [tokenizer.encode(plain_text(f"{document['title']}. {document['snippet']}")).ids], np.int64
    )
    inputs = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
    mean = session.run(None, inputs)[0][0].mean(axis=0)
    return (mean / np.linalg.norm(mean)).tolist()
