"""The Secrets of a build: where their values spread to, and keeping them out of what kustomize says."""

import os
import re
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property

from jpdebug.case.case import NAMES_DATA
from jpdebug.case.git import checkout_of, git
from jpdebug.case.secret_values import may_spell_secret
from jpdebug.kustomize.objects import BuiltObject
from jpdebug.kustomize.origins import WrittenObject
from jpdebug.kustomize.plan import Plan
from jpdebug.kustomize.steps import BuildStep
from jpdebug.model.objects import group_of, is_secret
from jpdebug.model.values import Json, at, children, is_number, number_text, replaced, walk
from jpdebug.text.patch import Patch
from jpdebug.text.source import SECRET_SIGNS, Source


class Spreading:
    """Where the values of Secrets get to: a step copies one, or a patch that writes one reaches another object."""

    def __init__(self, plan: Plan, objects: Sequence[BuiltObject], edited: Mapping[BuildStep, Patch]) -> None:
        self._plan, self._edited = plan, edited
        self._secrets = [built for built in objects if is_secret(built.header)]
        self._steps = {step for built in self._secrets for step in built.observations}

    def shares_a_patch(self, built: BuiltObject) -> bool:
        """Tell whether an object meets a patch that also writes or tests a Secret's data."""
        return any(step.patch and step.patch.source.data in self._texts_with_data for step in built.observations)

    @cached_property
    def _texts_with_data(self) -> set[bytes]:
        """Collect the patches that reach a Secret's data, by their texts, since one file may have two targets."""
        return {
            step.patch.source.data
            for step in self._steps
            if step.patch and re.search(NAMES_DATA, self._edited.get(step, step.patch).source.text)
        }

    @cached_property
    def copies(self) -> bool:
        """Tell whether any step can copy from one object to another."""
        has_vars = any("vars" in layer.content for layer in self._plan.layers)
        return has_vars or any(step.kind == "replacements" for step in self._plan.steps)

    def secret_variables(self, built: BuiltObject) -> set[str]:
        """Return the variables that a Flux Kustomization sets, and that a Secret of the repository uses."""
        if group_of(built.header) != "kustomize.toolkit.fluxcd.io":
            return set()
        states = [built.origin.value if built.origin else None, built.final() if built.final else None]
        names = {name for state in states for name, _ in children(at(state, "spec", "postBuild", "substitute"))}
        if not names or self._variables_in_secrets is None:
            return names
        return names & self._variables_in_secrets

    @cached_property
    def _variables_in_secrets(self) -> set[str] | None:
        """Search the checkout for variables in the data of Secrets. Outside git, return None: any may be one."""
        top = checkout_of(self._plan.layers[0].folder)
        if top is None:
            return None
        signs = "-e", r"\$\{", "-e", "kind.{1,4}Secret|stringData"
        files = git(top, "grep", "-lzEI", "--untracked", "--all-match", *signs) or ""
        texts = [Source.read(os.path.join(top, name)).utf8.decode(errors="replace") for name in files.split("\0")[:-1]]
        names = set()
        for document in re.split(r"(?m)^---", "\n---".join(texts)):
            if re.search(SECRET_SIGNS, document) and (data := re.search(NAMES_DATA, document)):
                names.update(re.findall(r"\$\{(\w+)", document[data.start() :]))
        return names

    def header_of(self, built: BuiltObject) -> Json:
        return self.safely_named(built.header, built.origin)

    def safely_named(self, value: Json, origin: WrittenObject | None) -> Json:
        """Return an object with the name that it began with, if a Secret was copied into its name."""
        name = str(at(value, "metadata", "name"))
        found = [piece for piece in self.pieces if len(piece) > 3 and piece in name] if self.copies else []
        if found and origin:
            first = str(at(origin.value, "metadata", "name"))
            if any(piece not in first for piece in found):
                return replaced(value, ("metadata", "name"), first)
        return value

    @cached_property
    def pieces(self) -> set[str]:
        """Collect every value that a Secret ever holds, split at every delimiter. Any copy holds one of these whole."""
        pieces = {text for value in self._data() for text in _texts_in(value)}
        if not pieces:
            return pieces
        for delimiter in self._delimiters():
            pieces |= {part for piece in pieces for part in piece.split(delimiter)}
        return {piece.strip() for piece in pieces} - {""}

    def _data(self) -> Iterator[Json]:
        """Yield the data of Secrets, both as seen and as written, since a value may be gone before any probe."""
        states = [built.origin.value for built in self._secrets if built.origin]
        states += [step.target for step in self._plan.steps if step.kind == "generator" and is_secret(step.target)]
        for built in self._secrets:
            states += [each.before() for seen in built.observations.values() for each in seen]
            if built.final:
                states.append(built.final())
        for step in self._steps:
            if (patch := self._edited.get(step, step.patch)) is None:
                continue
            if step.kind != "json":
                states += patch.parsed.values
                continue
            for op in patch.ops:
                if re.search(NAMES_DATA, op.text("path") or ""):
                    yield op.member("value")
                else:
                    states.append(op.member("value"))
        for state in states:
            yield at(state, "data")
            yield at(state, "stringData")

    def _delimiters(self) -> set[str]:
        settings = [step.all_settings for step in self._plan.steps if step.kind == "replacements"]
        found = (value for path, value in walk(settings) if path[-1:] == ("delimiter",))
        return {value for value in found if isinstance(value, str) and value}


def _texts_in(value: Json) -> Iterator[str]:
    for _, child in walk(value):
        if isinstance(child, str):
            yield child
        elif is_number(child):
            yield number_text(child)


_DUMPS = r"""(?sx)
      (?<=config:\ )`.*`(?=:)  # a plugin's configuration
    | `[^`\n]*\n.*             # several lines in backquotes
    | \{.*\}                   # an object, as Go or JSON prints it
    | (?<=contents:).* | \[patch:.* | (?<=literal\ source).*"""
"""The parts of kustomize's messages that quote its input."""
_KEY_OR_COMMENT = r"(?m)^[\s-]*(?:(?:apiVersion|kind|name|namespace|op):.*|[\w.-]+:(?=\s)|#.*)"
"""The parts of a YAML text that hold no value of a Secret: keys, comments, and the lines that name the object."""
_PREAMBLE = r"(?s)\A(?:Error|error): |.*(?:recursed accumulation of|make target for) path '[^']*': "
"""What kustomize says before the reason: the way from the top kustomization down to the one that fails."""
_WORD = r"\w+"


def withheld(message: str, plan: Plan) -> str:
    """Return kustomize's message without its dumps of the input, and without any word that a Secret may hold."""
    if "invalid literal source" in message:
        return "each of a generator's literals must be KEY=VALUE"
    private = {word for text in _private_texts(plan) for word in re.findall(_WORD, text)}
    reason = re.sub(_DUMPS, "…", re.sub(_PREAMBLE, "", re.sub(_PREAMBLE, "", message)))
    return " ".join(re.sub(_WORD, lambda word: "…" if word[0] in private else word[0], reason).split())


def _private_texts(plan: Plan) -> Iterator[str]:
    kustomizations = [layer.parsed.source for layer in plan.layers]
    patches = [step.patch.source for step in plan.steps if step.patch]
    for source in (*plan.files.values(), *patches):
        if source in kustomizations:
            continue
        for text in re.split(r"(?m)^---", source.data.decode(errors="replace")):
            if may_spell_secret(text, is_for_secret=source.may_meet_secret):
                yield re.sub(_KEY_OR_COMMENT, "", text)
    for step in plan.steps:
        if step.kind == "generator" and is_secret(step.target):  # by now its values are in base64
            yield from (str(value) for _, value in children(at(step.target, "data")))
    for layer in plan.layers:
        for path, value in walk(at(layer.content, "secretGenerator")):
            if isinstance(value, str) and path[-1:] != ("name",):
                file = layer.files.get(value.rpartition("=")[2])
                yield file.data.decode(errors="replace") if file else value
