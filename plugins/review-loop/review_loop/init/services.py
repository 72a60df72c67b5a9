"""Proposes `services` for the databases that CI or a Compose file starts as containers."""

from __future__ import annotations

import os
import shlex
from collections.abc import Iterable
from contextlib import suppress
from glob import glob
from typing import Any

from ..system import files
from . import yaml
from .sources import Sources, listed, mapping

_COMPOSE_FILES = ("compose.yaml", "compose.yml", "docker-compose.yml", "docker-compose.yaml")


def proposed(sources: Sources, jobs: Iterable[dict[str, Any]]) -> list[dict[str, object]]:
    """`jobs` are those of CI that run the tests."""
    holders = list(jobs)
    for name in _COMPOSE_FILES:
        with suppress(ValueError, RecursionError):
            holders.append(mapping(yaml.parse(sources.read(".", name))))
    found: dict[str, dict[str, object]] = {}
    for holder in holders:
        for entry in list(mapping(holder, "services").values()) or listed(holder.get("services")):
            container = mapping(entry)
            image = str(container.get("image") or container.get("name") or entry)
            name = image.partition(":")[0].rpartition("/")[2]
            if name in ("postgres", "postgresql", "postgis", "pgvector"):
                port = _port(container, 5432)
                variables = {**mapping(holder, "env"), **_variables(container)}
                found.setdefault("postgres", {"command": _postgres(variables, port), "port": port})
            elif name in ("redis", "valkey"):
                port = _port(container, 6379)
                command = f'redis-server --bind 127.0.0.1 --port {port} --dir "$TMPDIR"'
                found.setdefault("redis", {"command": command, "port": port})
    return list(found.values())


def _port(container: dict[str, Any], usual: int) -> int:
    for published in listed(container.get("ports")):
        outer = str(published).rpartition(":")[0].rpartition(":")[2]
        if outer.isdecimal() and 0 < int(outer) < 65536:
            return int(outer)
    return usual


def _variables(container: dict[str, Any]) -> dict[str, str]:
    given = container.get("env") or container.get("environment")
    pairs = mapping(given).items() or [str(line).partition("=")[::2] for line in listed(given)]
    # Compose writes a default as ${NAME:-value}.
    return {name: str(value).rpartition(":-")[2].rstrip("}") for name, value in pairs}


def _postgres(variables: dict[str, str], port: int) -> str:
    """As its image does, this makes one user and one database. It takes any password."""
    known = {name: value for name, value in variables.items() if "$" not in value}
    user = known.get("POSTGRES_USER") or "postgres"
    database = known.get("POSTGRES_DB") or user
    # PostgreSQL refuses to run as root, and Debian keeps its programs off the PATH.
    switch = "setpriv --reuid=65534 --regid=65534 --clear-groups " if os.geteuid() == 0 else ""
    hidden = [] if files.which("initdb") else sorted(glob("/usr/lib/postgresql/*/bin"))
    run = switch + "".join(f"{folder}/" for folder in hidden[-1:])
    create = f"{run}initdb -N -A trust -E UTF8 -U {shlex.quote(user)} pg"
    if database != "postgres":
        statement = shlex.quote(f'CREATE DATABASE "{database}"')
        create += f" && echo {statement} | {run}postgres --single -D pg postgres"
    start = f"exec {run}postgres -D pg -F -k '' -p {port}"
    return f'cd "$TMPDIR"; test -d pg || {{ {create}; }}; {start}'
