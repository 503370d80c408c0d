import difflib
import io
import sys
from pathlib import Path

import click

from fuzzydsl import files
from fuzzydsl.api.editing import format_spec
from fuzzydsl.errors import FuzzyError
from fuzzydsl.formats import format_of


@click.command("fmt")
@click.argument("specs", nargs=-1, required=True, metavar="SPEC...")
@click.option(
    "--check", is_flag=True, help="Change nothing. Show what would change, and exit with 1 if anything would."
)
def command(specs: tuple[str, ...], check: bool) -> None:
    """Tidy the spacing of specs, in place.

    A folder stands for the .fuzzy files within it. With -, standard input goes to standard output.
    """
    failed = False
    for path in (path for spec in specs for path in _files(spec)):
        try:
            failed |= _format(path, check) and check
        except FuzzyError as error:
            click.echo(f"{error}\n", err=True)
            failed = True
    click.get_current_context().exit(int(failed))


def _format(path: str, check: bool) -> bool:
    """Whether the spec was untidy. It keeps its encoding."""
    name, stream = ("<stdin>", sys.stdin.buffer) if path == "-" else (path, None)
    content, encoding = files.read_encoded(name, stream)
    before = content.decode(encoding, "replace")
    if other := format_of(Path(name), before):
        raise FuzzyError(f"{name}: error: this is a .{other} file, and not a spec\n = `fuzzydsl import` makes it one")
    if before.encode(encoding, "replace") != content:
        raise FuzzyError(f"{name}: error: this file cannot be written back as the same text\n = save it as UTF-8")
    after = format_spec(before, name)
    if check:
        changes = difflib.unified_diff(_lines(before), _lines(after), name, f"{name} (formatted)", n=0)
        click.echo("".join(changes), nl=False)
    elif stream:
        click.echo(after.encode(encoding), nl=False)
    elif after != before:
        with files.replacing(path) as file:
            file.write(after.encode(encoding))
        click.echo(f"{path}: formatted")
    return after != before


def _files(spec: str) -> list[str]:
    """Hidden folders are passed over: a virtual environment holds this package's own examples."""
    if not Path(spec).is_dir():
        return [spec]
    found = sorted(Path(spec).rglob("*.fuzzy"))
    return [str(path) for path in found if not any(part[0] == "." for part in path.relative_to(spec).parts)]


def _lines(text: str) -> list[str]:
    return [line if line[-1] == "\n" else f"{line}\n\\ No newline at end of file\n" for line in io.StringIO(text)]
