"""Coverage-guided fuzzing of a parser. It needs atheris, from the `fuzz` extra.

    python tests/fuzz/fuzz.py spec|fis|fll|fcl|table [SAMPLE_FOLDER...] [-max_total_time=600] ...

A file must be read, or refused with a FuzzyError; what is read must be written back as the same model. Each other
outcome is saved once in the folder that is named at the start. A hang ends the run, and is saved there too.
"""

import re
import sys
import tempfile
import traceback
from pathlib import Path
from random import Random

import atheris

ROOT = Path(__file__).parents[2]
sys.path.insert(0, str(ROOT))
atheris.instrument_imports(include=["fuzzydsl"], enable_loader_override=False).__enter__()  # also the lazy ones

import fuzzydsl  # noqa: E402

TOKEN = re.compile(rb"[\d.]+|\w+|\s+|.", re.DOTALL)
EXTREMES = b"0 1 -1 0.5 inf -inf nan 1e308 1e-320 1e999 99999999999999999999".split()
TABLE_MODEL = "input a { t = gaussian(0, 1) }\ninput b in {p, q}\noutput y\nrules { if a is t then y = a }"
TABLES = ["a,b,y\n1.5,p,2\n", 'sep=;\nTitle\nA (m);b\n[m];\n"1.234,5";Q\nTotal;\n', "# a  b\n1e3  NA\n"]


def read_model(path):
    model = fuzzydsl.load(path)
    assert fuzzydsl.parse(str(model)).definition.rules == model.definition.rules


def own_samples(parser):
    if parser == "table":
        return [text.encode() for text in TABLES]
    paths = [path for folder in ("specs", "tests") for path in (ROOT / folder).rglob(f"*.{ending(parser)}")]
    manual = b"".join(page.read_bytes() for page in (ROOT / "docs").glob("*.md"))
    return [path.read_bytes() for path in paths] + re.findall(rb"(?s)```%s\n(.*?)```" % ending(parser).encode(), manual)


def ending(parser):
    return {"spec": "fuzzy", "table": "csv"}.get(parser, parser)


def main(parser, *arguments):
    folder, seen = Path(tempfile.mkdtemp(prefix=f"fuzz-{parser}-")), set()
    print(f"findings go to {folder}", flush=True)
    given = [path for name in arguments if name[0] != "-" for path in Path(name).rglob(f"*.{ending(parser)}")]
    samples = own_samples(parser) + [path.read_bytes() for path in given]
    (corpus := folder / "corpus").mkdir()
    for number, sample in enumerate(samples):
        (corpus / str(number)).write_bytes(sample)
    words = sorted({word for sample in samples for word in TOKEN.findall(sample)}) or [b" "]
    lines = sorted({line for sample in samples for line in sample.splitlines(keepends=True)}) or [b"\n"]
    read = fuzzydsl.parse(TABLE_MODEL).runner.run if parser == "table" else read_model

    def mutate(content, limit, seed):
        """Whole words and lines get further into a parser than bytes do."""
        rng, tokens = Random(seed), TOKEN.findall(content)
        if rng.random() < 0.25 or not tokens:
            return atheris.Mutate(content, limit)
        pieces = rng.choice([words, words, tokens, tokens, EXTREMES, lines, [b""]])
        tokens = content.splitlines(keepends=True) if pieces is lines else tokens
        numbers = [place for place, token in enumerate(tokens) if pieces is EXTREMES and token[:1].isdigit()]
        place = rng.choice(numbers or range(len(tokens)))
        tokens[place : place + (rng.random() < 0.8)] = [rng.choice(pieces)]
        return b"".join(tokens)[:limit]

    def attempt(content):
        (path := folder / f"input.{ending(parser)}").write_bytes(content)
        try:
            read(path)
        except fuzzydsl.FuzzyError as refusal:
            str(refusal)
        except Exception as error:
            frame = traceback.extract_tb(error.__traceback__)[-1]
            if (name := f"{type(error).__name__}-{Path(frame.filename).stem}-{frame.lineno}") not in seen:
                seen.add(name)
                (folder / f"{name}.{ending(parser)}").write_bytes(content)
                print(f"FINDING {name}\n{traceback.format_exc(-4)}", flush=True)

    options = ["-max_total_time=600", "-timeout=20", "-max_len=4096", f"-artifact_prefix={folder}/"]
    options += [option for option in arguments if option[0] == "-"]
    atheris.Setup([sys.argv[0], *options, str(corpus)], attempt, custom_mutator=mutate)
    atheris.Fuzz()


if __name__ == "__main__":
    main(*sys.argv[1:]) if sys.argv[1:2] else sys.exit(__doc__)
