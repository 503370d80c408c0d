from pathlib import Path

import click

import fuzzydsl
from fuzzydsl import files
from fuzzydsl.errors import FuzzyError, suggestion


def examples() -> dict[str, Path]:
    return {path.stem: path for path in sorted(files.shipped("specs").glob("*.fuzzy"))}


@click.command("init")
@click.option("--example", metavar="NAME", help="Copy this shipped spec and its data here.")
def command(example: str | None) -> None:
    """Start from a shipped spec. With no options, list them."""
    known = examples()
    if example is None:
        for name, path in known.items():
            click.echo(f"{name:{max(map(len, known))}}  {path.read_text('utf-8').splitlines()[0].removeprefix('# ')}")
        return
    if example not in known:
        raise click.BadParameter(f"there is no example `{example}`; {suggestion(example, known, 'examples')}")
    spec = fuzzydsl.load(known[example]).definition
    sources = [known[example], *([spec.data.path] if spec.data and spec.data.path else [])]
    for source in sources:
        if (copy := Path(source.name)).exists() and not (copy.is_file() and copy.read_bytes() == source.read_bytes()):
            raise FuzzyError(
                f"{copy}: error: this file exists, and differs from the example's\n = move it, or use another folder"
            )
    for source in sources:
        if not Path(source.name).exists():
            with files.replacing(source.name) as file:
                file.write(source.read_bytes())
        click.echo(source.name)
    row = " ".join(f"{variable.name}={sum(variable.range or ()) / 2:g}" for variable in spec.inputs)
    click.echo(
        f"next: fuzzydsl {f'train {example}.fuzzy' if spec.data else f'predict {example}.fuzzy {row}'}", err=True
    )
