"""docs/ops.md, from the importers' own tables."""

from collections import defaultdict


def _listed(names):
    return ", ".join(f"`{name}`" for name in sorted(sorted(set(names)), key=str.lower))


def _table(header, groups):
    rows = [f"| {kind} | {_listed(names)} |" for kind, names in groups.items()]
    return "\n".join([f"| {header} | Ops |", "|---|---|", *rows])


def _pytorch():
    from tensormorph.importing.pytorch import reader, table

    def ops(rows):
        return [
            name.split(".")[name.startswith(("prims.", "quantized_", "tensormorph."))]
            for name in rows
        ]

    assert reader  # Importing it fills the tables.
    return _table("Operands", {"Real": ops(table.ROWS), "Complex": ops(table.COMPLEX_ROWS)})


def _onnx():
    import onnx

    from tensormorph.importing.onnx import reader

    groups = defaultdict(list)
    for name in reader.ROWS:
        domain, _, op = name.rpartition(".")
        groups[f"`{domain}`" if domain else "ONNX"].append(op)
    groups["Read from their definitions"] = [
        schema.name
        for schema in onnx.defs.get_all_schemas()
        if (schema.has_function or schema.has_context_dependent_function)
        and schema.name not in (*reader.ROWS, "Bernoulli", "SequenceMap")
    ]
    return _table("Domain", groups)


def _tflite():
    from tensormorph.importing.tflite import reader

    groups, forms = defaultdict(list), defaultdict(list)
    for name, form in reader.ROWS:
        forms[name].append(form.name.lower())
    for name, found in forms.items():
        groups[" and ".join(sorted(found)).capitalize()].append(name)
    return _table("Forms", dict(sorted(groups.items())))


def page():
    return f"""\
# Supported ops

`test/op_suites.py --write-docs` generates this page from the importers' tables. An op may still be
refused for its operands, such as a shape that is not constant. [Importing](importing.md) has the
measured coverage.

## PyTorch

These ATen ops, and every op that PyTorch decomposes into them. Also `cond` and `while_loop`.

{_pytorch()}

## ONNX

{_onnx()}

## TFLite

Plain forms take floats, integers and dynamic-range weights.

{_tflite()}
"""
