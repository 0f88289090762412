"""A loaded library meets threads, forks and changes to its file. A crash ends only a child."""

import numpy as np
import pytest

import tensormorph
from support.programs import product, python, saved
from tensormorph import building

START = """
import gc, os, shutil, sys, threading, numpy, tensormorph
x = numpy.ones((1, 256, 256), "f4")
def tasks(): return len(os.listdir("/proc/self/task"))
def is_right(f, factor=1): return (f(x) == 256 * factor).all()
"""


@pytest.fixture(scope="module")
def libraries(tmp_path_factory):
    folder = tmp_path_factory.mktemp("libraries")
    chosen = {1: building.Options("portable", threads=2), 2: building.Options()}
    for factor, options in chosen.items():
        building.build(product(factor, 256, 256), folder / f"{factor}.so", options)
    return folder / "1.so", folder / "2.so"


def test_threads_are_chosen_at_run_time(libraries):
    code = """
for path, factor, threads in [(1, 1, None), (1, 1, 1), (1, 1, 4), (2, 2, None), (2, 2, 3)]:
    before, f = tasks(), tensormorph.load(sys.argv[path], threads=threads)
    assert is_right(f, factor)
    print(tasks() - before + 1)
    del f
    gc.collect()
    assert tasks() == before
"""
    assert python(START + code, *libraries).stdout.split() == ["2", "1", "4", "1", "3"]


@pytest.mark.parametrize("threads", [0, -1, 1025, 1.5, "2"])
def test_a_bad_number_of_threads(libraries, threads):
    with pytest.raises(tensormorph.TensorMorphError, match="a whole number from 1 to 1024"):
        tensormorph.load(libraries[1], threads=threads)


def test_calls_and_forks_at_once(libraries):
    code = """
f, wrong, going = tensormorph.load(sys.argv[1], threads=3), [], True
def call():
    while going:
        wrong.extend([1] * (not is_right(f)))
callers = [threading.Thread(target=call) for _ in range(3)]
[each.start() for each in callers]
for _ in range(10):
    assert is_right(f)
    if (child := os.fork()) == 0:
        both = is_right(f) and is_right(tensormorph.load(sys.argv[2], threads=2), 2)
        del f
        gc.collect()
        os._exit(not both)
    wrong.extend([1] * (os.waitpid(child, 0)[1] != 0))
going = False
[each.join() for each in callers]
print(wrong)
"""
    assert python(START + code, *libraries).stdout == "[]\n"


def test_a_library_is_replaced_while_it_is_loaded(libraries, tmp_path):
    code = """
first, second, path = sys.argv[1:]
loaded = []
for source, factor in [(first, 1), (second, 2)] * 2:
    shutil.copyfile(source, path)  # In place, as cp and scp do.
    loaded.append((tensormorph.load(path), factor))
os.replace(shutil.copyfile(first, path + "~"), path)
loaded.append((tensormorph.load(path), 1))
os.truncate(path, 5000)
try:
    tensormorph.load(path)
except tensormorph.TensorMorphError as error:
    print(error)
os.remove(path)
print([bool(is_right(*each)) for each in loaded])
"""
    printed = python(START + code, *libraries, tmp_path / "model.so").stdout
    assert printed.splitlines() == ["cannot load model.so: it is truncated", str([True] * 5)]


def test_compiling_over_a_library_spares_a_program_that_maps_it(tmp_path):
    library = tmp_path / "model.so"
    tensormorph.compile(saved(tmp_path / "model.mlir", product(1)), output=library)
    with library.open("rb") as mapped:
        before = library.read_bytes()
        tensormorph.compile(saved(tmp_path / "model.mlir", product(2)), output=library)
        assert mapped.read() == before
    assert tensormorph.load(library)(np.ones((1, 2, 16), "f4")).min() == 32


def test_loads_share_the_weights_and_free_them(libraries):
    code = """
def copies(): return len({line.split()[4] for line in open("/proc/self/maps") if "memfd:t" in line})
loads = [tensormorph.load(sys.argv[1]) for _ in range(3)]
print(copies(), all(map(is_right, loads)))
del loads
gc.collect()
print(copies())
"""
    assert python(START + code, *libraries).stdout.split() == ["1", "True", "0"]
