"""The changed files, grouped by kind and module."""

from collections import Counter, defaultdict

from agentnote_core.report.paths import Kind, module_of
from agentnote_core.report.quoting import count, span
from agentnote_core.report.story import Story

MAX_NAMED_FILES = 40
_MAX_AREAS = 12
_MAX_FOLDERS = 4


def changed_areas(story: Story, named: int) -> list[str]:
    """Return a line for each area, naming the `named` largest AI-touched files and counting the others by folder."""
    shown, by_ai = set(story.ai_files[:named]), set(story.ai_files)
    lines = []
    for (kind, module), paths in _group(story, _MAX_AREAS if named > 10 else 0).items():
        parts = [", ".join(span(path) for path in paths if path in shown)]
        if rest := [path for path in paths if path in by_ai and path not in shown]:
            parts.append(f"{len(rest)} {'more ' if parts[0] else ''}by AI in {_folders(rest, named)}")
        if others := [path for path in paths if path not in by_ai]:
            parts.append(f"{count(len(others), 'file')} not recorded as AI")
        lines.append(f"{kind}{f' in {span(module)}' if module else ''}: {'; '.join(filter(None, parts))}")
    return lines


def _group(story: Story, most: int) -> dict[tuple[Kind, str], list[str]]:
    """Group the paths, the weightiest area first; past `most` areas, modules give way to kinds alone."""
    weights = story.weights
    areas: dict[tuple[Kind, str], list[str]] = defaultdict(list)
    for path in weights.ranked(set(weights.kinds)):
        kind = weights.kinds[path]
        area = kind, module_of(path) if kind in (Kind.SOURCE, Kind.TEST, Kind.INFRASTRUCTURE) else ""
        areas[area if area in areas or len(areas) < most else (kind, "")].append(path)
    size = {area: round(sum(weights.files[path] for path in paths), 3) for area, paths in areas.items()}
    return {area: areas[area] for area in sorted(areas, key=lambda area: (area[0] is Kind.GENERATED, -size[area]))}


def _folders(paths: list[str], named: int) -> str:
    """Count paths by folder, cutting the folders shorter until they are few."""
    most = _MAX_FOLDERS if named > 10 else 1
    split = [path.split("/")[:-1] for path in paths]
    for depth in range(min(max(map(len, split)), 8), -1, -1):
        folders = Counter("/".join(parts[:depth]) or "." for parts in split)
        if len(folders) <= most or depth <= 1:
            break
    if len(folders) == 1:
        return span(f"{next(iter(folders))}/", 100)
    named_folders = [f"{span(f'{folder}/', 100)} ({number})" for folder, number in folders.most_common(most)]
    return ", ".join(named_folders) + (" and elsewhere" if len(folders) > most else "")
