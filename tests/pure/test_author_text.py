"""What the author is shown stays within its cap, and gives its room to the blockers first."""

import random

import pytest

from review_loop import report
from review_loop.report import handoff
from support.story import Story, check, claim


def rendered(claims, most, log=""):
    story = Story(check()).edit("A").review(*claims)
    story.ran("fail" if log else "pass", output=log)
    return handoff.render(report.build(story.loop), {}, most)


@pytest.mark.parametrize("seed", range(40))
def test_no_mix_of_findings_and_logs_passes_the_cap_or_drops_a_blocker_in_silence(seed):
    rng = random.Random(seed)
    most = rng.choice([8000, 18_000])
    claims = []
    for n in range(rng.choice([1, 5, 30, 200])):
        words = {name: "word " * rng.choice([0, 20, 800]) for name in ("problem", "fix", "quote")}
        script = "echo\n" * rng.choice([0, 10, 5000])
        claims.append(claim(f"Defect {n}", rng.choice(["high", "low"]), script or None, **words))
    text = rendered(claims, most, "line\n" * rng.choice([0, 10, 5000]))
    assert len(text) <= most
    blockers = sum(each.severity == "high" for each in claims)
    whole = text.count("· blocks —")
    assert whole == blockers or f"{blockers - whole} more block, and must be addressed" in text


def test_long_blockers_are_whole_before_a_script_a_minor_finding_or_a_log_gets_room():
    def long(n, severity):
        problem, fix = f"{'why ' * 180}problem {n}.", f"{'how ' * 70}fix {n}."
        return claim(f"Defect {n}", severity, "echo\n" * 200, problem=problem, fix=fix)

    claims = [long(n, "high" if n >= 38 else "low") for n in range(50)]
    text = rendered(claims, 18_000, "line\n" * 5000)
    assert text.startswith("[REV-039] high · blocks") and "Check test fails" in text
    for each in claims:
        assert (each.problem in text and each.fix in text) == (each.severity == "high")
