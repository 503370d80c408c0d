"""A tree to a Model. Every fault is reported, and checking goes on with what is left."""

from collections.abc import Collection
from dataclasses import replace
from functools import cache
from pathlib import Path

from fuzzydsl.files import located
from fuzzydsl.ir.check.formulas import declare_formulas
from fuzzydsl.ir.check.requirements import check_requirements
from fuzzydsl.ir.check.rules import RuleChecker
from fuzzydsl.ir.check.size import refuse_oversized
from fuzzydsl.ir.check.variables import check_variables
from fuzzydsl.ir.expressions import lags_in, names_in
from fuzzydsl.ir.model import FORMAT, Data, Model, Origin, Trained, Verbatim
from fuzzydsl.ir.options import read_options
from fuzzydsl.ir.scope import Scope
from fuzzydsl.ir.variables import Input, Output, Variable
from fuzzydsl.syntax.diagnostics import Reporter, Source, Span
from fuzzydsl.syntax.garbage import uncollected
from fuzzydsl.syntax.parser import Parsed, parse
from fuzzydsl.syntax.tree import Comments, Statement

PRELUDE = Path(__file__).parent.parent / "prelude.fuzzy"


@cache
def prelude() -> Scope:
    scope = Scope(Reporter(Source(PRELUDE.name, PRELUDE.read_text("utf-8"))))
    declare_formulas(parse(scope.report)[0], scope)
    scope.report.finish()
    return scope


@uncollected()
def check(report: Reporter, path: Path | None = None, parsed: Parsed | None = None) -> Model:
    """The model in the reporter's source. It is whole only if `report.finish()` then passes."""
    refuse_oversized(report)
    statements, closing = parsed or parse(report)
    opening: tuple[str, ...] = ()
    if statements:  # the comments that open a file describe it, wherever its first statement ends up
        first, opening = statements[0], statements[0].comments.above
        statements = (first._replace(comments=first.comments._replace(above=())), *statements[1:])

    def of_kind(*kinds: str) -> list[Statement]:
        return [statement for statement in statements if statement.head.kind in kinds]

    def only(kind: str) -> Statement | None:
        for extra in of_kind(kind)[1:]:
            report.error(extra.head, f"a spec has one `{kind}` statement", "remove one, or merge the two")
        return next(iter(of_kind(kind)), None)

    def verbatim(statement: Statement) -> Verbatim:
        return Verbatim(report.source.text[statement.start : statement.end], statement)

    scope = prelude().reporting_to(report)
    folder = (path.parent if path else Path()).absolute()
    title, data, train, trained = only("model"), only("data"), only("train"), only("trained")
    record = trained and _trained(trained, scope, folder)
    declare_formulas(of_kind("family", "hedge", "norm"), scope)
    variables, places = check_variables(of_kind("input", "output"), scope)
    blocks = RuleChecker(variables, places, scope).blocks(of_kind("rules"))
    requirements = check_requirements(of_kind("require"), variables, scope)
    for kind in ("input", "output"):
        if not of_kind(kind) and not report.doubtful:
            report.error(Span(0, 1), f"a spec needs at least one `{kind}`", f"declare one: {kind} name in [0, 10]")
    stated = data and _data(data, scope, folder)
    _warn_of_leaks(variables.values(), stated, places, report)
    outputs = [variable for variable in variables.values() if isinstance(variable, Output)]
    comments = title.comments if title else Comments()
    return Model(
        name=title.head.children[0].text if title else path.stem.removesuffix(".trained") if path else "model",
        inputs=tuple(variable for variable in variables.values() if isinstance(variable, Input)),
        outputs=tuple(output for output in outputs if not output.hidden),
        hidden=tuple(output for output in outputs if output.hidden),
        blocks=blocks,
        requirements=requirements,
        formulas=tuple(map(verbatim, of_kind("family", "hedge", "norm"))),
        data=stated,
        train=train and verbatim(train),
        trained=record,
        origin=Origin(
            report.source,
            scope,
            path and located(path),
            {s.head.kind: s.head for s in of_kind("data", "train")},
            statements,
            places,
        ),
        comments=comments._replace(above=opening + comments.above, below=closing),
    )


def _warn_of_leaks(
    variables: Collection[Variable], data: Data | None, places: dict[str, Span], report: Reporter
) -> None:
    targets = {name for variable in variables if isinstance(variable, Output) for name in names_in(variable.source)}
    for variable in variables:
        for column, steps in lags_in(variable.source) if isinstance(variable, Input) else ():
            if column in targets and not steps:
                message = f"`{variable.name}` reads `{column}`, which is what the model predicts"
                report.warning(places[variable.name], message, f"an earlier value is `lag({column}, 1)`")
            elif column in targets and data and data.split == "random" and not data.group:
                message = f"with a random split, test rows reach training through `lag({column}, ...)`"
                report.warning(places[variable.name], message, "remove `split = random`")


def _data(statement: Statement, scope: Scope, folder: Path) -> Data:
    head = statement.head
    options = read_options(Data, "`data`", head.child("options"), scope)
    if sum(share for name in ("test", "check") if isinstance(share := options.get(name), float)) >= 1:
        scope.report.error(head, "`test` and `check` leave no rows to train on", "their shares must add to under 100%")
    if file := head.child("string"):
        options["path"] = Path(file.text)
    options |= {name: _within(folder, value) for name, value in options.items() if isinstance(value, Path)}
    return Data(comments=statement.comments, **options)


def _trained(statement: Statement, scope: Scope, folder: Path) -> Trained:
    trained = Trained(statement.comments, **read_options(Trained, "`trained`", statement.head.child("options"), scope))
    if trained.format > FORMAT:
        scope.report.error(statement.head, "this model was written by a later release", "upgrade fuzzydsl")
    return replace(trained, spec=trained.spec and _within(folder, trained.spec))


def _within(folder: Path, path: Path) -> Path:
    """A spec written on Windows works elsewhere too."""
    return located(folder / str(path).replace("\\", "/").replace("\0", ""))
