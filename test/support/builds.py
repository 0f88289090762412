"""The CMake build whose plugin is under test."""

import re

from tensormorph.support import toolchain


def build_folder():
    return toolchain.plugin_path().parent


def cmake_setting(name):
    return re.search(rf"(?m)^{name}:\w+=(.*)", (build_folder() / "CMakeCache.txt").read_text())[1]


def is_sanitized():
    return cmake_setting("TENSORMORPH_SANITIZE") == "ON"
