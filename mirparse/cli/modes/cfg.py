"""--cfg."""

import subprocess

from mirparse.cli.arguments import Options, UsageError
from mirparse.cli.inputs import shown
from mirparse.cli.job import FileError, Job, Outcome
from mirparse.views.cfg import to_dot


def _picture_format(options: Options) -> str | None:
    suffix = (options.output or "").lower().rpartition(".")[2]
    return suffix if suffix in ("svg", "png", "pdf") else None


def prepare(options: Options) -> None:
    if _picture_format(options) and options.has_several_paths:
        raise UsageError("this output holds one file, so give only one")


def run(job: Job, path: str) -> Outcome:
    return shown(
        job, path, lambda view: [to_dot(view.functions, compact=job.options.compact)], lambda _: False
    )


def encode(job: Job, dot: bytes) -> bytes:
    if not (kind := _picture_format(job.options)):
        return dot
    try:
        done = subprocess.run(["dot", f"-T{kind}"], input=dot, capture_output=True, check=False)
    except FileNotFoundError:
        raise FileError(
            "drawing needs Graphviz: 'apt-get install graphviz' or 'brew install graphviz'"
        ) from None
    if done.returncode:
        raise FileError(f"Graphviz failed: {done.stderr.decode(errors='replace').strip()}")
    return done.stdout
