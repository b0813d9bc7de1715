from collections.abc import Callable
from typing import final

VERSION: str

@final
class Handle: ...

def call(
    verb: str,
    json: str,
    blobs: list[bytes],
    handles: list[Handle],
    is_cancelled: Callable[[], bool] | None,
    on_progress: Callable[[str], object] | None,
) -> tuple[bool, str, bytes | None, Handle | None]: ...
def command(arguments: list[str]) -> int: ...
def before_fork() -> None: ...
def after_fork_in_parent() -> None: ...
def after_fork_in_child() -> None: ...
