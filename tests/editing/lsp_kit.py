"""An editor in small: pygls's client, talking to a real `fuzzydsl lsp`. Positions count UTF-16 units."""

import asyncio
import re
import sys

from lsprotocol import types as lsp
from pygls.lsp.client import LanguageClient

CURSOR = "‸"
LINE_END = re.compile(r"\r\n|\r|\n")


class Editor:
    uri = "file:///project/a%20spec.fuzzy"

    def __init__(self, encoding="utf-16"):
        self.codec, self.unit = {"utf-16": ("utf-16-le", 2), "utf-8": ("utf-8", 1)}[encoding]
        self.loop, self.version, self.published = asyncio.new_event_loop(), 0, asyncio.Queue()
        self.client = LanguageClient("editor", "1")
        self.client.feature(lsp.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS)(lambda params: self.published.put_nowait(params))
        self.wait(self.client.start_io(sys.executable, "-m", "fuzzydsl", "lsp"))
        abilities = lsp.ClientCapabilities(general=lsp.GeneralClientCapabilities(position_encodings=[encoding]))
        self.wait(self.client.initialize_async(lsp.InitializeParams(abilities)))
        self.client.initialized(lsp.InitializedParams())

    def wait(self, job):
        return self.loop.run_until_complete(asyncio.wait_for(job, 60))

    def quit(self):
        self.wait(self.client.shutdown_async(None))
        self.client.exit(None)
        self.wait(self.client.stop())
        self.loop.close()

    def type(self, marked):
        """Replace the text, in which a mark may place the cursor. Returns its diagnostics."""
        lines = LINE_END.split(marked.partition(CURSOR)[0])
        self.cursor = lsp.Position(len(lines) - 1, len(lines[-1].encode(self.codec)) // self.unit)
        self.text, self.version = marked.replace(CURSOR, ""), self.version + 1
        if self.version == 1:
            item = lsp.TextDocumentItem(self.uri, "fuzzy", 1, self.text)
            self.client.text_document_did_open(lsp.DidOpenTextDocumentParams(item))
        else:
            name = lsp.VersionedTextDocumentIdentifier(self.version, self.uri)
            change = lsp.TextDocumentContentChangeWholeDocument(self.text)
            self.client.text_document_did_change(lsp.DidChangeTextDocumentParams(name, [change]))
        published = self.wait(self.published.get())
        assert (published.uri, published.version) == (self.uri, self.version)
        return published.diagnostics

    def ask(self, method, params, marked, **more):
        self.type(marked)
        more |= {} if params is lsp.DocumentFormattingParams else {"position": self.cursor}
        request = params(text_document=lsp.TextDocumentIdentifier(self.uri), **more)
        return self.wait(getattr(self.client, f"text_document_{method}_async")(request))

    def offset(self, position):
        start = [0, *(end.end() for end in LINE_END.finditer(self.text))][position.line]
        return start + len(self.text[start:].encode(self.codec)[: position.character * self.unit].decode(self.codec))

    def within(self, stretch):
        return self.text[self.offset(stretch.start) : self.offset(stretch.end)]

    def applied(self, edits):
        text = self.text
        for edit in sorted(edits, key=lambda edit: self.offset(edit.range.start), reverse=True):
            text = text[: self.offset(edit.range.start)] + edit.new_text + text[self.offset(edit.range.end) :]
        return text
