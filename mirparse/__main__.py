"""The command."""

import gc

gc.disable()  # importing makes no garbage; models are freed between files, and need not be at the end

try:
    from mirparse.cli.main import run
except KeyboardInterrupt:
    raise SystemExit(130) from None

if __name__ == "__main__":
    run()
