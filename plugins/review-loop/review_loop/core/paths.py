"""What a path alone says of a file."""

from __future__ import annotations

from collections.abc import Iterable

from .globs import matches
from .vocabulary import SkipReason

_LOCKS = set(
    """package-lock.json npm-shrinkwrap.json pnpm-lock.yaml bun.lockb go.sum go.work.sum
    packages.lock.json gradle.lockfile package.resolved .terraform.lock.hcl pylock.toml
    yarn.lock bun.lock deno.lock cargo.lock gemfile.lock poetry.lock uv.lock pdm.lock pipfile.lock
    pixi.lock composer.lock mix.lock pubspec.lock podfile.lock flake.lock paket.lock conan.lock
    renv.lock chart.lock module.bazel.lock requirements.lock requirements-dev.lock""".split()
)
_MEDIA = set(
    """png jpg jpeg gif webp avif heic ico icns bmp tif tiff psd pdf woff woff2 ttf otf eot mp3 m4a
    aac flac wav ogg opus mp4 m4v mov avi mkv webm""".split()
)
_TOOL_OUTPUT = tuple(
    """*.log *.out *.lcov *.prof *.tap *.stamp *.tsbuildinfo lcov.info coverage*.xml coverage*.json
    cobertura*.xml junit*.xml test-*.xml *results.xml *report.xml .eslintcache""".split()
)
_MANIFESTS = set(
    """package.json pyproject.toml setup.py setup.cfg pipfile cargo.toml go.mod gemfile pom.xml
    build.gradle build.gradle.kts composer.json mix.exs pubspec.yaml package.swift podfile
    environment.yml .gitmodules""".split()
)
_KEY_FILES = set(
    """id_rsa id_ed25519 id_ecdsa id_dsa .env .envrc .npmrc .pypirc .netrc .pgpass .htpasswd
    .git-credentials .dev.vars""".split()
)
_KEY_SUFFIXES = set("pem key ppk p8 p12 pfx jks keystore env".split())
_SAMPLES = set("example sample template dist pub".split())
_CODE = set("js mjs cjs ts mts py rb go md".split())
_SOURCE = set(
    """py pyi js mjs cjs jsx ts mts cts tsx vue svelte go rs java kt scala rb php c h cc cpp hpp cs
    swift ex exs dart lua pl sh bash sql""".split()
)
_TESTS = tuple(
    """{test,tests,Tests,spec,__tests__,__mocks__,__snapshots__,testdata,e2e,cypress}/ *.Tests/
    test_*.{py,rb,c,cc,cpp,sh,lua} {conftest,test,tests}.{py,rs,js,mjs,ts} test-*.{js,mjs,cjs}
    *_{test,tests,spec}.* *.{test,spec,cy,e2e}.* *-test.{js,ts} *.{bats,snap}
    *{Test,Tests,IT}.{java,kt,scala,cs,php,swift} !*.{md,yml,yaml} !.env*""".split()
)
INTERFACE = tuple(
    """*.jsx *.tsx *.vue *.svelte *.astro *.html *.css *.scss *.sass *.less *.erb *.hbs *.twig
    *.cshtml *.razor *.blade.php **/app/**/{page,layout,template}.{js,mdx} **/pages/**/*.js
    **/components/**/*.{js,ts} **/src/{main,App}.{js,ts} !**/pages/api/ !*.test.* !*.spec.*
    !*.stories.*""".split()
)


def name_of(path: str) -> str:
    return path.rpartition("/")[2].lower()


def _suffix(path: str) -> str:
    _, dot, suffix = name_of(path).rpartition(".")
    return suffix if dot else ""


def excuse(path: str, exclude: Iterable[str]) -> SkipReason | None:
    """Why a file needs no reader. A name that only looks generated or minified is no reason."""
    if matches(path, exclude):
        return SkipReason.EXCLUDED
    if name_of(path) in _LOCKS:
        return SkipReason.LOCK
    if _suffix(path) in _MEDIA:
        return SkipReason.MEDIA
    return None


def is_tool_output(path: str) -> bool:
    return matches(name_of(path), _TOOL_OUTPUT)


def is_code(path: str) -> bool:
    return _suffix(path) in _SOURCE


def is_test_file(path: str) -> bool:
    """A test, or a fixture or helper of tests."""
    return matches(path, _TESTS)


def may_say_what_tests_run(path: str) -> bool:
    """A test, a script or a setting, as opposed to the product's code and its prose."""
    if is_test_file(path) or _suffix(path) in ("sh", "bash") or ".config." in path:
        return True
    return not is_code(path) and _suffix(path) not in ("md", "txt", "rst", *_MEDIA)


def is_key_file(path: str) -> bool:
    """Its values are secrets. `.env.example` has none, and `.env.ts` is code."""
    name, suffix = name_of(path), _suffix(path)
    if suffix in _SAMPLES or suffix in _CODE:
        return False
    if name in _KEY_FILES or suffix in _KEY_SUFFIXES:
        return True
    return name.startswith((".env.", ".env-", ".env_", "id_rsa", "id_ed25519", "id_ecdsa"))


def lists_dependencies(path: str) -> bool:
    name = name_of(path)
    if name in _MANIFESTS or name in _LOCKS or name.endswith((".lock", ".csproj", ".gemspec")):
        return True
    return "requirements" in path.lower() and name.endswith((".txt", ".in"))
