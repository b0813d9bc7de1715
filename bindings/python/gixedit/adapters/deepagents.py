"""For LangChain's deepagents: `create_deep_agent(backend=Backend(Engine(".", mount="/")))`."""

import base64
import posixpath
from typing import Any

from deepagents.backends import protocol as p
from deepagents.backends.utils import (
    compile_grep_include_glob,
    create_file_data,
    slice_read_response,
)

from .. import Engine, Listed, ToolError

# A receipt lists no more places than this for one edit.
_MAX_MATCHES = 1000
_CODES = {"no_file": p.FILE_NOT_FOUND, "outside_root": p.INVALID_PATH, "malformed": p.INVALID_PATH}


class Backend(p.BackendProtocol):
    """The agent's files, in which `/` is the engine's root."""

    def __init__(self, engine: Engine) -> None:
        try:
            is_mounted = engine.resolve("/file") == "file"
        except ToolError:
            is_mounted = False
        if not is_mounted:
            raise ValueError('deepagents uses virtual paths, so open the engine with mount="/"')
        self._engine = engine

    def ls(self, path: str) -> p.LsResult:
        try:
            listing = self._engine.list(path, depth=1, include_ignored=True)
        except ToolError as error:
            return p.LsResult(error=_told(error))
        return p.LsResult(entries=[_info(entry) for entry in listing.entries])

    def read(self, file_path: str, offset: int = 0, limit: int = 2000) -> p.ReadResult:
        try:
            try:
                text = self._engine.view(file_path).text
            except ToolError as error:
                if error.reason != "binary":
                    raise
                content = base64.b64encode(self._engine.read(file_path)).decode()
                return p.ReadResult(file_data={"content": content, "encoding": "base64"})
        except ToolError as error:
            return p.ReadResult(error=_told(error))
        return slice_read_response(create_file_data(text), offset, limit)

    def glob(self, pattern: str, path: str | None = None) -> p.GlobResult:
        try:
            return p.GlobResult(matches=[_info(entry) for entry in self._files(path, pattern)])
        except (ToolError, ValueError) as error:
            return p.GlobResult(error=f"Error: {error}")

    def grep(
        self,
        pattern: str,
        path: str | None = None,
        glob: str | None = None,
        *,
        max_count: int | None = None,
    ) -> p.GrepResult:
        try:
            wanted = {entry.path for entry in self._files(path, glob)} if glob else None
            limit = None if glob else max_count
            found = self._engine.search(pattern, paths=[path or "/"], limit=limit)
        except (ToolError, ValueError) as error:
            return p.GrepResult(error=f"Error: {error}")
        matches = [
            p.GrepMatch(path=f"/{file.path}", line=line.line, text=line.text)
            for file in found.files
            if wanted is None or file.path in wanted
            for line in file.lines
        ]
        kept = matches[:max_count]
        return p.GrepResult(matches=kept, truncated=found.truncated or len(kept) < len(matches))

    def write(self, file_path: str, content: str) -> p.WriteResult:
        error = self._refusal({"op": "write", "path": file_path, "content": content})
        return p.WriteResult(error=_told(error)) if error else p.WriteResult(path=file_path)

    def edit(
        self, file_path: str, old_string: str, new_string: str, replace_all: bool = False
    ) -> p.EditResult:
        edit = {"op": "replace", "path": file_path, "old": old_string, "new": new_string}
        try:
            plan = self._engine.prepare({**edit, "all": replace_all})
            count = len(plan.matches)
            if count >= _MAX_MATCHES:
                # Asking for an occurrence past the last is refused with the number of them.
                beyond = self._refusal({**edit, "occurrence": 2**31}, dry_run=True)
                count = beyond.data.get("occurrences", count) if beyond else count
            self._engine.apply_plan(plan)
        except ToolError as error:
            return p.EditResult(error=_told(error))
        return p.EditResult(path=file_path, occurrences=count)

    def delete(self, file_path: str) -> p.DeleteResult:
        error = self._refusal({"op": "delete", "path": file_path, "recursive": True})
        return p.DeleteResult(error=_told(error)) if error else p.DeleteResult(path=file_path)

    def upload_files(self, files: list[tuple[str, bytes]]) -> list[p.FileUploadResponse]:
        def upload(path: str, content: bytes) -> p.FileUploadResponse:
            edit = {"op": "write", "path": path, "content": content}
            error = self._refusal(edit, match="exact")
            return p.FileUploadResponse(path, _code(error) if error else None)

        return [upload(*file) for file in files]

    def download_files(self, paths: list[str]) -> list[p.FileDownloadResponse]:
        def download(path: str) -> p.FileDownloadResponse:
            try:
                return p.FileDownloadResponse(path, self._engine.read(path))
            except ToolError as error:
                return p.FileDownloadResponse(path, error=_code(error))

        return [download(path) for path in paths]

    def _files(self, folder: str | None, glob: str) -> list[Listed]:
        """The files that match by the SDK's own rules, which differ from gixedit's."""
        matches, top = compile_grep_include_glob(glob), f"/{self._engine.resolve(folder or '/')}"
        files = (it for it in self._engine.list(folder or "/").entries if it.kind == "file")
        return [it for it in files if matches(_below(top, f"/{it.path}"))]

    def _refusal(self, edit: dict[str, Any], **options: Any) -> ToolError | None:
        try:
            self._engine.apply(edit, **options)
        except ToolError as error:
            return error
        return None


def _below(folder: str, path: str) -> str:
    return posixpath.basename(path) if path == folder else posixpath.relpath(path, folder)


def _info(entry: Listed) -> p.FileInfo:
    is_dir = entry.kind == "folder"
    return {"path": f"/{entry.path}{'/' * is_dir}", "is_dir": is_dir}


def _told(error: ToolError) -> str:
    quoted = error.nearest.text if error.nearest else error.preview
    return f"Error: {error.message}" + (f"\nThe file has:\n{quoted}" if quoted else "")


def _code(error: ToolError) -> str:
    other = p.PERMISSION_DENIED if error.type == "PERMISSION" else error.message
    return _CODES.get(error.reason, other)
