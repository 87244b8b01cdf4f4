"""What Codex 0.177.3 and Gemini CLI 0.72.0 tell no hook, but write into their transcripts."""

from __future__ import annotations

import os

from ensemble.core.formats.jsontext import format_json, parse_json
from ensemble.runtimes.wire import read_text

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ensemble.sessions.session import Session

_TAIL_BYTES = 256 * 1024
_UNREADABLE = (OSError, ValueError, LookupError, TypeError, AttributeError)


def _find_last(path: str, *marks: str) -> object:
    """Give the last entry that holds one of `marks`. Inside a text, their quotes are escaped."""
    if not os.path.isfile(path):
        return None
    with open(path, "rb") as file:
        file.seek(max(0, file.seek(0, os.SEEK_END) - _TAIL_BYTES))
        tail = file.read()
    at = max(tail.rfind(mark.encode()) for mark in marks)
    if at < 0:
        return None
    return parse_json(tail[tail.rfind(b"\n", 0, at) + 1 :].partition(b"\n")[0].decode())


def _read(record: object, key: str) -> object:
    return record.get(key) if isinstance(record, dict) else None


def find_codex_failure(session: Session) -> str:
    """Give the API error that has ended the session's turn, if one has."""
    try:
        entry = _find_last(session.transcript, '"type":"task_started"', '"type":"task_complete"')
    except _UNREADABLE:
        return ""
    if read_text(entry, "timestamp") < session.since:
        return ""
    return _unwrap(read_text(_read(_read(entry, "payload"), "error"), "message"))


def find_gemini_failure(path: str) -> str:
    """Give the API error that has just ended a turn, whose last event looks like any other."""
    try:
        entry = _find_last(path, '"type":"error"', '"type":"user"', '"type":"gemini"')
    except _UNREADABLE:
        return ""
    _, mark, message = read_text(entry, "content").partition("[API Error: ")
    is_error = mark and read_text(entry, "type") == "error"
    return _unwrap(message.strip().removesuffix("]")) if is_error else ""


def _unwrap(message: str) -> str:
    """An error's text may be the whole body of the service's response."""
    try:
        return read_text(_read(parse_json(message), "error"), "message") or message
    except ValueError:
        return message


def find_codex_workdir(path: str, call_id: str, command: str) -> str:
    """Give the folder in which the model asked for a command to run, or "" if that is not known."""
    try:
        # The entry of its output has the id too, but after other fields.
        mark = f',"call_id":{format_json(call_id)}'
        call = _read(_find_last(path, '}"' + mark), "payload")
        if arguments := read_text(call, "arguments"):
            return read_text(parse_json(arguments), "workdir")
        script = _read(_find_last(path, '"type":"custom_tool_call"'), "payload")
    except _UNREADABLE:
        return ""
    return _read_script(read_text(script, "input"), command)


def _read_script(script: str, command: str) -> str:
    """Most models call their tools from JavaScript. Only a folder that is spelt out is found."""
    spellings = (command, format_json(command)[1:-1])
    folders = set()
    for call in script.split("exec_command(")[1:]:
        for spelling in (f"{quote}{one}{quote}" for one in spellings for quote in "\"'`"):
            if spelling in call:
                _, _, rest = call.replace(spelling, "").partition("})")[0].partition("workdir")
                value = rest.lstrip("\"'").lstrip().removeprefix(":").lstrip()
                is_literal = value[:1] in ('"', "'")
                folders.add(value[1:].partition(value[0])[0] if is_literal else "")
    return folders.pop() if len(folders) == 1 else ""
