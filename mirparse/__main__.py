"""The command."""

import gc

gc.disable()  # importing makes no garbage; models are freed between files, and need not be at the end

from mirparse.cli.main import run  # noqa: E402

if __name__ == "__main__":
    run()
