"""The command line: a thin shell over the Python API, one module for each command."""

import atexit
import gc
import os
import sys
from importlib import import_module
from pathlib import Path
from typing import Any

import click

import fuzzydsl
from fuzzydsl import parallel
from fuzzydsl.errors import suggestion


class _Commands(click.Group):
    """A command is the module of its name, and is imported only when it is called."""

    def __call__(self, *args: Any, **options: Any) -> Any:
        """As the whole of a process."""
        gc.set_threshold(1_000_000)  # libraries and large specs are that many small objects, none of them garbage
        atexit.register(gc.freeze)  # or the last collection would hold up the exit
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")  # our own threads use the cores, and its idle ones spin
        return super().__call__(*args, **options)

    def list_commands(self, context: click.Context) -> list[str]:
        modules = {path.stem for path in Path(__file__).parent.glob("[!_]*.py")}
        return sorted(modules - {"console"})

    def get_command(self, context: click.Context, name: str) -> click.Command | None:
        return import_module(f"{__name__}.{name}").command if name in self.list_commands(context) else None

    def resolve_command(self, context: click.Context, args: list[str]) -> Any:
        name, commands = args[0], self.list_commands(context)
        if name not in commands and not name.startswith("-") and not context.resilient_parsing:
            hint = f"to check it, run `fuzzydsl check {name}`" if name.endswith(".fuzzy") else ""
            context.fail(f"there is no command `{name}`; {hint or suggestion(name, commands, 'commands')}")
        return super().resolve_command(context, args)

    def invoke(self, context: click.Context) -> Any:
        for stream in (sys.stdout, sys.stderr):
            getattr(stream, "reconfigure", dict)(errors="backslashreplace")
        try:
            return super().invoke(context)
        except fuzzydsl.FuzzyError as error:
            click.echo(error, err=True)
        except KeyboardInterrupt:
            click.echo("\ninterrupted", err=True)
            if parallel.lingering():  # in a native call, which Python could neither wait for nor safely abandon
                os._exit(130)
            context.exit(130)
        except BrokenPipeError:
            raise  # click ends quietly
        except OSError as error:
            click.echo(f"error: {error.strerror or error}", err=True)
            sys.stdout = None  # or Python would fail again, flushing it at exit
        except MemoryError:
            click.echo("error: there is not enough memory for this job", err=True)
        context.exit(1)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(fuzzydsl.__version__, prog_name="fuzzydsl")
def main() -> None:
    """Check, train, run and deploy fuzzy models. To begin: fuzzydsl init --example talc"""
