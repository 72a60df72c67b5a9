"""Which folders the overlay shows, and how, for a given table of mounts."""

from pathlib import Path
from tempfile import TemporaryDirectory

import pytest

from review_loop.workspace.mirror import Mirror, Shown


def planned(top, mounts, needed=()):
    """How each path under `top` is shown, where `top/project` is the project."""
    for name in ("project", *mounts):
        (top / name).mkdir(parents=True, exist_ok=True)
    types = {"/": "ext4", **{str(top / name): kind for name, kind in mounts.items()}}
    steps = Mirror(types, str(top / "project"), [str(top / name) for name in needed]).plan([])
    inside = [step for step in steps if step.path.startswith(f"{top}/")]
    return {step.path.removeprefix(f"{top}/"): step.shown for step in inside}


def test_a_remote_mount_is_left_alone_unless_a_variable_or_the_project_needs_it(tmp_path):
    mounts = {"dead": "nfs4", "tools": "nfs4", "windows": "9p", "project/data": "fuse.sshfs"}
    assert planned(tmp_path, mounts, ["tools/bin", "windows/bin"]) == {
        "project": Shown.REBUILT,
        "project/data": Shown.OVERLAY,
        "tools": Shown.OVERLAY,
        "windows": Shown.READ_ONLY,
    }


def test_of_a_crowded_folder_with_mounts_only_what_is_needed_is_shown(tmp_path):
    mounts = {f"layers/{number}": "overlay" for number in range(400)}
    assert planned(tmp_path, mounts, ["layers/7"]) == {
        "layers": Shown.REBUILT,
        "layers/7": Shown.OVERLAY,
        "project": Shown.OVERLAY,
    }


@pytest.mark.parametrize("shared", ["/tmp", "/var/tmp"])
def test_no_mount_rests_on_a_temporary_folder_that_another_program_may_remove(shared):
    with TemporaryDirectory(dir=shared) as root, TemporaryDirectory(dir=shared):
        steps = Mirror({"/": "ext4", f"{root}/volume": "ext4"}, root, []).plan([shared])
    assert [step.path for step in steps if Path(step.path).parent == Path(shared)] == [root]
