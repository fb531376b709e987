"""The slips that people make in YAML: those that we mend, and what we say of the others."""

import re

import yaml

# By the words of PyYAML's complaint.
_FIXES = {
    "'\\t'": "use spaces, not tabs",
    "'`'": "remove the lines of backticks",
    "mapping values are not allowed": "line the keys up, and quote a value that has ': ' in it",
    "could not find expected ':'": "write 'key: value', with a space, and indent a board's rows",
    "expected <block end>": "line the keys up, and indent a board's rows alike",
    "expected ','": "close every bracket, and put commas between the entries",
    "another document": "remove the '---'",
    "escape": "put a path in single quotes",
    "end of stream": "close every quote and bracket",
}
# These are noticed only on a later line than the one to mend.
_LEFT_OPEN = ("could not find expected ':'", "expected ',' or ']'", "end of stream", "<stream end>")

_ODD_SPACE = re.compile(r"^([^\"'#:\n]*+:)[\t\xa0]\s*|(?<=\S)\t++(?=#)")
_WORD_AFTER_A_HASH = re.compile(r"\s*+(#\S*+)(?:\n|\0|$)")


def mended(text: str) -> str:
    """With plain line ends, and without the tabs and odd spaces that YAML refuses needlessly."""
    lines = text.replace("\r\n", "\n").replace("\r", "\n").split("\n")
    text = "\n".join(_ODD_SPACE.sub(r"\1 ", line.rstrip()) for line in lines)
    return text.replace("\t", " ") if text.lstrip().startswith("{") else text


def explained(error: yaml.MarkedYAMLError, source: str) -> str:
    problem = str(error.problem)
    is_open = any(words in problem for words in _LEFT_OPEN)
    mark = (is_open and error.context_mark) or error.problem_mark
    fixes = [fix for words, fix in _FIXES.items() if words in problem]
    at = f", line {mark.line + 1}" if mark else ""
    return f"{source}{at}: not valid YAML: {'; '.join([problem, *fixes[:1]])}"


def row_taken_for_a_comment(key: yaml.Node, value: yaml.Node) -> int | None:
    """The line, if a '#' row as wide as a block's others lies just outside it."""
    if not isinstance(value, yaml.ScalarNode) or value.end_mark.line <= key.start_mark.line:
        return None
    text, widths = str(key.end_mark.buffer), set(map(len, value.value.split()))
    for after in (key.end_mark.index + len(":"), value.end_mark.index):
        if (found := _WORD_AFTER_A_HASH.match(text, after)) and len(found[1]) in widths:
            return text.count("\n", 0, found.start(1)) + 1
    return None
