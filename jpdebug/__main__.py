"""The entry point of the jpdebug command, and of `python -m jpdebug`."""

import gc

# Documents hold no cycles, so collecting only costs time. During the imports below it would cost 2 ms.
gc.disable()

from jpdebug.cli.main import run  # noqa: E402

if __name__ == "__main__":
    run()
