"""Buffers and variables that a model updates become the state of its compiled function."""

import copy
import subprocess
import warnings
from pathlib import Path

import numpy as np
import pytest
from ai_edge_litert import schema_py_generated as schema

import tensormorph
from support.tflite_files import File
from tensormorph import TensorMorphError
from tensormorph.support import toolchain
from tensormorph.verification import compare

EXAMPLE = Path(__file__).parents[2] / "examples" / "generate.c"


def test_a_streaming_rnn_leaves_the_users_module_alone(torch):
    class Stream(torch.nn.Module):
        def __init__(self):
            super().__init__()
            self.cell = torch.nn.RNNCell(3, 40)
            self.register_buffer("hidden", torch.randn(1, 40))
            self.steps = torch.tensor(0)  # No buffer, so the export takes it for a constant.

        def forward(self, x):
            self.hidden = self.cell(x, self.hidden)
            return self.hidden, self.steps.add_(1)

    module, frames = Stream().eval(), torch.randn(3, 1, 3)
    first = module.hidden.clone()
    step = tensormorph.compile(module, frames[0], verify=True)
    assert torch.equal(module.hidden, first)
    assert module.steps == 0
    for _ in range(2):
        eager = copy.deepcopy(module).requires_grad_(False)
        for frame in frames:
            for expected, actual in zip(eager(frame), step(frame), strict=True):
                assert compare(expected.numpy(), actual).matches
        step.reset()


def test_a_write_to_an_input_is_refused(torch, as_module):
    with pytest.raises(TensorMorphError, match="changes x when it runs"):
        tensormorph.compile(as_module(lambda x: x.add_(1) * 2), torch.ones(2))


def test_a_decoder_gives_pytorchs_tokens_from_python_and_from_c(torch, tmp_path):
    from transformers import GenerationConfig, LlamaConfig, LlamaForCausalLM
    from transformers.integrations.executorch import convert_and_export_with_cache

    sizes = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1}
    heads = {"num_attention_heads": 4, "num_key_value_heads": 2}
    model = LlamaForCausalLM(LlamaConfig(vocab_size=64, initializer_range=0.3, **sizes, **heads))
    prompts, count = [[5, 17, 3, 60, 8, 41, 2], [33]], 8

    def greedy(prompt):
        tokens = list(prompt)
        for _ in range(count):
            tokens.append(
                int(model(torch.tensor([tokens]), use_cache=False).logits[0, -1].argmax())
            )
        return tokens[len(prompt) :]

    model.eval()
    expected = list(map(greedy, prompts))
    assert all(len(set(tokens)) > 3 for tokens in expected)
    model.generation_config = GenerationConfig(
        use_cache=True,
        cache_implementation="static",
        cache_config={"batch_size": 1, "max_cache_len": 16},
    )
    length = torch.export.Dim("length", max=5)  # The first prompt needs two calls.
    dims = {"input_ids": {1: length}, "cache_position": {0: length}}
    with warnings.catch_warnings(action="ignore"):
        program = convert_and_export_with_cache(
            model, torch.tensor([[1, 2]]), torch.arange(2), dims
        )
    library = tmp_path / "decoder.so"
    decoder = tensormorph.compile(program, variable_sizes=True, output=library, verify=True)
    assert not any(buffer.any() for name, buffer in program.named_buffers() if "cache" in name)

    tokens = list(prompts[0])
    decoder(input_ids=np.array([tokens[:4]]), cache_position=np.arange(4))
    for seen in (4, *range(len(tokens), len(tokens) + count - 1)):
        places = np.arange(seen, len(tokens))
        logits = decoder(input_ids=np.array([tokens[seen:]]), cache_position=places)
        tokens.append(int(logits[0, -1].argmax()))
    assert tokens[len(prompts[0]) :] == expected[0]

    flags = [
        "-std=c11",
        "-Wall",
        "-Wextra",
        "-Werror",
        f"-I{tmp_path}",
        "-o",
        tmp_path / "generate",
    ]
    toolchain.run([toolchain.tool("clang"), EXAMPLE, library, *flags])
    words = [str(count), *(" ".join(map(str, prompt)) for prompt in prompts)]
    printed = subprocess.check_output([tmp_path / "generate", *words], text=True)
    assert [list(map(int, line.split())) for line in printed.splitlines()] == expected


def test_a_resource_variable_of_tflite(tmp_path):
    file = File()
    main, init = file.graph(), file.graph()

    def handle(g):
        tensor = g.tensor("i4", type=schema.TensorType.RESOURCE)
        return g.op("VAR_HANDLE", [], tensor, "VarHandle", container="", sharedName="total")

    init.op("ASSIGN_VARIABLE", [handle(init), init.constant(np.float32([1, 2]))], [])
    main.op("CALL_ONCE", [], [], "CallOnce", initSubgraphIndex=1)
    total = handle(main)
    old = main.op("READ_VARIABLE", [total], main.tensor("f4", [2]))
    new = main.op("ADD", [old, main.input("f4", [2])], main.tensor("f4", [2]), "Add")
    main.op("ASSIGN_VARIABLE", [total, new], [])
    main.returns(main.op("READ_VARIABLE", [total], main.tensor("f4", [2])))
    step, x = tensormorph.compile(file.save(tmp_path / "sum.tflite"), verify=True), np.ones(2, "f4")
    assert [step(x).tolist() for _ in range(2)] == [[2, 3], [3, 4]]
