"""Edits of files that the host holds itself, as in a sandbox. Nothing here touches a disk."""

from collections.abc import Callable
from typing import AnyStr, Unpack

from ._bridge import call
from .errors import ToolError
from .options import RequestOptions
from .plan import Plan
from .reply import Reply, with_reply
from .results import Symbol


def apply_text(before: AnyStr, reply: Reply, **options: Unpack[RequestOptions]) -> AnyStr:
    """One file's new text. The reply may call the file anything, but may edit no second one."""
    arguments = with_reply(reply, options)
    try:
        # As bytes it goes beside the JSON, and need not be escaped.
        arguments["before"] = before.encode() if isinstance(before, str) else before
        after = call("files.apply_text", arguments, is_pure=True).blob or b""
        return after.decode() if isinstance(before, str) else after
    except UnicodeEncodeError as error:
        raise ToolError._invalid("malformed", f"`before` is not valid Unicode: {error}") from error
    except UnicodeDecodeError as error:
        raise ToolError._invalid("encoding", "the new text is not UTF-8; pass bytes") from error


def prepare_from(
    read: Callable[[str], str | bytes | None], reply: Reply, **options: Unpack[RequestOptions]
) -> Plan:
    """Plans a reply on the files that `read` gives, or None for one that does not exist.

    `read` is asked once for each file that the reply names, and never for a path outside the root.
    """
    request = call("files.needed", with_reply(reply, options))
    files = {path: content for path in request.json if (content := read(path)) is not None}
    engine = call("open.memory", {"files": files}).handle
    return Plan(call("engine.prepare", {"engine": engine, "reply": request.handle}))


def outline(path: str, text: str) -> list[Symbol]:
    """The definitions in `text`, whose language the name in `path` tells."""
    return call("files.outline", {"path": path, "text": text}).of(list[Symbol])
