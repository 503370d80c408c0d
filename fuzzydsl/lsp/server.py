"""The protocol: each request goes to the feature that answers it, with positions turned to offsets and back."""

import asyncio
import re
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path

from lsprotocol import types as lsp
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer
from pygls.uris import to_fs_path

import fuzzydsl
from fuzzydsl.api.editing import format_spec
from fuzzydsl.ir.check import PRELUDE
from fuzzydsl.lsp import features, rename
from fuzzydsl.lsp.document import Document
from fuzzydsl.lsp.symbols import Declarations, Symbol, declarations
from fuzzydsl.syntax.diagnostics import Located, Span
from fuzzydsl.syntax.tree import RESERVED, spell_name

SLOW = 0.2  # seconds; a spec that takes longer to check is checked only once typing pauses
_ICONS = {
    "input": "Variable", "output": "Variable", "term": "EnumMember", "category": "EnumMember", "value": "Value",
    "parameter": "Field", "option": "Property", "keyword": "Keyword", "constant": "Constant", "stage": "Method",
}  # fmt: skip
_Place = lsp.TextDocumentPositionParams


class Server(LanguageServer):
    def __init__(self) -> None:
        # Whole texts: pygls would also end a line at a form feed or U+2028, which editors do not.
        super().__init__("fuzzydsl", fuzzydsl.__version__, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)
        self.documents: dict[str, Document] = {}
        self.pauses: dict[str, float] = {}

    def receive(self, uri: str) -> Document:
        path = to_fs_path(uri)
        text, units = self.workspace.get_text_document(uri).source, self.workspace.position_codec.client_num_units
        self.documents[uri] = Document(text, Path(path) if path else None, units)
        return self.documents[uri]

    def publish(self, uri: str, document: Document, version: int) -> None:
        if self.documents.get(uri) is not document or document.path == PRELUDE:
            return
        started = time.process_time()
        found = [_diagnostic(document, diagnostic) for diagnostic in document.diagnostics]
        self.pauses[uri] = SLOW * (time.process_time() - started > SLOW)
        self.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(uri, found, version))

    def locate(self, place: _Place) -> tuple[Declarations, int]:
        uri = place.text_document.uri
        document = self.documents.get(uri) or self.receive(uri)
        return _declarations(document), document.offset(place.position.line, place.position.character)


server = Server()
_declarations = lru_cache(1)(declarations)


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def changed(change: lsp.DidOpenTextDocumentParams | lsp.DidChangeTextDocumentParams) -> None:
    uri, version = change.text_document.uri, change.text_document.version
    asyncio.get_running_loop().call_later(server.pauses.get(uri, 0), server.publish, uri, server.receive(uri), version)


@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def closed(change: lsp.DidCloseTextDocumentParams) -> None:
    server.documents.pop(change.text_document.uri, None)
    server.text_document_publish_diagnostics(lsp.PublishDiagnosticsParams(change.text_document.uri, []))


@server.feature(lsp.TEXT_DOCUMENT_COMPLETION, lsp.CompletionOptions(trigger_characters=["(", "`"]))
def complete(place: _Place) -> list[lsp.CompletionItem]:
    declared, offset = server.locate(place)
    word, symbols = features.completions(declared, offset)
    document, span = declared.document, _range(declared.document, word)
    quoted, is_set = document.text.startswith("`", word.start), re.compile(r"\w* *=").match(document.text, word.end)
    return [
        lsp.CompletionItem(
            symbol.name,
            kind=lsp.CompletionItemKind[_ICONS.get(symbol.kind, "Function")],
            detail=symbol.detail or symbol.kind,
            documentation=_markdown(symbol.help) if symbol.help else None,
            sort_text=f"{rank:05}",
            filter_text=f"`{symbol.name}`" if quoted else symbol.name,
            text_edit=lsp.TextEdit(span, _spelled(symbol) + " = " * (symbol.kind == "option" and not is_set)),
        )
        for rank, symbol in enumerate(symbols)
    ]


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
def hover(place: _Place) -> lsp.Hover | None:
    declared, offset = server.locate(place)
    found = features.symbol_at(declared, offset)
    if not (found and found[1].detail):
        return None
    return lsp.Hover(_markdown(features.description(found[1])), _range(declared.document, found[0]))


@server.feature(lsp.TEXT_DOCUMENT_DEFINITION)
def define(place: _Place) -> lsp.Location | None:
    found = features.symbol_at(*server.locate(place))
    if not (found and (home := found[1].document)):
        return None
    return lsp.Location(
        PRELUDE.as_uri() if home.path == PRELUDE else place.text_document.uri, _range(home, found[1].span)
    )


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
def refer(place: lsp.ReferenceParams) -> list[lsp.Location]:
    declared, offset = server.locate(_Place(place.text_document, place.position))
    found = features.symbol_at(declared, offset)
    tokens = [mention.token for mention in features.mentions(declared, found[1])] if found else []
    wanted = [token for token in tokens if place.context.include_declaration or token.start not in declared.at]
    return [lsp.Location(place.text_document.uri, _range(declared.document, token)) for token in wanted]


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_RENAME)
def prepare_rename(place: _Place) -> lsp.PrepareRenamePlaceholder | None:
    declared, offset = server.locate(place)
    if not (found := features.symbol_at(declared, offset)):
        return None
    with _refusing():
        rename.check_renamable(declared, found[1])
    return lsp.PrepareRenamePlaceholder(_range(declared.document, found[0]), found[1].name)


@server.feature(lsp.TEXT_DOCUMENT_RENAME)
def do_rename(place: lsp.RenameParams) -> lsp.WorkspaceEdit | None:
    declared, offset = server.locate(_Place(place.text_document, place.position))
    if not (found := features.symbol_at(declared, offset)):
        return None
    with _refusing():
        edits = rename.renamed(declared, found[1], place.new_name)
    return lsp.WorkspaceEdit({place.text_document.uri: _edits(declared.document, edits)})


@server.feature(lsp.TEXT_DOCUMENT_FORMATTING)
def format_document(request: lsp.DocumentFormattingParams) -> list[lsp.TextEdit]:
    """A spec that does not parse stays as it is, and its diagnostics say why."""
    document = server.documents.get(uri := request.text_document.uri) or server.receive(uri)
    with suppress(fuzzydsl.SpecError), _refusing():
        if (tidy := format_spec(document.typed)) != document.typed:
            return [lsp.TextEdit(_range(document, Span(0, len(document.text))), tidy)]
    return []


@contextmanager
def _refusing() -> Iterator[None]:
    try:
        yield
    except fuzzydsl.SpecError:
        raise
    except fuzzydsl.FuzzyError as error:
        raise JsonRpcException(str(error), lsp.LSPErrorCodes.RequestFailed) from None


def _diagnostic(document: Document, found: fuzzydsl.Diagnostic) -> lsp.Diagnostic:
    message = "\n".join(filter(None, [found.message, found.fix]))
    severity = lsp.DiagnosticSeverity[found.severity.title()]
    return lsp.Diagnostic(_range(document, found.span), message, severity, source="fuzzydsl")


def _range(document: Document, at: Located) -> lsp.Range:
    return lsp.Range(*(lsp.Position(*document.position(offset)) for offset in (at.start, max(at.start, at.end))))


def _edits(document: Document, edits: dict[Span, str]) -> list[lsp.TextEdit]:
    line_end = "\r\n" if "\r\n" in document.typed else "\n"
    return [lsp.TextEdit(_range(document, span), text.replace("\n", line_end)) for span, text in sorted(edits.items())]


def _markdown(text: str) -> lsp.MarkupContent:
    return lsp.MarkupContent(lsp.MarkupKind.Markdown, text)


def _spelled(symbol: Symbol) -> str:
    """As its declaration spells it, unless it is a word of the language."""
    is_plain = symbol.document is None or (symbol.kind == "hedge" and symbol.name in RESERVED)
    is_number = symbol.document and symbol.document.text[symbol.span.start] in ".0123456789"
    return symbol.name if is_plain or is_number else spell_name(symbol.name)
