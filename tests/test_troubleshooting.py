"""The troubleshooting page has every warning and error that a program can get from us."""

import ast
import re

from support.manual import DOCS, ROOT

PACKAGE = ROOT / "ops/thinc_endian_safe"
OF_THE_COMMANDS = {"cli", "audit", "files"}
KINDS = r"warnings\.warn|\w*OrderError|RuntimeError|ImportError|Unsupported|OSError"


def words_of(node):
    texts = (each.value for each in ast.walk(node) if isinstance(each, ast.Constant))
    return "…".join(text for text in texts if isinstance(text, str))


def phrases():
    page = (DOCS / "troubleshooting.md").read_text("utf8")
    places = re.findall(r"^\| (`.*?) \|", page, re.M) + re.findall(r"starts with (`.*?`)", page)
    return [phrase for place in places for phrase in re.findall("`(.*?)`", place)]


def modules():
    paths = (path.relative_to(PACKAGE) for path in PACKAGE.rglob("*.py"))
    wanted = (PACKAGE / path for path in paths if path.parts[0] not in OF_THE_COMMANDS)
    wanted = (*wanted, PACKAGE / "audit/live.py")
    return [ast.parse(path.read_text("utf8")) for path in wanted]


def test_every_message_is_on_the_page():
    calls = (node for tree in modules() for node in ast.walk(tree) if isinstance(node, ast.Call))
    messages = [
        words_of(call.args[0])
        for call in calls
        if re.fullmatch(KINDS, ast.unparse(call.func)) and call.args
    ]
    assert len(messages) > 30
    known = phrases()
    assert [each for each in messages if each and not any(map(each.__contains__, known))] == []


def test_every_phrase_is_in_a_message():
    everything = "".join(map(words_of, modules()))
    assert [phrase for phrase in phrases() if phrase not in everything] == []
