"""The report for an auditor: one HTML file with no script and nothing to fetch."""

import math

import jinja2

from ..model.keys import VerifyReport
from . import environments, wording

# How every report begins, so that an earlier one is known and may be replaced.
START = '<!doctype html><html lang="en"><head><meta charset="utf-8"><title>Parity report</title>'
# The plot's axis runs over these powers of ten.
_LOWEST, _HIGHEST = -9, 3


def render(report: VerifyReport) -> str:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader(__package__, "data"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(number="{:,}".format, percent_of_axis=_percent_of_axis)
    environment.filters.update(date=wording.date, host=wording.host)
    page = environment.get_template("report.html")
    powers = range(_LOWEST, _HIGHEST + 1, 3)
    return START + page.render(report=report, say=wording, environments=environments, powers=powers)


def _percent_of_axis(size: float) -> float:
    power = min(max(math.log10(size), _LOWEST), _HIGHEST) if size else _LOWEST
    return round(100 * (power - _LOWEST) / (_HIGHEST - _LOWEST), 1)
