"""What was said on a pull request, and by whom. Anyone can paste a marker, so authors count."""

from __future__ import annotations

import re
from typing import Any

from ..core.records import NamedTuple
from ..report import comments
from .api import MAX_PAGES, GitHub

# The REST API tells neither who edited a comment, nor an Action's token who it is.
_COMMENT = """url body viewerDidAuthor authorAssociation
  author { __typename login } editor { __typename login }"""
_THREAD = f"id isResolved resolvedBy {{ login }} comments(first: 100) {{ nodes {{ {_COMMENT} }} }}"
_LISTING = """query {name}($owner: String!, $name: String!, $number: Int!, $after: String) {{
  repository(owner: $owner, name: $name) {{ pullRequest(number: $number) {{
    listed: {connection}(first: 100, after: $after) {{
      nodes {{ {fields} }} pageInfo {{ hasNextPage endCursor }}
    }}
  }} }}
}}"""
_RESOLVE = """mutation ResolveThread($id: ID!) {
  resolveReviewThread(input: {threadId: $id}) { thread { id } }
}"""
_UNRESOLVE = """mutation UnresolveThread($id: ID!) {
  unresolveReviewThread(input: {threadId: $id}) { thread { id } }
}"""


class Comment(NamedTuple):
    id: int  # As the REST API has it. A later comment has a higher one.
    body: str
    login: str
    is_ours: bool
    is_by_app: bool
    is_by_member: bool  # The author belongs to the organisation or the repository.
    is_as_written: bool  # Whoever may write to a repository may edit any comment in it.


class Thread(NamedTuple):
    id: str
    is_resolved: bool
    resolved_by: str
    first: Comment
    answers: list[Comment]


def conversation(api: GitHub, number: str) -> list[Comment]:
    return [_comment(node) for node in _listed(api, number, "Comments", "comments", _COMMENT)]


def own_summary(said: list[Comment]) -> Comment | None:
    ours = [each for each in said if each.is_ours and comments.is_summary(each.body)]
    return ours[-1] if ours else None


def threads(api: GitHub, number: str) -> list[Thread]:
    found = []
    for node in _listed(api, number, "Threads", "reviewThreads", _THREAD):
        if said := [_comment(each) for each in node["comments"]["nodes"]]:
            resolver = (node.get("resolvedBy") or {}).get("login", "")
            found.append(Thread(node["id"], node["isResolved"], resolver, said[0], said[1:]))
    return found


def set_resolved(api: GitHub, thread: Thread, is_resolved: bool) -> None:
    if thread.is_resolved != is_resolved:
        api.graphql(_RESOLVE if is_resolved else _UNRESOLVE, id=thread.id)


def _comment(node: Any) -> Comment:
    author = node["author"] or {}  # A deleted account is null.
    return Comment(
        # Its address ends in its id. No field for that is on both old servers and new ones.
        id=int(re.findall(r"[0-9]+", node["url"])[-1]),
        body=node["body"],
        login=author.get("login", ""),
        is_ours=node["viewerDidAuthor"],
        is_by_app=author.get("__typename") == "Bot",
        is_by_member=node.get("authorAssociation") in ("OWNER", "MEMBER", "COLLABORATOR"),
        is_as_written=node["editor"] in (None, node["author"]),
    )


def _listed(api: GitHub, number: str, operation: str, connection: str, fields: str) -> list[Any]:
    query = _LISTING.format(name=operation, connection=connection, fields=fields)
    owner, _, name = api.repository.partition("/")
    nodes = []
    after = None
    for _page in range(MAX_PAGES):
        data = api.graphql(query, owner=owner, name=name, number=int(number), after=after)
        listed = data["repository"]["pullRequest"]["listed"]
        nodes += listed["nodes"]
        if not listed["pageInfo"]["hasNextPage"]:
            break
        after = listed["pageInfo"]["endCursor"]
    return nodes
