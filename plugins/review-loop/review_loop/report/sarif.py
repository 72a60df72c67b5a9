"""A report as SARIF 2.1.0."""

from __future__ import annotations

from typing import Any
from urllib.parse import quote

from ..core.vocabulary import Outcome, Place, Severity, Verdict
from ..text import say
from . import Report, document
from .finding_report import FindingReport


def render(report: Report, version: str) -> dict[str, Any]:
    """Closed findings are left out, which is how a SARIF reader learns that they are closed.

    So is advice, since GitHub puts each result on a line of the pull request.
    """
    findings = document.open_defects(report["findings"])
    # Readers such as GitHub refuse a result with no location.
    anywhere = report["files"][0] if report["files"] else "."
    results = [_result(finding, anywhere) for finding in findings]
    for check in report["checks"]:
        if check["result"] == Outcome.FAIL:
            results.append(
                {
                    "ruleId": "check",
                    "level": "error" if check["required"] else "warning",
                    "message": {"text": _literal(say("sarif-check", **check))},
                    "locations": [_location(anywhere, None)],
                    "partialFingerprints": {"reviewLoop/v1": check["id"]},
                }
            )
    rules = [
        {"id": rule, "shortDescription": {"text": say("sarif-rule", rule=rule)}}
        for rule in sorted({result["ruleId"] for result in results})
    ]
    reviewed = report["verdict"] not in (Verdict.NOT_REVIEWED, Verdict.CANCELLED)
    notice = {
        "level": "note" if reviewed else "error",
        "message": {"text": _literal(report["headline"])},
    }
    run = {
        "tool": {"driver": {"name": "review-loop", "version": version, "rules": rules}},
        "invocations": [{"executionSuccessful": reviewed, "toolExecutionNotifications": [notice]}],
        "results": results,
        "properties": {
            "id": report["id"],
            "verdict": report["verdict"],
            "verification": report["verification"],
        },
    }
    return {
        "$schema": "https://json.schemastore.org/sarif-2.1.0.json",
        "version": "2.1.0",
        "runs": [run],
    }


def _literal(text: str) -> str:
    """In a SARIF message, brackets make links and braces make placeholders."""
    for special, literal in (("\\", "\\\\"), ("[", "\\["), ("]", "\\]"), ("{", "{{"), ("}", "}}")):
        text = text.replace(special, literal)
    return text


def _location(file: str, line: int | None) -> dict[str, Any]:
    place = {"uri": quote(file), "uriBaseId": "%SRCROOT%"}
    return {"physicalLocation": {"artifactLocation": place, "region": {"startLine": line or 1}}}


def _result(finding: FindingReport, anywhere: str) -> dict[str, Any]:
    location = _location(anywhere, None)
    if finding["file"] and finding["place"] != Place.NOT_FOUND:
        location = _location(finding["file"], finding["line"])
    if finding["blocks"]:
        level = "error"
    elif finding["severity"] == Severity.LOW:
        level = "note"
    else:
        level = "warning"
    return {
        "ruleId": finding["lenses"][0],
        "level": level,
        "message": {
            "text": _literal(f"{finding['id']}: {finding['title']}\n\n{finding['problem']}")
        },
        "locations": [location],
        "relatedLocations": [_location(**place) for place in finding["places"][1:]],
        "partialFingerprints": {"reviewLoop/v1": finding["fingerprint"]},
        "properties": {
            "id": finding["id"],
            "severity": finding["severity"],
            "evidence": finding["evidence"],
            "blocks": finding["blocks"],
            "place": finding["place"],
        },
    }
