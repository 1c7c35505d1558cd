"""Render Markdown with GitHub's own parser.

cmarkgfm's functions free neither the tree nor the HTML, which leaks about seven times the text on each call. So this
makes the same calls, and frees both.
"""

import ctypes

from cmarkgfm import _cmark, cmark

_OPTIONS = cmark.Options.CMARK_OPT_UNSAFE | cmark.Options.CMARK_OPT_GITHUB_PRE_LANG

cmark.core_extensions_ensure_registered()
_EXTENSIONS = list(map(cmark.find_syntax_extension, ("table", "autolink", "tagfilter", "strikethrough", "tasklist")))
_free_tree, _free = ctypes.CDLL(_cmark.__file__).cmark_node_free, ctypes.CDLL(None).free


def to_html(markdown: str) -> str:
    """Raw HTML passes through."""
    parser = cmark.parser_new(_OPTIONS)
    try:
        for extension in _EXTENSIONS:
            cmark.parser_attach_syntax_extension(parser, extension)
        cmark.parser_feed(parser, markdown.replace("\0", " "))
        tree = cmark.parser_finish(parser)
        html = _cmark.lib.cmark_render_html(tree, _OPTIONS, cmark.parser_get_syntax_extensions(parser))
    finally:
        cmark.parser_free(parser)
    text: bytes = _cmark.ffi.string(html)
    for release, pointer in ((_free_tree, tree), (_free, html)):
        release(ctypes.c_void_p(int(_cmark.ffi.cast("uintptr_t", pointer))))
    return text.decode()
