"""The entry point. It loads the secret rules on another core while Python imports the rest."""

import gc
import sys
import threading


def main() -> None:
    if sys.argv[1:2] in (["report"], ["why"]):
        from agentnote_core.scanner import load_scanner

        threading.Thread(target=load_scanner).start()
        gc.disable()  # These commands end soon.
    from agentnote_service import cli

    cli.main()


if __name__ == "__main__":
    main()
