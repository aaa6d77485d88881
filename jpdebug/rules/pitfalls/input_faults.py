"""The rules whose findings are made by the readers of the input, before any op runs."""

from jpdebug.rules.rule import Example, Rule

BUILD_FAILS = Rule(
    "build-fails",
    "error",
    "kustomize refuses the kustomization.",
    """The verdict is that of your own kustomize. jpdebug finds the entry at which the build fails, and names the cause
    where it knows one: a bare file name under patches:, a forgotten |, a merge patch with no header or with a stale
    kind, a target: that is indented too far, a folder of patches listed as a resource. Otherwise it passes on
    kustomize's words, less whatever may be a Secret's. A JSON patch that fails is told under the rule for its op.""",
    None,
)


DUPLICATE_KEY = Rule(
    "duplicate-key",
    "warning",
    "An object in the document or the patch has one key twice.",
    "The earlier value is lost. In a YAML patch the usual cause is a missing dash, which runs two ops into one.",
    Example(
        '{"a": 1, "b": 2}',
        "- op: remove\n  path: /a\n  op: remove\n  path: /b",
        quiet="- op: remove\n  path: /a\n- op: remove\n  path: /b",
    ),
)


EMPTY_TARGET = Rule(
    "empty-target",
    "warning",
    "A kustomization's patch has a target that selects nothing.",
    """kustomize skips such a patch and exits 0. Under patches:, a target sees objects before this kustomization's own
    namespace, prefix, suffix and labels are applied.""",
    None,
)


NOT_DELIVERED = Rule(
    "not-delivered",
    "warning",
    "kustomize, kubectl or the server would refuse or ignore the patch before running it.",
    """kustomize wants strict JSON if a patch's first byte is [, and reads only a patch's first YAML document. It is an
    error if an API server would reject a webhook's response: the patch must be strict JSON in padded, standard base64,
    and v1 also needs apiVersion, kind, the request's uid, and patchType: JSONPatch exactly when there is a patch. A
    pasted command or request is an error if its body is not of the type that it states.""",
    None,
)


NOT_LISTED = Rule(
    "not-listed",
    "note",
    "A patch or a manifest lies beside a kustomization, and nothing uses it.",
    """kustomize reads only the files that a kustomization lists, and says nothing about the others. With --since, a
    file that the change adds is a warning, unless a comment in the kustomization names it. A file counts as used if
    any kustomization of the repository names it, or if Flux or Argo CD reads its folder.""",
    None,
)
