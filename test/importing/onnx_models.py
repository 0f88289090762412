"""Small ONNX models from the format's own text form."""

import numpy as np
import onnx


def parsed(text, opset=17, **weights):
    header = f'<ir_version: 10, opset_import: ["": {opset}, "local": 1, "com.microsoft": 1]>\n'
    model = onnx.parser.parse_model(header + text)
    for name, values in weights.items():
        model.graph.initializer.append(onnx.numpy_helper.from_array(np.asarray(values), name))
    return model


def saved(path, model, **options):
    onnx.save(model, path, **options)
    return path


def normal(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype("f4")


def embedder():
    """A masked mean of embeddings, whose shapes are computed at run time as exporters write it."""
    return parsed(
        """g (int64[batch, length] ids, int64[batch, length] attention_mask)
            => (float[batch, 2, 4] y) {
          rows = Gather(table, ids)
          shape = Shape(ids)
          n = Gather(shape, zero)
          length = Gather(shape, one)
          places = Range(zero, length, one)
          ends = Unsqueeze(length, first)
          learned = Slice(positions, first, ends)
          offsets = Gather(positions, places)
          both = Sum(rows, learned, offsets)
          leading = Unsqueeze(n, first)
          wanted = Concat<axis = 0>(leading, ends, heads)
          split = Reshape(both, wanted)
          weights = Cast<to = 1>(attention_mask)
          spread = Unsqueeze(weights, later)
          whole = Expand(spread, wanted)
          kept = Mul(split, whole)
          y = ReduceMean<axes = [1], keepdims = 0>(kept)
        }""",
        table=normal(50, 8),
        positions=normal(20, 8),
        zero=0,
        one=1,
        first=[0],
        later=[2, 3],
        heads=[2, 4],
    )
