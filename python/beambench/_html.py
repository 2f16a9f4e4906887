"""Small tables for a notebook. All text is escaped."""

import html
from collections.abc import Iterable, Sequence


def _cell(value: object, tag: str) -> str:
    text = f"{value:.6g}" if isinstance(value, float) else str(value)
    return f"<{tag}>{html.escape(text)}</{tag}>"


def table(caption: str, heads: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    head = f"<thead><tr>{''.join(_cell(name, 'th') for name in heads)}</tr></thead>" if heads else ""
    body = "".join(f"<tr>{''.join(_cell(value, 'td') for value in row)}</tr>" for row in rows)
    return f"<table>{_cell(caption, 'caption')}{head}<tbody>{body}</tbody></table>"
