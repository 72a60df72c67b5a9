"""A report laid out as blocks."""

from __future__ import annotations

from collections.abc import Iterable

from ..core.answers import Kind
from ..core.vocabulary import SECURITY_LENS, Evidence, Outcome, Status
from ..text import say
from ..text.safe import one_line, some
from . import Report
from .blocks import Block, Code, Heading, Image, Items, Table, Text
from .finding_report import FindingReport
from .parts import Part

MAX_LISTED = 200


def _filled(blocks: Iterable[Block]) -> list[Block]:
    """Each kind of block has its content last."""
    return [block for block in blocks if block[-1] or isinstance(block, Heading)]


def _section(title: str, *blocks: Block) -> list[Block]:
    """Nothing at all if it would be empty."""
    filled = _filled(blocks)
    return [Heading(2, title), *filled] if filled else []


def by_weight(findings: Iterable[FindingReport]) -> list[FindingReport]:
    """The worst come first: blockers, other open defects, closed ones, and then advice."""

    def lightness(finding: FindingReport) -> tuple[bool, bool, bool, int, bool]:
        return (
            not finding["blocks"],
            finding["kind"] is Kind.ADVICE,
            finding["status"] is not Status.OPEN,
            -finding["severity"].rank,
            finding["evidence"] is not Evidence.REPRODUCED,
        )

    return sorted(findings, key=lightness)


def open_defects(findings: Iterable[FindingReport]) -> list[FindingReport]:
    defects = [each for each in findings if each["kind"] is Kind.DEFECT]
    return by_weight(each for each in defects if each["status"] is Status.OPEN)


def advice_count(findings: Iterable[FindingReport]) -> list[str]:
    """Returns the line that stands for all advice outside the whole report, if there is any."""
    count = sum(each["kind"] is Kind.ADVICE and each["status"] is Status.OPEN for each in findings)
    return [say("advice-count", count=count)] if count else []


def location(finding: FindingReport) -> str:
    if not finding["file"]:
        return say("the-plan" if finding["about_plan"] else "no-file")
    return _place(finding["file"], finding["line"])


def _place(file: str, line: int | None) -> str:
    return f"{file}:{line}" if line else file


def finding_line(finding: FindingReport) -> str:
    evidence = say(f"index-{finding['evidence']}")
    return say("index-line", **{**finding, "place": location(finding), "evidence": evidence})


def other_titles(finding: FindingReport) -> list[str]:
    """Returns the line that names a finding's other wordings, if it has any."""
    titles = "; ".join(wording.partition(": ")[0] for wording in finding["also"])
    return [one_line(titles, 400)] if titles else []


def finding_blocks(finding: FindingReport, is_whole: bool = True, heading: str = "") -> list[Block]:
    """Short of the whole, it has no script, and only the titles of its other wordings."""
    tone = finding["severity"] if finding["status"] is Status.OPEN else ""
    facts = [location(finding), say(f"evidence-{finding['evidence']}"), *finding["labels"]]
    blocks: list[Block] = [
        Heading(3, heading or say("finding-heading", **finding), tone),
        Text(" · ".join(facts)),
        Code(finding["excerpt"] or finding["quote"]),
        Text(finding["problem"] and say("reviewer-says", text=finding["problem"])),
    ]
    if elsewhere := [_place(**place) for place in finding["places"][1:]]:
        blocks.append(Text(say("also-at", places=some(elsewhere, 20))))
    wordings = finding["also"] if is_whole else other_titles(finding)
    blocks += [Text(say("also-reported", text=wording)) for wording in wordings]
    blocks.append(Text(finding["fix"] and say("suggested-fix", text=finding["fix"])))
    if is_whole:
        for script in finding["scripts"]:
            blocks += _script_blocks(script)
    elif finding["scripts"]:
        blocks.append(Text(say("script-elsewhere", id=finding["id"])))
    blocks.append(Items(_exchange(finding)))
    return _filled(blocks)


def _script_blocks(script: Part) -> list[Block]:
    if script["exit_code"] is not None:
        outcome = say("script-ran", code=script["exit_code"])
    elif script["cause"]:
        outcome = say("script-without-result", cause=script["cause"])
    else:
        outcome = say("script-not-run")
    blocks: list[Block] = [Text(outcome), Code(script["script"])]
    if script["output"]:
        blocks += [Text(say("script-printed")), Code(script["output"])]
    return blocks


def _exchange(finding: FindingReport) -> list[str]:
    """Returns what was said of it, in order. A reply comes after the round that it answers."""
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
        row = (check["id"], check["result"], check["exit_code"], check["tests"], "; ".join(notes))
        rows.append(row)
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


def _call_line(call: Part) -> str:
    model = call["model_reported"] or call["model"] or say("default-model")
    if call["model"] and call["model"] != model:
        model = say("model-asked-for", model=model, asked=call["model"])
    facts = [say("call-line", **{**call, "model": model})]
    if call["input_tokens"] or call["output_tokens"]:
        facts.append(say("call-tokens", **call))
    facts += [say("call-seconds", **call), call["confinement"]]
    if call["fallback"]:
        facts.append(say("call-fallback"))
    if call["reused"]:
        facts.append(say("call-reused"))
    if call["failure"]:
        facts.append(say("call-failed", cause=call["failure"]))
    return " · ".join(facts)


def _triage(report: Report) -> str:
    if hits := [f"{hit['file']} ({hit['kind']})" for hit in report["triage"]]:
        return say("triage-fired", files=some(hits, 20))
    was_called = any(call["lens"].startswith(SECURITY_LENS) for call in report["calls"])
    return say("triage-asked-for" if was_called else "triage-quiet")


def _findings(report: Report, is_whole: bool, is_markdown: bool) -> list[Block]:
    """Short of the whole report, a closed defect is one line, and advice is left out."""
    defects: list[Block] = []
    advice: list[Block] = []
    closed = []
    for finding in by_weight(report["findings"]):
        heading = finding["heading"] if is_markdown else ""
        if finding["kind"] is Kind.ADVICE:
            advice += finding_blocks(finding, heading=heading) if is_whole else []
        elif is_whole or finding["status"] is Status.OPEN:
            defects += finding_blocks(finding, is_whole, heading)
        else:
            closed.append(say("finding-heading", **finding))
    if is_whole and not defects:
        defects.append(Text(say("none")))
    return [
        *_section(say("title-findings"), *defects),
        *_section(say("title-closed"), Items(closed)),
        *_section(say("title-advice"), *advice),
    ]


def body(report: Report, is_whole: bool, is_markdown: bool = False) -> list[Block]:
    """The whole report also has the scripts, the advice, and how the review was made."""
    files = report["files"]
    if not files and not report["findings"]:
        return [Text(say("empty-scope", scope=report["scope"]))]
    scope = say("scope", scope=report["scope"], count=len(files), files=some(files, 20))
    blocks = [
        *_section(say("title-scope"), Text(scope)),
        *_section(say("title-summary"), Text(report["summary"])),
        *_findings(report, is_whole, is_markdown),
        *check_blocks(report),
        *test_change_blocks(report),
        *criteria_blocks(report),
        *page_blocks(report),
        *ci_blocks(report),
        *skipped_blocks(report),
        *_section(say("title-notes"), Items(report["notes"])),
    ]
    if is_whole:
        blocks += _section(say("title-triage"), Text(_triage(report)))
        blocks += _section(say("title-risk"), Items(report["risks"]))
        blocks += _section(say("title-calls"), Items([_call_line(c) for c in report["calls"]]))
    return blocks


def title(report: Report) -> Heading:
    verdict = say(f"verdict-{report['verdict']}")
    return Heading(1, say("title-report", id=report["id"], verdict=verdict), report["verdict"])


def verdict_blocks(report: Report) -> list[Block]:
    return _filled([Text(report["headline"]), Text(" ".join(report["details"]))])


def index_blocks(findings: Iterable[FindingReport]) -> list[Block]:
    """Returns a row for each defect, open or closed, and one line for all advice."""
    findings = by_weight(findings)
    rows = []
    for each in findings:
        if each["kind"] is Kind.DEFECT:
            evidence = say(f"index-{each['evidence']}")
            facts = (each["severity"], each["fate"], evidence, location(each))
            rows.append((each["id"], *facts, each["title"]))
    return _filled([Table(say("columns-index"), rows), *map(Text, advice_count(findings))])


def for_a_page(report: Report) -> list[Block]:
    """A page is read from the top, so it opens with the verdict and an index."""
    defects = [each for each in report["findings"] if each["kind"] is Kind.DEFECT]
    opening = [title(report), *verdict_blocks(report), *index_blocks(defects)]
    return opening + body(report, is_whole=True, is_markdown=True)
