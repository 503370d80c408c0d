"""Warnings about a spec that has no errors. Only `check` and the editor ask for them, so loading a model never pays."""

from itertools import islice

from fuzzydsl.analysis.advice.gaps import gaps
from fuzzydsl.analysis.advice.repeats import repeated_rules
from fuzzydsl.analysis.advice.sites import Sites
from fuzzydsl.analysis.advice.terms import stray_terms, unused_terms
from fuzzydsl.ir.model import Model
from fuzzydsl.syntax.diagnostics import Diagnostic, Reporter

MAX_OF_A_KIND = 50


def advice(model: Model) -> tuple[Diagnostic, ...]:
    """For a model as it was read, since they point into its text."""
    report, sites = Reporter(model.origin.source), Sites(model)
    for find in (unused_terms, stray_terms, repeated_rules, gaps):
        found = find(model, sites)
        for at, message, fix in islice(found, MAX_OF_A_KIND):
            report.warning(sites.in_source(at), message, fix)
        if further := next(found, None):
            report.warning(
                sites.in_source(further.at), f"more warnings like these are left out, after the first {MAX_OF_A_KIND}"
            )
    return report.finish()
