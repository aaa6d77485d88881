from jpdebug.analysis.history import Anchor
from jpdebug.engine.draft import identify
from jpdebug.model.pointer import reach, split


def point(session, step, where, verb, text=""):
    document = session.run.timeline.after(step)
    path, _ = reach(document, split(where))
    assert len(path) == len(split(where))
    writer = session.op_writer(Anchor(step, identify(document, path)))
    return session.write(writer, writer.ops(verb, text))
