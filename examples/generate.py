"""Continues a text greedily, with a decoder whose key-value cache is the library's state.

Needs tensormorph[torch] and transformers.
"""

import argparse

import numpy as np
import torch
from transformers import AutoModelForCausalLM, AutoTokenizer, GenerationConfig
from transformers.integrations.executorch import convert_and_export_with_cache

import tensormorph

MOST_TOKENS = 512


def export(name: str) -> torch.export.ExportedProgram:
    """With a variable length, one function takes both the prompt and single tokens."""
    model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.float32)
    cache = {"batch_size": 1, "max_cache_len": MOST_TOKENS}
    model.generation_config = GenerationConfig(
        use_cache=True, cache_implementation="static", cache_config=cache
    )
    length = torch.export.Dim("length", max=MOST_TOKENS - 1)
    sizes = {"input_ids": {1: length}, "cache_position": {0: length}}
    return convert_and_export_with_cache(model, torch.tensor([[1, 2]]), torch.arange(2), sizes)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("prompt")
    parser.add_argument("--model", default="HuggingFaceTB/SmolLM2-135M", help="a name, or a folder")
    parser.add_argument("--tokens", type=int, default=30, help="how many to add, at most")
    parser.add_argument("--weights", choices=("bf16", "int8", "int4"))
    parser.add_argument("--output", help="keep the library there, as for generate.c")
    arguments = parser.parse_args()

    tokenizer = AutoTokenizer.from_pretrained(arguments.model)
    tokens, seen = tokenizer(arguments.prompt).input_ids, 0
    if not 0 < len(tokens) <= MOST_TOKENS - arguments.tokens:
        parser.error(f"give a prompt, of at most {MOST_TOKENS} tokens with those to add")
    decoder = tensormorph.compile(
        export(arguments.model),
        variable_sizes=True,
        weights=arguments.weights,
        output=arguments.output,
    )
    for _ in range(arguments.tokens):
        places = np.arange(seen, len(tokens))
        logits = decoder(input_ids=np.array([tokens[seen:]]), cache_position=places)
        seen = len(tokens)
        tokens.append(int(logits[0, -1].argmax()))
        if tokens[-1] == tokenizer.eos_token_id:
            break
    print(tokenizer.decode(tokens, skip_special_tokens=True))


if __name__ == "__main__":
    main()
