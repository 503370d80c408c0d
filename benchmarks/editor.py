"""Time `fuzzydsl lsp` from a keystroke to its diagnostics, as a client sees it: python -m benchmarks.editor"""

import argparse
import asyncio
import os
import statistics
import sys
import time
from itertools import islice, product
from random import Random

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

INPUTS, KEYSTROKES = 5, 100


def spec(rules, equations):
    """Every rule tests all five inputs, and concludes a term or a linear equation."""
    rng, count = Random(0), next(n for n in range(2, 20) if n**INPUTS >= rules)
    terms = "".join(f"  t{n} = triangle({n - 1}, {n}, {n + 1})\n" for n in range(count))
    lines = [f"input x{i} in [0, {count - 1}] {{\n{terms}}}" for i in range(INPUTS)]
    lines += ["output y" if equations else f"output y in [0, {count - 1}] {{\n{terms}}}", "rules {"]
    for cell in islice(product(range(count), repeat=INPUTS), rules):
        line = " + ".join(f"{rng.random():.8f} * x{i}" for i in range(INPUTS))
        conclusion = f"= {line} + {rng.random():.8f}" if equations else f"is t{rng.randrange(count)}"
        lines.append(f"  if {' and '.join(f'x{i} is t{n}' for i, n in enumerate(cell))} then y {conclusion}")
    return "\n".join([*lines, "}\n"])


async def delays(text, keystrokes):
    """In ms: on opening, which also loads the grammar and the prelude, and then for each letter typed."""
    client, published, uri = LanguageClient("benchmark", "1"), asyncio.Queue(), "file:///spec.fuzzy"
    client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: published.put_nowait(params))
    await client.start_io(sys.executable, "-m", "fuzzydsl", "lsp")
    await client.initialize_async(lsp.InitializeParams(lsp.ClientCapabilities()))
    client.initialized(lsp.InitializedParams())
    found = []
    for version in range(keystrokes + 1):
        typed, started = f"# {'a' * version}\n{text}", time.perf_counter()
        if version:
            name = lsp.VersionedTextDocumentIdentifier(version, uri)
            change = lsp.TextDocumentContentChangeWholeDocument(typed)
            client.text_document_did_change(lsp.DidChangeTextDocumentParams(name, [change]))
        else:
            client.text_document_did_open(lsp.DidOpenTextDocumentParams(lsp.TextDocumentItem(uri, "fuzzy", 0, typed)))
        diagnostics = (await published.get()).diagnostics
        found.append(1000 * (time.perf_counter() - started))
        if errors := [each.message for each in diagnostics if each.severity == lsp.DiagnosticSeverity.Error]:
            sys.exit(f"an error would spare the server its warnings: {errors[0]}")
    await client.shutdown_async(None)
    client.exit(None)
    await client.stop()
    return found


def session(text, keystrokes):
    """The delays, and the server's CPU time in ms, which other work on the machine hardly changes."""
    before = sum(os.times()[2:4])
    return asyncio.run(delays(text, keystrokes)), 1000 * (sum(os.times()[2:4]) - before)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rules", type=int, default=200, metavar="N")
    rules = parser.parse_args().rules
    for title, equations in (("terms", False), ("linear equations", True)):
        (_, idle), ((opening, *typing), busy) = (session(spec(rules, equations), count) for count in (0, KEYSTROKES))
        print(f"{rules} rules that conclude {title}: the first opening {opening:.0f} ms")
        print(f"  a keystroke: median {statistics.median(typing):.0f} ms, at worst {max(typing):.0f} ms,", end=" ")
        print(f"server's CPU {(busy - idle) / KEYSTROKES:.0f} ms")


if __name__ == "__main__":
    main()
