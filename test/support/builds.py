"""The CMake build whose plugin is under test."""

import re
import shlex
import subprocess
from pathlib import Path

from tensormorph.support import toolchain

ROOT = Path(__file__).resolve().parents[2]


def build_folder():
    return toolchain.plugin_path().parent


def cmake_setting(name):
    return re.search(rf"(?m)^{name}:\w+=(.*)", (build_folder() / "CMakeCache.txt").read_text())[1]


def is_sanitized():
    return cmake_setting("TENSORMORPH_SANITIZE") == "ON"


def patched_plugin(folder, changes):
    """Builds a plugin in `folder`. `changes` maps a path to a text in it and the replacement.

    Only the C files that change, or that include one which does, are compiled again.
    """
    for path, (old, new) in changes.items():
        text = (ROOT / path).read_text()
        assert old in text, f"{path} no longer has {old}"
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text.replace(old, new))
    build, plugin = build_folder(), toolchain.PLUGIN_NAME
    commands = subprocess.check_output(["ninja", "-t", "commands", plugin], cwd=build, text=True)
    linking = next(line for line in commands.splitlines() if f"-o {plugin}" in line)
    for source in (ROOT / "plugin").rglob("*.c"):
        path = source.relative_to(ROOT).as_posix()
        if path not in changes and not any(f'"{each}"' in source.read_text() for each in changes):
            continue
        name = f"/{path.removeprefix('plugin/')}.o"
        compiling = next(line for line in commands.splitlines() if f"{name} -c" in line)
        built, own = re.search(r"-o (\S+)", compiling)[1], shlex.quote(f"{folder / source.name}.o")
        patched = [
            "-O0",
            "-w",
            "-iquote",
            folder,
            "-c",
            folder / path if path in changes else source,
        ]
        command = f"{compiling.rpartition(' -c ')[0]} {shlex.join(map(str, patched))}"
        subprocess.run(command.replace(built, own), shell=True, cwd=build, check=True)
        linking = linking.replace(built, own)
    linking = linking.replace(f"-o {plugin}", f"-o {shlex.quote(str(folder / plugin))}")
    subprocess.run(linking, shell=True, cwd=build, check=True)
    return folder / plugin
