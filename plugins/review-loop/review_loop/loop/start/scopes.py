"""The pair of trees that each way of naming a change stands for."""

from __future__ import annotations

import os

from ...change import view
from ...core.trees import Scope, Snapshot
from ...git import Git, heads, snapshots
from ...git.project import Project
from ...text import Refusal, say
from ...text.safe import one_line


def between(words: str, base_tree: str, target_tree: str = "") -> Scope:
    """With no target, it is the working tree."""
    target = Snapshot(target_tree) if target_tree else None
    return Scope(words, view.as_base(Snapshot(base_tree)), target)


def uncommitted(project: Project, git: Git) -> Scope:
    return between(say("scope-uncommitted"), git.tree_of(project.head))


def staged(project: Project, git: Git) -> Scope:
    # In a pre-commit hook, git names the index that is about to be committed.
    index = os.environ.get("GIT_INDEX_FILE") or os.path.join(project.git_dir, "index")
    target = snapshots.of_index(git, os.path.abspath(index))
    return between(say("scope-staged"), git.tree_of(project.head), target)


def branch(project: Project, git: Git, ref: str) -> Scope:
    """This branch's work since it left `ref`, or else the default branch, committed or not."""
    if project.head and not ref:
        ref = heads.default_branch(git)
    if ref and (shared := merge_base(git, ref, project.head)) != project.head:
        return between(say("scope-branch", ref=ref, commit=shared[:12]), git.tree_of(shared))
    return uncommitted(project, git)


def commits(git: Git, revision: str, base_ref: str) -> Scope:
    """One commit, or with a base, all up to it."""
    commit = _resolved(git, revision)
    if base_ref:
        # The empty tree as a base stands for all of history.
        start = "" if base_ref == git.tree_of("") else merge_base(git, base_ref, commit)
        words = say(
            "scope-range", start=start[:12] or say("scope-first-commit"), commit=commit[:12]
        )
        return between(words, git.tree_of(start), git.tree_of(commit))
    parent = git.resolve(f"{commit}^")
    names_a_parent = "\nparent " in git.text("cat-file", "commit", commit).partition("\n\n")[0]
    if names_a_parent and not parent:  # A shallow clone ends here.
        raise Refusal("no-merge-base", ref=f"{commit[:12]}^")
    return between(
        say("scope-commit", commit=commit[:12]), git.tree_of(parent), git.tree_of(commit)
    )


def merge_base(git: Git, ref: str, head: str) -> str:
    """A local branch that is behind its remote would bring teammates' commits into the change."""
    commit = _resolved(git, ref)
    head = head or commit
    shared = git.maybe("merge-base", commit, head)
    if not shared:
        raise Refusal("no-merge-base", ref=one_line(ref, 80))
    is_branch = git.resolve(f"refs/heads/{ref}") == commit
    if not is_branch or git.maybe("symbolic-ref", "--short", "-q", "HEAD") == ref:
        return shared
    copies = [git.resolve(f"{ref}@{{upstream}}") or git.resolve(f"refs/remotes/origin/{ref}")]
    copies.append(git.resolve(f"refs/remotes/upstream/{ref}"))  # A fork's is often stale too.
    # With several others, git takes the merge base with a merge of them all: the newest.
    return git.maybe("merge-base", head, commit, *filter(None, copies)) or shared


def _resolved(git: Git, revision: str) -> str:
    commit = git.resolve(revision)
    if not commit:
        raise Refusal("unknown-revision", ref=one_line(revision, 80))
    return commit
