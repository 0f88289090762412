import pytest
from cli_support import Result, conv_net, write

from tensormorph import cli


@pytest.fixture
def tensormorph(tmp_path, monkeypatch, capfd):
    """Runs the command in a folder that holds model.mlir."""
    monkeypatch.chdir(tmp_path)
    write("model.mlir", conv_net())

    def run(*words):
        try:
            status = cli.main([str(word) for word in words])
        except SystemExit as stop:
            status = stop.code
        return Result(status, *capfd.readouterr())

    return run
