"""Says how near each sentence is to the first, with a sentence encoder in ONNX.

Needs tensormorph[onnx] and tokenizers.
"""

import argparse
from pathlib import Path

import numpy as np
from huggingface_hub import hf_hub_download
from tokenizers import Tokenizer

import tensormorph

MOST_TOKENS = 256


def model_file(model: str, name: str) -> str:
    return str(Path(model, name)) if Path(model).is_dir() else hf_hub_download(model, name)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sentences", nargs="+")
    parser.add_argument("--model", default="Xenova/all-MiniLM-L6-v2", help="a name, or a folder")
    arguments = parser.parse_args()

    tokenizer = Tokenizer.from_file(model_file(arguments.model, "tokenizer.json"))
    tokenizer.enable_padding()
    tokenizer.enable_truncation(MOST_TOKENS)
    # One library serves every batch and length, and later runs find it in the cache.
    encoder = tensormorph.compile(model_file(arguments.model, "onnx/model.onnx"))

    ids = tokenizer.encode_batch(arguments.sentences)
    mask = np.array([each.attention_mask for each in ids])
    states = encoder(
        input_ids=np.array([each.ids for each in ids]),
        attention_mask=mask,
        token_type_ids=np.zeros_like(mask),
    )
    embeddings = (states * mask[..., None]).sum(axis=1)
    embeddings /= np.linalg.norm(embeddings, axis=1, keepdims=True)
    for sentence, embedding in zip(arguments.sentences, embeddings, strict=True):
        print(f"{embedding @ embeddings[0]:.4f} {sentence}")


if __name__ == "__main__":
    main()
