"""Turns what is peculiar to another tool into what the language says. A System is changed in place."""

from fuzzydsl.formats.rewriting import activation, outputs, rules, terms
from fuzzydsl.formats.rewriting.intermediates import Intermediates
from fuzzydsl.formats.system import System
from fuzzydsl.syntax.diagnostics import Reporter


def rewrite(system: System, report: Reporter) -> None:
    rules.check_blocks(system, report)
    rules.settle_conclusions(system, report)
    outputs.settle_outputs(system, report)
    report.finish()
    if not any(block.activation for block in system.blocks):  # which may compare strengths with a threshold
        rules.settle_scale(system)
    intermediates = Intermediates(system, report)
    terms.settle_terms(system, intermediates, report)
    for block in list(system.blocks):
        with report.recovering():
            activation.rewrite(system, block, intermediates, report)
    report.finish()
    rules.settle_degrees(system, report)
    intermediates.supply_strengths()
    intermediates.finish()
    outputs.conclude_all(system)
    report.finish()
