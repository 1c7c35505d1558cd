"""What a path tells about a file: its kind, and the part of the repository it belongs to."""

import re
from enum import StrEnum
from functools import lru_cache

from agentnote_core.provenance.generated import looks_generated

# Some patterns take quadratic time, so an absurd path is judged by its start.
LONGEST_PATH = 1024


class Kind(StrEnum):
    WORKFLOW = "CI workflows"
    LOCK = "Lock files"
    DEPENDENCY = "Dependency and build files"
    GENERATED = "Generated"
    TEST = "Tests"
    MIGRATION = "Migrations"
    INFRASTRUCTURE = "Infrastructure"
    SOURCE = "Source"
    DOCS = "Docs"
    ASSET = "Assets"
    OTHER = "Configuration and other files"


# The first match wins, so a workflow or dependency file is never taken for a generated one.
_PATTERNS = {
    Kind.WORKFLOW: r"""^\.github/(workflows|actions)/ | ^\.(circleci|buildkite|woodpecker|ci)/
        | (^|/)(\.gitlab-ci\.yml|Jenkinsfile|(azure|bitbucket)-pipelines\.yml|\.travis\.yml|action\.ya?ml
               |cloudbuild\.ya?ml|bitrise\.yml|codemagic\.yaml|Fastfile)$""",
    Kind.LOCK: r"""(\.lock|\.lockb|\.lockfile|\.lock\.(json|hcl)|-lock\.(json|yaml))$
        | (^|/)(go(\.work)?\.sum|Package\.resolved|npm-shrinkwrap\.json)$""",
    Kind.DEPENDENCY: r"""(^|/)(package\.json|pyproject\.toml|setup\.(py|cfg)|Pipfile
        |(requirements|constraints)[\w.-]*\.(txt|in)
        |requirements/[\w.-]+\.(txt|in)|environment\.ya?ml|go\.(mod|work)|Cargo\.toml|pom\.xml
        |(build|settings)\.gradle(\.kts)?
        |build\.sbt|libs\.versions\.toml|gradle-wrapper\.properties|Gemfile|composer\.json|pubspec\.yaml|Podfile|Cartfile
        |Package\.swift|mix\.exs|deno\.jsonc?|Chart\.yaml|MODULE\.bazel|vcpkg\.json|conanfile\.(txt|py)|\.gitmodules
        |Directory\.Packages\.props)$ | \.([cf]sproj|gemspec|podspec)$ | (^|/)\.yarn/(patches|plugins|releases)/""",
    Kind.GENERATED: r"""(^|/)(dist|node_modules|__generated__)/ | \.(min|bundle)\.(js|css)$ | _pb2(_grpc)?\.pyi?$
        | (^|/)zz_generated[\w.]*\.go$ | \.(Designer|g)\.cs$""",
    Kind.TEST: r"""(^|/)(tests?|__tests__|__snapshots__|spec|e2e|testdata|\w*Tests|[a-z]+Test|integration_test|cypress)/
        | (^|/)(test_[^/]*|conftest\.py|tests\.(py|rs))$ | [._-](test|spec|tftest)\.\w+$
        | [a-z0-9](Tests?|IT|Spec)\.(java|kt|scala|groovy|swift|m|cs|php)$""",
    Kind.MIGRATION: r"""(^|/)(\w*[Mm]igrations?|db/migrate|alembic/versions|db/changelog)/.*(?<!\.md)(?<!\.mdx)$
        | (^|/)V\d[\d._]*__\w+\.sql$""",
    Kind.INFRASTRUCTURE: r"""\.(tf|tfvars|hcl|bicep|nix|service)$ | (^|/)(Dockerfile|Containerfile)[^/]*$
        | \.[Dd]ockerfile$ | (^|/)((docker-)?compose[\w.-]*|kustomization|serverless)\.ya?ml$
        | (^|/)(k8s|kubernetes|helm|charts|ansible|terraform|deploy|infra|manifests)/.*\.(ya?ml|json|tpl|j2|conf)$""",
    Kind.SOURCE: r"""\.(py|pyi|go|rs|java|kts?|scala|groovy|clj|swift|mm?|dart|[cm]?[jt]sx?|vue|svelte|astro|rb|php
        |cs|fs|c|cc|cpp|h|hpp|exs?|erl|hs|ml|lua|pl|r|jl|zig|sh|bash|ps1|sql|proto|graphql|s?css|html|sol)$""",
    Kind.DOCS: r"\.(mdx?|rst|adoc)$ | (^|/)(docs?/|(README|LICENSE|CHANGELOG|NOTICE)[^/]*$)",
    Kind.ASSET: r"\.(png|jpe?g|gif|svg|webp|ico|woff2?|ttf|otf|mp[34]|pdf)$ | \.xcassets/",
}
_KINDS = {kind: re.compile(pattern, re.VERBOSE) for kind, pattern in _PATTERNS.items()}

# Folders that only hold modules, so the name below them is the one that says something.
_CONTAINERS = frozenset(
    """packages apps crates services libs modules plugins features cmd internal pkg src lib Sources
    Tests charts environments envs roles terraform infra deploy android ios""".split()
)
_SOURCE_SET = re.compile(r"(?:^|/)src/\w+/(?:java|kotlin|scala|groovy|res|resources)/")


@lru_cache(maxsize=8192)
def kind_of(path: str) -> Kind:
    for kind, pattern in _KINDS.items():
        if pattern.search(path[:LONGEST_PATH]) or (kind is Kind.GENERATED and looks_generated(path)):
            return kind
    return Kind.OTHER


def module_of(path: str) -> str:
    """Return the folder that names the file's module, or nothing for a file at the top."""
    folders = path.split("/")[:-1]
    if source_set := _SOURCE_SET.search(path):
        return path[: source_set.start()] or "/".join(folders)
    depth = 1
    while depth < len(folders) and folders[depth - 1] in _CONTAINERS:
        depth += 1
    return "/".join(folders[:depth])
