"""Filling the templates: the page, and what a notebook shows."""

import re
from base64 import b64encode
from collections.abc import Iterable, Iterator
from functools import cache
from hashlib import sha256
from pathlib import Path

import jinja2
from markupsafe import Markup, escape

from fuzzydsl import files
from fuzzydsl.errors import counted
from fuzzydsl.ir.numbers import Numbering
from fuzzydsl.ir.printer import fingerprint
from fuzzydsl.report import live, summary, trust
from fuzzydsl.report.plots import FORMATS, Plot, styled
from fuzzydsl.report.plots.fit import fit_plots
from fuzzydsl.report.plots.response import MOST_CURVES, MOST_OUTPUTS, response_plots
from fuzzydsl.report.plots.terms import MOST_VARIABLES, term_plots, termed
from fuzzydsl.report.plots.training import headline_name, training_plots
from fuzzydsl.report.saving import save_figures
from fuzzydsl.report.study import Study
from fuzzydsl.targets import STAMP

TEMPLATES = Path(__file__).with_name("templates")
NOTEBOOK_VARIABLES = 9
_WORDS = re.compile(r"`([^`]*)`|(?<![\w.])(is|and|or|not|with)(?!\w)|( \* |(?<= )[-+] |(?<=[ (])-)")
_SIGNS = {" * ": "\xa0\N{MULTIPLICATION SIGN}\xa0", "- ": "\N{MINUS SIGN}\xa0", "+ ": "+\xa0", "-": "\N{MINUS SIGN}"}


def plots_of(study: Study) -> dict[str, Iterator[Plot]]:
    """By section."""
    return {
        "fit": fit_plots(study),
        "terms": term_plots(study),
        "response": response_plots(study),
        "training": training_plots(study),
    }


def page(study: Study) -> str:
    with styled():
        sections = {name: _inline(plots) for name, plots in plots_of(study).items()}
    scripts = [live.model_script(study), (TEMPLATES / "live.js").read_text("utf-8")]
    return _render(
        "page",
        study,
        plots=sections,
        scripts=list(map(Markup, scripts)),
        hashes=[b64encode(sha256(script.encode()).digest()).decode() for script in scripts],
        controls=live.controls(study),
        settings=live.settings(study),
        requirements=trust.requirements(study),
        intervals=list(trust.intervals(study)),
        fingerprint=fingerprint(study.model),
        measure=headline_name(study.model),
        most={"variables": MOST_VARIABLES, "curves": MOST_CURVES, "outputs": MOST_OUTPUTS},
    )


def notebook(study: Study) -> str:
    """With no scripts, which notebooks do not trust."""
    with styled():
        plots = _inline(term_plots(study, NOTEBOOK_VARIABLES))
    return _render("notebook", study, plots={"terms": plots}, most={"variables": NOTEBOOK_VARIABLES})


def figures(plots: Iterable[Plot], folder: files.StrPath) -> list[Path]:
    with styled():
        return save_figures(((p.name, format, p.rendered(format)) for p in plots for format in FORMATS), folder)


def _inline(plots: Iterable[Plot]) -> list[dict[str, object]]:
    return [
        {"name": p.name, "caption": p.caption, "width": p.figure.get_figwidth(), "svg": Markup(p.inline())}
        for p in plots
    ]


def _render(name: str, study: Study, **values: object) -> str:
    model = study.model
    first = model.comments.above or model.inputs[0].comments.above
    return (
        _templates()
        .get_template(f"{name}.html.jinja")
        .render(
            values,
            study=study,
            model=model,
            description=" ".join(line.lstrip("# ") for line in first),
            parameters=sum(Numbering(model).free),
            termed=termed(model),
        )
    )


def _phrase(text: str) -> Markup:
    """A rule's text, with its small words set off from its names."""

    def marked(match: re.Match[str]) -> str:
        name, word, sign = match.groups()
        return _SIGNS[sign] if sign else f"<i>{word}</i>" if word else f"<q>{name}</q>" * bool(name)

    return Markup(_WORDS.sub(marked, str(escape(text))))


def _prose(text: str, capital: bool = True) -> Markup:
    """A note, with its `names` as code."""
    return Markup(
        re.sub("`([^`]*)`", r"<code>\1</code>", str(escape(text[:1].upper() + text[1:] if capital else text)))
    )


@cache
def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(TEMPLATES),
        undefined=jinja2.StrictUndefined,
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"phrase": _phrase, "prose": _prose, "number": summary.number, "counted": counted}
    environment.globals |= {"summary": summary, "stamp": STAMP}
    return environment
