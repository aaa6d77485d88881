import pytest

from jpdebug.model.errors import InputError
from jpdebug.text.parsed import Parsed
from jpdebug.text.source import Source


def error_of(text):
    with pytest.raises(InputError) as caught:
        Parsed(Source.of_text("f", text))
    return caught.value


@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("- op: add\n  path: /a\n    value: 1\n", 3, '"value" is indented 2 spaces further than "path" on line 2'),
        ("- op: add\n  path: '/a'\n   value: 1\n", 3, '"value" is indented 1 space further than "path" on line 2'),
        ("- op: add\n  path: /a\n value: 1\n", 3, 'nothing above it: it is 1 space left of "op" on line 1'),
        ("- op: add\n  path: /a\nvalue: 1\n", 3, '"value" lines up with the dash on line 1'),
        (
            "l:\n  - a: 1\n - a: 2\n",
            3,
            'the dash before "a" lines up with nothing above it: it is 1 space left of the dash',
        ),
        ("a:\n    b:\n      c: 1\n  d: 2\n", 4, '2 spaces right of "a" on line 1 and 2 spaces left of "b" on line 2'),
        ("a: 1\n<<<<<<< HEAD\nb: 1\n=======\nb: 2\n>>>>>>> main\n", 2, "a marker of a merge conflict"),
        ("a: 1\n- b\n", 2, 'the dash lines up with "a" on line 1'),
        ("a:\n\tb: 1\n", 2, '"b" is indented with a tab'),
        ("a:\n  c: 1\n\tb: 1\n", 3, '"b" is indented with a tab'),
        ("- op: add\n  path:/a\n  value: 1\n", 2, 'the colon after "path" needs a space'),
        ("- op:add\n  path: /a\n", 1, 'the colon after "op" needs a space'),
        ("a: 1\nvalue: {{ .x }}\n", 2, 'the value of "value" starts with {{'),
        ("a: 1\nvalue: {{ .x }}-a\n", 2, 'the value of "value" starts with {{'),
        ("host: *.example.org\n", 1, 'the value of "host" starts with *'),
        ("host: *web\n", 1, 'the value of "host" starts with *'),
        ("a: 1\nnote: see: this\n", 2, 'the value of "note" has a colon'),
        ("a: 'it's'\n", 1, 'the value of "a" goes on after its closing quote'),
        ("patch: - op: add\n", 1, 'the value of "patch" starts with a dash'),
        ("p:\n- patch: |-\n      - op: add\n    target: {}\n", 4, '2 spaces right of "patch" on line 2'),
    ],
)
def test_an_error_names_the_key_and_the_fault(text, line, words, newline):
    message = str(error_of(text.replace("\n", newline)))
    assert message.startswith(f"f:{line}:") and words in message


@pytest.mark.parametrize(
    "lines", ["  a: b\n  hunter2:x\n  c: d", "  a: b\n   hunter2: x", "  a: *hunter2", "\thunter2: x"]
)
def test_an_error_shows_nothing_of_a_secret(lines):
    error = error_of(f"kind: Secret\nstringData:\n{lines}\n")
    assert "hunter2" not in f"{error} {error.excerpt} {error.details}"
