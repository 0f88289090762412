"""The programs of examples/ give their framework's results, on small models that are made here."""

import re
import runpy
import shutil
import subprocess
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import tensormorph
from support import programs

EXAMPLES = Path(__file__).parents[2] / "examples"
TEXT = "a the cat dog sat ran on under mat rug and then slept barked"
WORDS = ["[PAD]", "[UNK]", *TEXT.split()]
SIZES = {"hidden_size": 32, "intermediate_size": 48, "num_hidden_layers": 1}
SIZES |= {"vocab_size": len(WORDS), "num_attention_heads": 4, "initializer_range": 0.3}


@pytest.fixture
def tokenizer(tmp_path):
    from tokenizers import Tokenizer, models, pre_tokenizers
    from transformers import PreTrainedTokenizerFast

    words = Tokenizer(models.WordLevel({word: i for i, word in enumerate(WORDS)}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    saved = PreTrainedTokenizerFast(tokenizer_object=words)
    saved.save_pretrained(tmp_path)
    return lambda text: saved(text, return_tensors="pt").input_ids


@pytest.fixture
def example(tmp_path, monkeypatch, capsys):
    def run(name, *words):
        monkeypatch.setattr(sys, "argv", [name, "--model", str(tmp_path), *words])
        capsys.readouterr()
        with warnings.catch_warnings(action="ignore"):
            runpy.run_path(str(EXAMPLES / name), run_name="__main__")
        return capsys.readouterr().out.splitlines()

    return run


def test_image_classification(torch, tmp_path):
    from torchvision import transforms

    nn, image = torch.nn, np.random.default_rng(0).integers(256, size=(12, 16, 3), dtype="u1")
    model = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU(), nn.Flatten(), nn.Linear(560, 10)).eval()
    normalize = transforms.Normalize([0.485, 0.456, 0.406], [0.229, 0.224, 0.225])
    x = normalize(transforms.ToTensor()(image))[None]
    tensormorph.compile(model, x, output=tmp_path / "classifier.a", prefix="classifier")
    source = Path(shutil.copy(EXAMPLES / "classify.c", tmp_path))
    classify = programs.program(source, tmp_path / "classifier.a")

    printed = subprocess.check_output([classify], input=image.tobytes()).decode()
    classes, odds = zip(*re.findall(r"class (\d+): (\S+)", printed), strict=True)
    expected = model(x)[0].softmax(0).topk(5)
    assert list(map(int, classes)) == expected.indices.tolist()
    assert list(map(float, odds)) == pytest.approx(expected.values.tolist(), abs=1e-4)
    assert "16x12 pixels" in programs.run(classify, input="too short", status=1).stderr


def test_sentence_embeddings(torch, tokenizer, example, tmp_path):
    from transformers import BertConfig, BertModel

    model = BertModel(BertConfig(**SIZES), add_pooling_layer=False).eval()
    names = ["input_ids", "attention_mask", "token_type_ids"]
    inputs = tuple(torch.ones(2, 3, dtype=torch.int64) for _ in names)
    sizes = [{0: "batch", 1: "length"}] * len(names)
    (tmp_path / "onnx").mkdir()
    with warnings.catch_warnings(action="ignore"):
        path = tmp_path / "onnx" / "model.onnx"
        torch.onnx.export(model, inputs, path, dynamic_shapes=sizes, verbose=False)

    sentences = ["the cat sat on the mat", "a dog barked", "the cat ran and then slept on a rug"]
    means = torch.cat([model(tokenizer(each))[0].mean(1) for each in sentences])
    printed = [line.split(maxsplit=1) for line in example("embed.py", *sentences)]
    assert [sentence for _, sentence in printed] == sentences
    expected = torch.cosine_similarity(means, means[:1]).tolist()
    assert [float(nearness) for nearness, _ in printed] == pytest.approx(expected, abs=1e-4)


def test_text_generation(torch, tokenizer, example, tmp_path):
    from transformers import LlamaConfig, LlamaForCausalLM

    model = LlamaForCausalLM(LlamaConfig(eos_token_id=None, **SIZES)).eval()
    model.save_pretrained(tmp_path)
    [tokens] = model.generate(tokenizer("the cat sat"), max_new_tokens=8, do_sample=False).tolist()
    assert len(set(tokens[3:])) > 2
    [printed] = example("generate.py", "the cat sat", "--tokens=8")
    assert printed.split() == [WORDS[token] for token in tokens]
