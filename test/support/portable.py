"""Runs the LLVM IR of an x86 target on any host, by spelling its intrinsics in plain vector ops.

The spellings follow the pseudocode of Intel's manual.
"""

import re
from contextlib import contextmanager
from unittest import mock

from tensormorph.building import linker
from tensormorph.support import targets, toolchain

# The type of the factors, how the left ones are widened, and whether it adds to an operand.
DOT_PRODUCTS = {
    r"(sse2|avx2)\.pmadd\.wd|avx512\.pmaddw\.d\.512": (16, "sext", False),
    r"avx512\.vpdpbusd\.\d+": (8, "zext", True),
}


def dot_product(name, lanes, bits, widen_left, accumulates):
    """Each 32-bit lane gets the sum of the products of the factors that lie in it."""
    group = 32 // bits
    sums, wide = f"<{lanes} x i32>", f"<{lanes * group} x i32>"
    factors = f"<{lanes * group} x i{bits}>"
    parameters = f"{sums} %sum0, " * accumulates + f"{factors} %a, {factors} %b"
    lines = [
        f"define internal {sums} @portable.{name}({parameters}) noinline {{",
        f"%left = {widen_left} {factors} %a to {wide}",
        f"%right = sext {factors} %b to {wide}",
        f"%products = mul {wide} %left, %right",
    ]
    for i in range(group):
        places = every(group, i, lanes)
        before = f"%sum{i}" if i or accumulates else "zeroinitializer"
        lines.append(f"%part{i} = shufflevector {wide} %products, {wide} poison, {places}")
        lines.append(f"%sum{i + 1} = add {sums} {before}, %part{i}")
    return "\n".join([*lines, f"ret {sums} %sum{group}", "}"])


def every(step, start, lanes):
    return f"<{lanes} x i32> <{', '.join(f'i32 {start + step * i}' for i in range(lanes))}>"


def saturating_pairs(name, lanes):
    """pmaddubsw: each 16-bit lane gets the saturated sum of its two products."""
    sums, factors, wide = f"<{lanes} x i16>", f"<{2 * lanes} x i8>", f"<{2 * lanes} x i16>"
    return f"""define internal {sums} @portable.{name}({factors} %a, {factors} %b) noinline {{
        %left = zext {factors} %a to {wide}
        %right = sext {factors} %b to {wide}
        %products = mul {wide} %left, %right
        %even = shufflevector {wide} %products, {wide} poison, {every(2, 0, lanes)}
        %odd = shufflevector {wide} %products, {wide} poison, {every(2, 1, lanes)}
        %sum = call {sums} @llvm.sadd.sat.v{lanes}i16({sums} %even, {sums} %odd)
        ret {sums} %sum
    }}"""


def bfloat_pairs(name, lanes):
    """vdpbf16ps: the odd product is added first. The instruction also flushes subnormals."""
    sums, factors, words = f"<{lanes} x float>", f"<{2 * lanes} x bfloat>", f"<{lanes} x i32>"
    lines = [f"define internal {sums} @portable.{name}({sums} %sum, {factors} %a, {factors} %b) {{"]
    for x in "ab":
        lines.append(f"""%{x}.words = bitcast {factors} %{x} to {words}
            %{x}.high = and {words} %{x}.words, splat (i32 -65536)
            %{x}.low = shl {words} %{x}.words, splat (i32 16)
            %{x}.odd = bitcast {words} %{x}.high to {sums}
            %{x}.even = bitcast {words} %{x}.low to {sums}""")
    lines.append(f"""%odd = fmul {sums} %a.odd, %b.odd
        %even = fmul {sums} %a.even, %b.even
        %part = fadd {sums} %sum, %odd
        %whole = fadd {sums} %part, %even
        ret {sums} %whole
    }}""")
    return "\n".join(lines)


def bfloat_rounding(name, lanes):
    """vcvtneps2bf16: to nearest even, with subnormals as zeros."""
    floats, words, halves = (f"<{lanes} x {kind}>" for kind in ("float", "i32", "bfloat"))
    return f"""define internal {halves} @portable.{name}({floats} %x) {{
        %bits = bitcast {floats} %x to {words}
        %high = lshr {words} %bits, splat (i32 16)
        %odd = and {words} %high, splat (i32 1)
        %bias = add {words} %odd, splat (i32 32767)
        %sum = add {words} %bits, %bias
        %rounded = lshr {words} %sum, splat (i32 16)
        %quiet = or {words} %high, splat (i32 64)
        %nan = fcmp uno {floats} %x, %x
        %normal = select <{lanes} x i1> %nan, {words} %quiet, {words} %rounded
        %exponent = and {words} %high, splat (i32 32640)
        %tiny = icmp eq {words} %exponent, zeroinitializer
        %sign = and {words} %high, splat (i32 32768)
        %chosen = select <{lanes} x i1> %tiny, {words} %sign, {words} %normal
        %short = trunc {words} %chosen to <{lanes} x i16>
        %result = bitcast <{lanes} x i16> %short to {halves}
        ret {halves} %result
    }}"""


def definition(declaration):
    result, name = declaration.groups()
    lanes = int(re.search(r"<(\d+) x", result)[1])
    if re.fullmatch(r"avx2\.pmadd\.ub\.sw|avx512\.pmaddubs\.w\.512", name):
        return saturating_pairs(name, lanes)
    if name.startswith("avx512bf16.dpbf16ps"):
        return bfloat_pairs(name, lanes)
    if name.startswith("avx512bf16.cvtneps2bf16"):
        return bfloat_rounding(name, lanes)
    for pattern, kind in DOT_PRODUCTS.items():
        if re.fullmatch(pattern, name):
            return dot_product(name, lanes, *kind)
    raise AssertionError(f"llvm.x86.{name} needs a spelling in {__file__}")


def respelled(llvm_ir):
    llvm_ir = re.sub(r"(?m)^declare (.*) @llvm\.x86\.([\w.]+)\(.*", definition, llvm_ir)
    llvm_ir = re.sub(r'"target-features"="[^"]*"', '"respelled"', llvm_ir)
    return llvm_ir.replace("@llvm.x86.", "@portable.")


def compile_portably(source, passes, library):
    """Takes `source` to the LLVM dialect with `passes`, and compiles that for the host."""
    lowered = toolchain.run_pipeline(source, passes).stdout
    llvm_ir = toolchain.run([toolchain.tool("mlir-translate"), "--mlir-to-llvmir"], lowered).stdout
    flags = ["-O0", "-march=native", "-fPIC", "-shared", "-Wno-override-module", "-fopenmp"]
    command = [toolchain.tool("clang"), *flags, "-x", "ir", "-", "-lm", "-o", library]
    toolchain.run(command, respelled(llvm_ir))


@contextmanager
def linking_portably(target):
    """Within it, a library for `target` is linked for the host, with all else that it holds."""
    translate = linker._translate

    def translate_portably(lowered, llvm_ir):
        translate(lowered, llvm_ir)
        llvm_ir.write_text(respelled(llvm_ir.read_text()))

    for_host = {target: targets.find("host")}
    with (
        mock.patch.object(linker, "_translate", translate_portably),
        mock.patch.dict(targets.TARGETS, for_host),
    ):
        yield
