"""MkDocs hooks that let the same pages serve on GitHub and in the built manual."""

import logging
import re
from pathlib import Path, PurePosixPath
from typing import Any

log = logging.getLogger("mkdocs.hooks.layout")

_LINK = re.compile(r"\[([^\]]+)\]\((\.\./[^)#]+)(#[^)]*)?\)")
_TABLE_ROW = re.compile(r"^\|.*", re.MULTILINE)
_CODE = re.compile(r"`[^`]*`")


def on_config(config: Any) -> None:
    """Expand the patterns in `nav`, so that a new page needs no entry."""
    docs = Path(config.docs_dir)
    sections = [pages for entry in config.nav for pages in entry.values() if type(pages) is list]
    named = {"index.md", *(name for pages in sections for name in pages)}

    def expanded(name: str) -> list[str]:
        if "*" not in name:
            return [name]
        return sorted({path.relative_to(docs).as_posix() for path in docs.glob(name)} - named)

    for pages in sections:
        pages[:] = [page for name in pages for page in expanded(name)]


def on_page_markdown(markdown: str, page: Any, config: Any, **_: Any) -> str:
    docs = Path(config.docs_dir).resolve()
    folder = docs / PurePosixPath(page.file.src_uri).parent

    def within_the_site(link: re.Match[str]) -> str:
        """The site has only docs/, so a link to another file of the repository becomes its path."""
        label, target = link[1], (folder / link[2]).resolve()
        if target.is_relative_to(docs):
            return link[0]
        if not (target.exists() and target.is_relative_to(docs.parent)):
            log.warning("%s links to %s, which does not exist", page.file.src_uri, link[2])
            return label
        path = target.relative_to(docs.parent).as_posix()
        return f"`{path}`" if label.strip("`/") == path else f"{label} (`{path}`)"

    def with_plain_bars(row: re.Match[str]) -> str:
        """GitHub needs a backslash before a bar in a table's code, and MkDocs would show it."""
        return _CODE.sub(lambda code: code[0].replace(r"\|", "|"), row[0])

    return _TABLE_ROW.sub(with_plain_bars, _LINK.sub(within_the_site, markdown))
