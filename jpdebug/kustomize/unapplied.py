"""The patches and manifests of some builds that are on no object's timeline, each with the reason."""

from collections.abc import Iterator, Sequence

from jpdebug.case.request import Built, Unapplied
from jpdebug.case.secret_values import may_spell_secret
from jpdebug.kustomize.build import Build
from jpdebug.kustomize.steps import BuildStep
from jpdebug.kustomize.unlisted import unlisted
from jpdebug.model.objects import is_secret_kind
from jpdebug.model.values import at
from jpdebug.text.patch import Patch, Site, is_op


def unapplied(built: Sequence[Built]) -> list[Unapplied]:
    """List what some builds leave unused: first their own patches, and then the files that nothing lists."""
    builds = [build for build in built if isinstance(build, Build)]
    found = [*_idle_patches(builds), *_later_documents(builds)]
    for patch in unlisted([build.plan for build in builds]):
        is_json = any(is_op(op.raw) for op in patch.ops)
        message = "never runs, because no kustomization lists this file"
        found.append(
            Unapplied(patch, "not-listed", message, None, may_spell_secret(patch.source.text, is_for_secret=is_json))
        )
    return found


def _idle_patches(builds: Sequence[Build]) -> Iterator[Unapplied]:
    """Yield each entry once, and only if it runs in none of the builds that share it."""
    idle = {step: build for build in builds for step in build.idle_patches()}
    steps = [step for build in builds for step in build.plan.steps if step.patch]
    done = {(step.where, step.pointer) for step in steps if step not in idle}
    for step, build in idle.items():
        if step.patch is None or (step.where, step.pointer) in done:
            continue
        done.add((step.where, step.pointer))
        uses = [each for each in steps if each.patch and each.patch.source.data == step.patch.source.data]
        is_private = _is_private(step.patch, uses)
        if cause := build.why_unmatched(step):
            yield Unapplied(step.patch, "no-target", f"never runs, because {cause}", step.where, is_private)
        else:
            message = f"never runs, because {build.why_stopped(step)}"
            yield Unapplied(step.patch, "failed", message, step.where, is_private)


def _later_documents(builds: Sequence[Build]) -> Iterator[Unapplied]:
    """Yield the ops that come after a `---` in a JSON patch, once for each text."""
    steps = [step for build in builds for step in build.plan.steps if step.kind == "json" and len(step.documents) > 1]
    message = "never runs, because kustomize reads only the first document of a JSON patch"
    for step in {step.patch.source: step for step in steps if step.patch}.values():
        assert step.patch
        is_private = _is_private(step.patch, steps)
        for document, value in enumerate(step.documents):
            if document and isinstance(value, list):
                yield Unapplied(
                    Patch(step.patch.parsed, Site(document, ())), "ignored", message, step.where, is_private
                )


def _is_private(patch: Patch, uses: Sequence[BuildStep]) -> bool:
    """Tell whether a patch may hold a Secret's value. One that is aimed at a Secret may, whatever its paths."""
    if any(is_secret_kind(at(step.target, "kind")) for step in uses):
        return True
    return may_spell_secret(patch.source.text, is_for_secret=any(map(_may_be_for_secret, uses)))


def _may_be_for_secret(step: BuildStep) -> bool:
    if step.kind == "strategic" and step.target is None:
        return False  # then its own text gives the kind
    return step.may_meet_secret
