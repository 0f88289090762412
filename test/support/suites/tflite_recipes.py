"""How to build a one-op TFLite model of each op."""

import numpy as np

from support.suites.tflite_model import QUANTIZED

TYPES = ("float32", "int32", "int64", "bool", *QUANTIZED)
NUMBERS = ("float32", "int32", "int64", *QUANTIZED)
REALS = ("float32", *QUANTIZED)
WEIGHTED = (*REALS, "dynamic", "dynamic-per-channel")
SAME, VALID, RELU, RELU6, TANH = 0, 1, 1, 3, 4

RECIPES = {}


def recipes(kinds, table):
    for names, build in table.items():
        RECIPES.update(dict.fromkeys(names.split(), (kinds, build)))


def fixed(m, scale, zero):
    """The output quantization that an op prescribes, given for int8."""
    return {"int8": (scale, zero), "uint8": (scale, zero + 128), "int16": (2.0**-15, 0)}.get(
        m.kind, ()
    )


def unary(sign=None, kind=None, **options):
    return lambda m: m.op([m.x(4, 67, sign=sign)], kind, m.steps(), **options)


def binary(kind=None, sign=None, reach=6, other=(7,), **options):
    return lambda m: m.op(
        [m.x(3, 21, 7, own=True), m.x(*other, own=True, sign=sign)], kind, m.steps(reach), **options
    )


def convolution(shape, weights, kind="Conv2D", axis=0, **options):
    options = {"strideH": 1, "strideW": 1, **options}
    return lambda m: m.op([m.x(*shape), *m.weights(weights, axis)], kind, m.steps(), **options)


def transposed(result, **options):
    def build(m):
        weights, bias = m.weights((5, 3, 4, 3))
        m.op(
            [m.ints(*result), weights, m.x(2, 4, 5, 3), bias], "TransposeConv", m.steps(), **options
        )

    return build


def pool(height, width, **options):
    return lambda m: m.op(
        [m.x(2, 9, 8, 5)], "Pool2D", filterHeight=height, filterWidth=width, **options
    )


def resize(kind, size, **options):
    return lambda m: m.op([m.x(2, 5, 6, 3), m.ints(*size)], kind, **options)


def reduction(axes, own=False, **options):
    return lambda m: m.op(
        [m.x(3, 5, 7, 4), m.ints(axes)], "Reducer", m.steps(9) if own else None, **options
    )


def strided(begin, end, strides, **masks):
    return lambda m: m.op(
        [m.x(4, 7, 6), *map(m.ints, (begin, end, strides))], "StridedSlice", **masks
    )


def lstm(coupled=False, peepholes=False, projected=False, **options):
    def build(m):
        outputs, absent = 4 if projected else 6, [-1] * coupled
        inward, recurrent = ([m.weights((6, n)) for _ in range(4 - coupled)] for n in (3, outputs))
        inputs = [
            m.x(2, 5, 3),
            *absent,
            *(w for w, _ in inward),
            *absent,
            *(w for w, _ in recurrent),
        ]
        inputs += (
            [*absent, *(m.weights((6,))[0] for _ in range(3 - coupled))] if peepholes else [-1] * 3
        )
        inputs += [
            *absent,
            *(b for _, b in inward),
            *(m.weights((4, 6)) if projected else [-1] * 2),
        ]
        batch = 5 if options.get("timeMajor") else 2
        inputs += [m.graph.tensor("f4", (batch, n), isVariable=True) for n in (outputs, 6)]
        m.op(inputs, "UnidirectionalSequenceLSTM", fusedActivationFunction=TANH, **options)

    return build


def rnn(m):
    inward, bias = m.weights((6, 3))
    state = m.graph.tensor("f4", (2, 6), isVariable=True)
    m.op(
        [m.x(2, 5, 3), inward, m.weights((6, 6))[0], bias, state],
        "SequenceRNN",
        fusedActivationFunction=TANH,
    )


def from_floats(m):
    m.op(
        [
            m.given(
                np.float32(
                    [*m.random.normal(0, 4, 99), *(np.arange(-9, 9) + 0.5) * m.shared[0], 1e4, -1e4]
                )
            )
        ]
    )


def requantize(dtype, *steps):
    return lambda m: m.graph.returns(
        m.graph.op(m.name, [m.x(300)], m.graph.tensor(dtype, (), *steps))
    )


recipes(
    REALS,
    {
        "ABS COS ELU EXP HARD_SWISH RELU RELU6 RELU_N1_TO_1 RELU_0_TO_1 SIN": unary(),
        "LOG RSQRT SQRT": unary("positive"),
        "GELU": unary(kind="Gelu"),
        "GELU.tanh": unary(kind="Gelu", approximate=True),
        "LEAKY_RELU": unary(kind="LeakyRelu", alpha=0.2),
        "LOGISTIC": lambda m: m.op([m.x(4, 67)], steps=fixed(m, 1 / 256, -128)),
        "TANH": lambda m: m.op([m.x(4, 67)], steps=fixed(m, 1 / 128, 0)),
        "SOFTMAX": lambda m: m.op([m.x(90, 12)], "Softmax", fixed(m, 1 / 256, -128), beta=1),
        "SOFTMAX.long": lambda m: m.op(
            [m.x(2, 3, 1001)], "Softmax", fixed(m, 1 / 256, -128), beta=2.5
        ),
        "LOG_SOFTMAX": lambda m: m.op([m.x(20, 12)], "LogSoftmax", fixed(m, 1 / 16, 127)),
        "L2_NORMALIZATION": lambda m: m.op([m.x(20, 12)], "L2Norm", fixed(m, 1 / 128, 0)),
        "PRELU": lambda m: m.op(
            [m.x(3, 21, 7), m.weights((1, 7))[0] if m.kind == "int16" else m.x(7, own=True)],
            steps=m.steps(),
        ),
        "AVERAGE_POOL_2D MAX_POOL_2D L2_POOL_2D": pool(2, 2, strideH=2, strideW=2, padding=VALID),
        "AVERAGE_POOL_2D.same MAX_POOL_2D.same": pool(
            3, 4, strideH=2, strideW=3, fusedActivationFunction=RELU6
        ),
        "RESIZE_BILINEAR": resize("ResizeBilinear", (11, 4)),
        "RESIZE_BILINEAR.centres": resize("ResizeBilinear", (10, 13), halfPixelCenters=True),
        "RESIZE_BILINEAR.corners": resize("ResizeBilinear", (9, 16), alignCorners=True),
        "RESIZE_NEAREST_NEIGHBOR": resize("ResizeNearestNeighbor", (7, 15)),
        "RESIZE_NEAREST_NEIGHBOR.centres": resize(
            "ResizeNearestNeighbor", (10, 4), halfPixelCenters=True
        ),
        "RESIZE_NEAREST_NEIGHBOR.corners": resize(
            "ResizeNearestNeighbor", (9, 11), alignCorners=True
        ),
        "BATCH_MATMUL": lambda m: m.op(
            [m.x(2, 5, 9), m.x(2, 9, 7, own=True)], "BatchMatMul", m.steps(30)
        ),
        "BATCH_MATMUL.adjoint": lambda m: m.op(
            [m.x(3, 1, 9, 5), m.x(2, 7, 9)], "BatchMatMul", m.steps(30), adjX=True, adjY=True
        ),
    },
)
recipes(
    WEIGHTED,
    {
        "CONV_2D": convolution((2, 9, 8, 5), (7, 3, 3, 5), fusedActivationFunction=RELU),
        "CONV_2D.strided": convolution(
            (1, 10, 9, 3), (4, 3, 2, 3), strideH=2, strideW=3, padding=VALID
        ),
        "CONV_2D.dilated": convolution(
            (1, 9, 8, 3), (4, 3, 3, 3), dilationHFactor=2, dilationWFactor=3
        ),
        "CONV_2D.grouped": convolution((1, 6, 5, 6), (4, 3, 3, 3)),
        "DEPTHWISE_CONV_2D": convolution(
            (2, 9, 8, 5),
            (1, 3, 3, 10),
            "DepthwiseConv2D",
            3,
            depthMultiplier=2,
            strideH=2,
            fusedActivationFunction=RELU6,
        ),
        "TRANSPOSE_CONV": transposed((2, 8, 15, 5), strideH=2, strideW=3),
        "TRANSPOSE_CONV.valid": transposed((2, 10, 8, 5), strideH=2, strideW=1, padding=VALID),
        "FULLY_CONNECTED": lambda m: m.op(
            [m.x(30, 2, 20), *m.weights((33, 40))], "FullyConnected", m.steps()
        ),
        "FULLY_CONNECTED.kept": lambda m: m.op(
            [m.x(2, 9, 16), m.weights((9, 16))[0], -1],
            "FullyConnected",
            m.steps(),
            keepNumDims=True,
            asymmetricQuantizeInputs=True,
            fusedActivationFunction=RELU,
        ),
    },
)
recipes(
    ("float32", "dynamic"),
    {
        "UNIDIRECTIONAL_SEQUENCE_LSTM": lstm(),
        "UNIDIRECTIONAL_SEQUENCE_LSTM.full": lstm(
            peepholes=True,
            projected=True,
            timeMajor=True,
            cellClip=0.7,
            projClip=0.5,
            asymmetricQuantizeInputs=True,
        ),
        "UNIDIRECTIONAL_SEQUENCE_LSTM.coupled": lstm(coupled=True, peepholes=True),
        "UNIDIRECTIONAL_SEQUENCE_RNN": rnn,
        "BATCH_MATMUL.weights": lambda m: m.op(
            [m.x(2, 5, 9), m.weights((9, 7), 1)[0]], "BatchMatMul"
        ),
    },
)
recipes(
    WEIGHTED[:1] + WEIGHTED[-2:],
    {"EMBEDDING_LOOKUP": lambda m: m.op([m.indices(9, 5), m.weights((9, 4))[0]])},
)
recipes(
    QUANTIZED,
    {
        "QUANTIZE": from_floats,
        "QUANTIZE.int8": requantize("i1", 0.021, -9),
        "QUANTIZE.uint8": requantize("u1", 0.05, 100),
        "QUANTIZE.int16": requantize("i2", 1e-4, 0),
        "DEQUANTIZE": lambda m: m.op([m.x(300)], dtypes=["f4"]),
    },
)
recipes(
    ("float32",),
    {
        "CEIL FLOOR ROUND": unary(),
        "ATAN2": binary(other=(3, 21, 7)),
        "POW": lambda m: m.op([m.x(4, 9, sign="positive"), m.x(9)]),
        "LOCAL_RESPONSE_NORMALIZATION": lambda m: m.op(
            [m.x(1, 3, 4, 9)], "LocalResponseNormalization", radius=2, bias=1, alpha=0.1, beta=0.75
        ),
        "CONV_3D": lambda m: m.op(
            [m.x(1, 4, 5, 6, 3), *m.weights((2, 3, 3, 3, 4), 4)],
            "Conv3D",
            strideD=1,
            strideH=2,
            strideW=1,
        ),
        "CONV_3D_TRANSPOSE": lambda m: m.op(
            [m.ints(1, 4, 6, 4, 2), m.weights((2, 3, 3, 2, 3))[0], m.x(1, 2, 3, 4, 3)],
            "Conv3D",
            strideD=2,
            strideH=2,
            strideW=1,
        ),
        "FAKE_QUANT": unary(kind="FakeQuant", min=-3.1, max=2, numBits=8),
        "RFFT2D": lambda m: m.op([m.x(2, 5, 7), m.ints(4, 8)], dtypes=["c8"]),
        "BUCKETIZE": lambda m: m.op(
            [m.x(4, 9)], "Bucketize", dtypes=["i4"], boundaries=[-1, 0, 0.5, 2]
        ),
    },
)
recipes(
    ("float32", "int32", "int64"),
    {
        "NEG SIGN SQUARE ZEROS_LIKE": unary(),
        "FLOOR_DIV FLOOR_MOD": binary(sign="nonzero"),
        "ADD_N": lambda m: m.op([m.x(3, 5) for _ in range(3)]),
        "CUMSUM": lambda m: m.op([m.x(3, 11), m.ints(1)], "Cumsum", exclusive=True, reverse=True),
        "REDUCE_PROD": lambda m: m.op([m.x(5, 2, 3), m.ints(1)], "Reducer"),
        "UNSORTED_SEGMENT_SUM UNSORTED_SEGMENT_MAX UNSORTED_SEGMENT_MIN": lambda m: m.op(
            [m.x(6, 3), m.given(np.int32([0, 3, -1, 0, 1, 3])), m.ints(4)]
        ),
    },
)
recipes(
    NUMBERS,
    {
        "ADD": binary("Add"),
        "ADD.relu": binary("Add", other=(3, 21, 7), fusedActivationFunction=RELU6),
        "SUB": binary("Sub"),
        "MATRIX_DIAG": lambda m: m.op([m.x(2, 3)]),
        "MATRIX_SET_DIAG": lambda m: m.op([m.x(2, 4, 3), m.x(2, 3)]),
        "MUL": binary("Mul", reach=12),
        "DIV": binary("Div", "nonzero"),
        "SQUARED_DIFFERENCE": binary(reach=40),
        "MAXIMUM MINIMUM": lambda m: m.op([m.x(3, 1, 7), m.x(5, 7)]),
        "EQUAL NOT_EQUAL LESS LESS_EQUAL GREATER GREATER_EQUAL": lambda m: m.op(
            [m.x(90, 1), m.x(90, own=True)], dtypes=[bool]
        ),
        "MEAN SUM": reduction([1, 2], own=True, keepDims=True),
        "MEAN.last SUM.last REDUCE_MAX REDUCE_MIN": reduction([-1]),
        "ARG_MAX": lambda m: m.op([m.x(5, 9, 3), m.ints(1)], "ArgMax", dtypes=["i8"], outputType=4),
        "ARG_MIN": lambda m: m.op([m.x(5, 9), m.ints(-1)], "ArgMin", dtypes=["i4"], outputType=2),
        "TOPK_V2": lambda m: m.op([m.x(3, 70), m.ints(9)], dtypes=[m.dtype, "i4"]),
    },
)
recipes(
    ("bool",),
    {
        "LOGICAL_AND LOGICAL_OR": binary(),
        "LOGICAL_NOT": unary(),
        "REDUCE_ANY REDUCE_ALL": reduction([0]),
    },
)
recipes(
    ("int32",),
    {
        "BITWISE_XOR": binary(),
        "RIGHT_SHIFT": lambda m: m.op([m.x(30), m.indices(40, 30)]),
        "POW.whole": lambda m: m.op([m.indices(9, 30), m.indices(9, 30)]),
        "RANGE": lambda m: m.op([m.ints(9), m.ints(-4), m.ints(-3)]),
    },
)
recipes(
    TYPES,
    {
        "CAST": lambda m: m.op([m.x(40)], dtypes=["i4"]),
        "CAST.float": lambda m: m.op([m.x(40)], dtypes=["f4"]),
        "CAST.bool": lambda m: m.op([m.x(40)], dtypes=[bool]),
        "SHAPE": lambda m: m.op([m.x(4, 3)], "Shape", dtypes=["i4"], outType=2),
        "RESHAPE": lambda m: m.op([m.x(4, 3, 2), m.ints(-1, 8)]),
        "SQUEEZE": lambda m: m.op([m.x(1, 3, 1)], "Squeeze", squeezeDims=[-1]),
        "EXPAND_DIMS": lambda m: m.op([m.x(4, 3), m.ints(-2)]),
        "TRANSPOSE": lambda m: m.op([m.x(4, 3, 5), m.ints(2, 0, 1)]),
        "BROADCAST_TO": lambda m: m.op([m.x(3, 1), m.ints(2, 3, 4)]),
        "TILE": lambda m: m.op([m.x(3, 2), m.ints(2, 3)]),
        "FILL": lambda m: m.op([m.ints(2, 3), m.x()]),
        "REVERSE_V2": lambda m: m.op([m.x(3, 4, 2), m.ints([1])]),
        "REVERSE_SEQUENCE": lambda m: m.op(
            [m.x(3, 5, 2), m.indices(6, 3)], "ReverseSequence", seqDim=1
        ),
        "CONCATENATION": lambda m: m.op(
            [m.x(3, 20), m.x(3, 40, own=m.kind == "uint8")], "Concatenation", axis=-1
        ),
        "PACK": lambda m: m.op([m.x(3, 2), m.x(3, 2)], "Pack", valuesCount=2, axis=1),
        "UNPACK": lambda m: m.op([m.x(4, 3)], "Unpack", count=3, num=3, axis=1),
        "SPLIT": lambda m: m.op([m.ints(1), m.x(2, 6)], "Split", count=3, numSplits=3),
        "SPLIT_V": lambda m: m.op(
            [m.x(2, 7), m.ints(2, -1, 1), m.ints(-1)], "SplitV", count=3, numSplits=3
        ),
        "SLICE": lambda m: m.op([m.x(4, 7), m.ints(1, 2), m.ints(2, -1)]),
        "STRIDED_SLICE": strided([1, -1, 0], [9, 0, -1], [1, -2, 3]),
        "STRIDED_SLICE.masks": strided(
            [2, 3, 1], [3, 5, 4], [1, 2, -1], beginMask=2, endMask=4, shrinkAxisMask=1
        ),
        "STRIDED_SLICE.ellipsis": strided(
            [0, 0, 1], [0, 0, 4], [1, 1, 1], ellipsisMask=1, newAxisMask=2
        ),
        "PAD": lambda m: m.op([m.x(1, 3, 4, 2), m.ints([[0, 0], [1, 2], [0, 3], [1, 0]])]),
        "PADV2": lambda m: m.op([m.x(3, 4), m.ints([[1, 2], [0, 3]]), m.x(1)]),
        "MIRROR_PAD": lambda m: m.op([m.x(3, 4), m.ints([[1, 2], [0, 3]])], "MirrorPad"),
        "MIRROR_PAD.symmetric": lambda m: m.op(
            [m.x(3, 4), m.ints([[3, 2], [1, 0]])], "MirrorPad", mode=1
        ),
        "DEPTH_TO_SPACE": lambda m: m.op([m.x(2, 3, 2, 8)], "DepthToSpace", blockSize=2),
        "SPACE_TO_DEPTH": lambda m: m.op([m.x(2, 6, 3, 2)], "SpaceToDepth", blockSize=3),
        "SPACE_TO_BATCH_ND": lambda m: m.op(
            [m.x(2, 5, 4, 3), m.ints(2, 3), m.ints([[1, 0], [1, 1]])]
        ),
        "BATCH_TO_SPACE_ND": lambda m: m.op(
            [m.x(12, 3, 2, 2), m.ints(2, 3), m.ints([[1, 0], [1, 1]])]
        ),
        "GATHER": lambda m: m.op([m.x(3, 7, 2), m.indices(7, 2, 4)], "Gather", axis=1),
        "GATHER.batched": lambda m: m.op(
            [m.x(3, 2, 7), m.indices(7, 3, 4)], "Gather", axis=2, batchDims=1
        ),
        "GATHER_ND": lambda m: m.op([m.x(4, 5, 2), m.indices(4, 3, 2)]),
        "SCATTER_ND": lambda m: m.op([m.given(np.int32([[3], [0]])), m.x(2, 3), m.ints(5, 3)]),
        "SPARSE_TO_DENSE": lambda m: m.op(
            [m.given(np.int32([[0, 2], [1, 0]])), m.ints(2, 3), m.x(2), m.x()], "SparseToDense"
        ),
        "DYNAMIC_UPDATE_SLICE": lambda m: m.op([m.x(4, 6), m.x(2, 3), m.given(np.int32([1, 5]))]),
        "ONE_HOT": lambda m: m.op([m.indices(6, 3, 2), m.ints(5), m.x(), m.x()], "OneHot", axis=1),
        "SELECT": lambda m: m.op([m.given(np.array([True, False, True])), m.x(3, 4), m.x(3, 4)]),
        "SELECT_V2": lambda m: m.op([m.given(np.array([True, False, True])), m.x(4, 1), m.x(4, 3)]),
    },
)
