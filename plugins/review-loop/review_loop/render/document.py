"""A report laid out as blocks."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.vocabulary import CriterionState, Outcome, Status
from ..text.messages import say
from ..text.safe import some
from .blocks import Block, Code, Heading, Image, Items, Table, Text
from .finding_report import FindingReport
from .report import Report
from .report_parts import CallReport

MAX_LISTED = 200


def _filled(blocks: Iterable[Block]) -> list[Block]:
    """Each kind of block has its content last."""
    return [block for block in blocks if block[-1] or isinstance(block, Heading)]


def _section(title: str, *blocks: Block) -> list[Block]:
    """Nothing at all if it would be empty."""
    filled = _filled(blocks)
    return [Heading(2, title), *filled] if filled else []


def by_weight(findings: Iterable[FindingReport]) -> list[FindingReport]:
    def lightness(finding: FindingReport) -> tuple[bool, bool, int]:
        is_closed = finding["status"] is not Status.OPEN
        return not finding["blocks"], is_closed, -finding["severity"].rank

    return sorted(findings, key=lightness)


def location(finding: FindingReport) -> str:
    if not finding["file"]:
        return say("the-plan" if finding["about_plan"] else "no-file")
    if finding["line"]:
        return f"{finding['file']}:{finding['line']}"
    return finding["file"]


def finding_blocks(finding: FindingReport, with_script: bool = True) -> list[Block]:
    tone = finding["severity"] if finding["status"] is Status.OPEN else ""
    facts = [location(finding), say(f"evidence-{finding['evidence']}"), *finding["labels"]]
    blocks: list[Block] = [
        Heading(3, finding["heading"], tone),
        Text(" · ".join(facts)),
        Code(finding["excerpt"] or finding["quote"]),
    ]
    if finding["problem"]:
        blocks.append(Text(say("reviewer-says", text=finding["problem"])))
    for wording in finding["also"]:
        blocks.append(Text(say("also-reported", text=wording)))
    if finding["fix"]:
        blocks.append(Text(say("suggested-fix", text=finding["fix"])))
    if with_script and finding["reproduction"]:
        blocks += _script_blocks(finding)
    blocks.append(Items(_exchange(finding)))
    return _filled(blocks)


def _script_blocks(finding: FindingReport) -> list[Block]:
    run = finding["run"]
    if run is None:
        return [Text(say("script-not-run"))]
    code = say("no-exit") if run["exit_code"] is None else run["exit_code"]
    blocks: list[Block] = [Text(say("script-ran", code=code)), Code(finding["reproduction"] or "")]
    if run["output"]:
        blocks += [Text(say("script-printed")), Code(run["output"])]
    return blocks


def _exchange(finding: FindingReport) -> list[str]:
    """What was said of it, in order. A reply comes after the round that it answers."""
    said: list[tuple[float, str]] = []
    for reply in finding["replies"]:
        said.append(
            (
                reply["round"] + 0.5,
                say("history-reply-by" if reply["by"] else "history-reply", **reply),
            )
        )
    for ruling in finding["rulings"]:
        text = say("history-ruling", **ruling)
        if ruling["overruled"]:
            text += " " + say(f"overruled-{ruling['overruled']}")
        said.append((ruling["round"], text))
    lines = [text for _, text in sorted(said, key=lambda pair: pair[0])]
    if finding["dismissal"]:
        lines.append(say("history-dismissal", why=finding["dismissal"]))
    return lines


def check_blocks(report: Report, with_output: bool = True) -> list[Block]:
    rows = []
    outputs: list[Block] = []
    for check in report["checks"]:
        notes = [] if check["required"] else [say("optional")]
        if check["cause"]:
            notes.append(check["cause"])
        tree = (check["tree"] or "")[:12]
        rows.append(
            (
                check["id"],
                check["result"],
                check["exit_code"],
                check["tests"],
                tree,
                "; ".join(notes),
            )
        )
        if with_output and check["output"] and check["result"] is not Outcome.PASS:
            key = "check-new-output" if check["new_failures"] else "check-output"
            outputs += [Text(say(key, id=check["id"])), Code(check["output"])]
    return _section(say("title-checks"), Table(say("columns-checks"), rows), *outputs)


def test_change_blocks(report: Report) -> list[Block]:
    items = []
    for change in report["test_changes"]:
        items.append(
            say(f"test-{change['kind']}", file=change["file"] or "", detail=change["detail"])
        )
    return _section(say("title-tests"), Items(items))


def criteria_blocks(report: Report) -> list[Block]:
    items = [say("criterion", **criterion).rstrip(" —") for criterion in report["criteria"]]
    return _section(say("title-criteria"), Items(items))


def page_blocks(report: Report, with_pictures: bool = True) -> list[Block]:
    pages = report["pages"]
    if pages is None:
        return []
    blocks: list[Block] = []
    if pages["seen"]:
        key = "pages-with-problems" if pages["problems"] else "pages-clean"
        blocks.append(Text(say(key, pages=some(pages["seen"], 20))))
    blocks += [Items(pages["problems"]), *map(Text, pages["unseen"])]
    for picture in pages["pictures"] if with_pictures else ():
        place = {"page": picture["page"], "width": picture["width"]}
        blocks.append(Image(say("picture-before", **place), picture["before"] or ""))
        blocks.append(Image(say("picture-after", **place), picture["after"] or ""))
    return _section(say("title-pages"), *blocks)


def ci_blocks(report: Report) -> list[Block]:
    rows = []
    for run in report["ci"] or ():
        rows.append((run["name"], run["state"], "yes" if run["required"] else "no"))
    return _section(say("title-ci"), Table(say("columns-ci"), rows))


def skipped_blocks(report: Report, most: int = MAX_LISTED) -> list[Block]:
    items = []
    for entry in report["skipped"][:most]:
        items.append(f"{entry['file']}: {entry['reason']}" if entry["file"] else entry["reason"])
    if len(report["skipped"]) > most:
        items.append(say("more-in-json", count=len(report["skipped"]) - most))
    return _section(say("title-skipped"), Items(items))


def _call_line(call: CallReport) -> str:
    model = call["model_reported"] or call["model"] or say("default-model")
    if call["model"] and call["model"] != model:
        model = say("model-asked-for", model=model, asked=call["model"])
    facts = [say("call-line", **{**call, "model": model})]
    if call["fallback"]:
        facts.append(say("call-fallback"))
    if call["reused"]:
        facts.append(say("call-reused"))
    if call["failure"]:
        facts.append(say("call-failed", cause=call["failure"]))
    return " · ".join(facts)


def _unverified(report: Report) -> list[str]:
    items = []
    for check in report["checks"]:
        if check["result"] is Outcome.UNVERIFIED:
            items.append(f"{check['id']}: {check['cause']}")
    for criterion in report["criteria"]:
        if criterion["state"] is CriterionState.UNVERIFIED:
            items.append(f"{criterion['id']}: {criterion['text']}")
    return items


def _triage(report: Report) -> str:
    if not report["triage"]:
        return say("triage-quiet")
    hits = [f"{hit['file']} ({hit['kind']})" for hit in report["triage"]]
    return say("triage-fired", files=some(hits, 20))


def body(report: Report) -> list[Block]:
    files = report["files"]
    if not files and not report["findings"]:
        blocks: list[Block] = [Text(say("empty-scope", scope=report["scope"]))]
        if report["next_command"]:
            blocks.append(Text(say("try-base", command=report["next_command"])))
        return blocks
    findings: list[Block] = []
    for finding in by_weight(report["findings"]):
        findings += finding_blocks(finding)
    scope = say("scope", scope=report["scope"], count=len(files), files=some(files, 20))
    return [
        *_section(say("title-scope"), Text(scope)),
        *_section(say("title-summary"), Text(report["summary"])),
        *_section(say("title-findings"), *findings or [Text(say("none"))]),
        *check_blocks(report),
        *test_change_blocks(report),
        *criteria_blocks(report),
        *page_blocks(report),
        *_section(say("title-unverified"), Items(_unverified(report))),
        *ci_blocks(report),
        *_section(say("title-triage"), Text(_triage(report))),
        *skipped_blocks(report),
        *_section(say("title-notes"), Items(report["notes"])),
        *_section(say("title-risk"), Items(report["risks"])),
        *_section(say("title-calls"), Items([_call_line(call) for call in report["calls"]])),
    ]


def _title(report: Report) -> Heading:
    return Heading(
        1, say("title-report", id=report["id"], verdict=report["verdict"]), report["verdict"]
    )


def for_a_page(report: Report) -> list[Block]:
    """A page is read from the top."""
    return [_title(report), Text(report["headline"]), *body(report)]


def for_a_terminal(report: Report) -> list[Block]:
    """A terminal is left showing the end."""
    return [_title(report), *body(report), Heading(2, report["headline"], report["verdict"])]
