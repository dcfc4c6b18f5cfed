import argparse
import re

import pytest

from livegist.cli.main import COMMANDS, main
from livegist.cli.options import add_settings, read_settings
from livegist.processors.errors import LivegistError
from livegist.processors.settings import Settings


def parse_settings(*argv):
    parser = argparse.ArgumentParser()
    add_settings(parser, Settings)
    return read_settings(parser.parse_args(map(str, argv)), Settings)


def test_a_flag_overrides_a_variable_which_overrides_the_file(tmp_path, monkeypatch):
    config_path = tmp_path / "livegist.toml"
    config_path.write_text(
        'ratio = 0.3\nmax-chg = 1\nmax_seek = 2\nbroker = "x:1"\n[glossary]\n"cube" = "Kube"',
        "utf-8-sig",
    )
    monkeypatch.setenv("LIVEGIST_MAX_CHG", "3")
    monkeypatch.setenv("LIVEGIST_RATIO", "0.4")
    monkeypatch.setenv("LIVEGIST_FOCUS", "price, launch date")
    assert parse_settings("--config", config_path, "--ratio", ".2", "--no-sim") == Settings(
        ratio=0.2,
        max_chg=3,
        max_seek=2,
        sim=False,
        focus=("price", "launch date"),
        glossary={"cube": "Kube"},
    )


@pytest.mark.parametrize(
    ("argv", "message"),
    [
        (["--ratio", "15"], "--ratio.*<= 1"),
        (["--glossary", "cube"], "KEY=VALUE"),
        (["--config", "missing.toml"], "missing.toml"),
    ],
)
def test_an_invalid_value_is_reported_with_its_origin(argv, message):
    with pytest.raises(LivegistError, match=message):
        parse_settings(*argv)


def test_an_unknown_key_is_rejected(tmp_path):
    (tmp_path / "livegist.toml").write_text("ration = 0.3")
    with pytest.raises(LivegistError, match="ration"):
        parse_settings("--config", tmp_path / "livegist.toml")


@pytest.mark.parametrize("command", COMMANDS)
def test_one_file_may_hold_the_settings_of_any_command(command, tmp_path, capsys):
    with pytest.raises(SystemExit, match="0"):
        main([command, "--help"])
    # Each settings struct is a section of the help text, after the command's own options.
    sections = capsys.readouterr().out.partition("\noptions:")[2].partition("\n\n")[2]
    keys = set(re.findall(r"^  --([\w-]+)", sections, re.MULTILINE))
    keys -= {name.replace("_", "-") for name in Settings.__struct_fields__}
    (tmp_path / "livegist.toml").write_text("".join(f"{key} = 1\n" for key in keys))
    assert parse_settings("--config", tmp_path / "livegist.toml") == Settings()
