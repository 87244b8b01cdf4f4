import pytest
from hypothesis import given
from hypothesis import strategies as st

from ensemble.guard.patch import patched_paths


@pytest.mark.parametrize(
    ("body", "paths"),
    [
        ("", []),
        ("*** Add File: notes/to do.md\n+x", ["notes/to do.md"]),
        ("*** Delete File: /p/a:b.py", ["/p/a:b.py"]),
        ("*** Update File: a\n*** Move to: b\n@@\n-1\n+2\n*** Delete File: c", ["a", "b", "c"]),
        ("*** Update File: a\n@@\n+1\n*** End of File\n*** Update File: a\n@@\n+2", ["a"]),
        ("  *** Add File: padded  \n+x\n\t*** Delete File: b", ["padded", "b"]),
        ("*** Add File: a\n+*** Add File: content", ["a"]),
        ("*** Add File: a\n+x\u2028*** Add File: content", ["a"]),
        ("*** Update File: a\n@@\n *** Delete File: context\n-*** Add File: removed", ["a"]),
        ("*** Add File:   ", []),
    ],
)
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_each_changed_path_is_named_once(body, paths, newline):
    patch = f"*** Begin Patch\n{body}\n*** End Patch\n".replace("\n", newline)
    assert patched_paths(patch) == paths


@given(st.lists(st.text() | st.sampled_from(["\n", "*** Add File:", "*** Update File: "])))
def test_any_text_gives_paths_taken_from_it(pieces):
    text = "".join(pieces)
    assert all(path and path in text for path in patched_paths(text))
