"""Opening the app on a pipe that does not end."""

from contextlib import suppress

from jpdebug.cli import output
from jpdebug.inputs.capture.recognising import form_of
from jpdebug.inputs.loading import load
from jpdebug.inputs.piping import is_pipe, with_pipes_read
from jpdebug.inputs.request import Request
from jpdebug.model.errors import MAX_BYTES, InputError, too_large
from jpdebug.text.source import Source

_PATIENCE = 0.3


def once_it_opens(request: Request) -> Request:
    """Waits until the last input has ended, or has given enough of a capture to begin with."""
    name = request.inputs[-1]
    if (
        request.patch
        or not (isinstance(name, str) and is_pipe(name))
        or [*request.inputs, request.expect].count(name) > 1
    ):
        return request
    from jpdebug.text.growing import Pipe

    try:
        pipe, shown = Pipe(name), "<stdin>" if name == "-" else name
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    rest, tried = with_pipes_read(request._replace(inputs=request.inputs[:-1])), -1
    while not pipe.ends_within(_PATIENCE):
        if tried < (size := len(pipe.data)):
            source = Source(shown, bytes(pipe.data))
            source.pipe, live = pipe, rest._replace(inputs=[*rest.inputs, source])
            with suppress(InputError):
                if form_of(source) and load(live).choices[0].open().source.can_grow:
                    return live
            if tried < 0:
                output.remark(f"waiting for {'a message' if rest.inputs else 'a snapshot'}, or the end of {shown}")
            tried = size
    if len(pipe.data) > MAX_BYTES:
        raise too_large(name)
    return rest._replace(inputs=[*rest.inputs, Source(shown, bytes(pipe.data))])
