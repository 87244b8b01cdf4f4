"""In the tables a path is relative to /p; `/**` marks a recursive write and `glob:` a pattern."""

import pytest

from ensemble.guard.shell import read_effects

PATCH = "*** Begin Patch\n*** Update File: a\n*** Move to: b\n@@\n-1\n+2\n*** End Patch"

WRITES = {
    "echo x > a": ["a"],
    "echo x>>a 2>b &>c >|d 3<>e >&f &>>g": list("abcdefg"),
    "> 'a b' >\"c d\" >e\\ f >$'g\\'h'": ["a b", "c d", "e f", "g'h"],
    "echo a#b > c # > d": ["c"],
    "make 2>&1 | tee -a log /dev/stderr": ["log"],
    "sed -i s/a/b/ a b": ["a", "b"],
    "sed -Ei.bak -e s/a/b/ -f script a": ["a"],
    "sed s/a/b/ a --in-place": ["a"],
    "sed -i '' s/a/b/ a": ["a"],
    'sed -i "s/$old/b/" a': ["a"],
    "perl -0pi -e s/a/b/ a": ["a"],
    "perl -i.bak -Mstrict fix.pl a": ["a"],
    "cp a b": ["b"],
    "cp -a a b": ["b/**"],
    "cp -t d a b": ["d"],
    "mv a b": ["a/**", "b/**"],
    "mv a.{txt,md}": ["a.txt/**", "a.md/**"],
    "ln -s /etc/hosts a": ["a"],
    "install -m 644 a b": ["b"],
    "rm -f a -- -r": ["a", "-r"],
    "rm d -rf": ["d/**"],
    "/bin/rm a; \\rm b; 'rm' c; unlink d": list("abcd"),
    "rm *.py '*.md' a[12] b[": ["glob:*.py", "*.md", "glob:a[12]", "b["],
    "cd '[id]' && rm '?'*": ["glob:[[]id]/[?]*"],
    "rm {a,b}/{c,d} '{e,f}' g{1..3}": ["a/c", "a/d", "b/c", "b/d", "{e,f}"],
    "touch -r model -d now a": ["a"],
    "truncate -s 0 a": ["a"],
    "dd if=a of=~/b": ["/home/u/b"],
    "git mv a b": ["a/**", "b/**"],
    "git -C d rm -r a '*.py'": ["d/a/**", "glob:d/*.py/**"],
    f"cd d && apply_patch <<'EOF'\n{PATCH}\nEOF": ["d/a", "d/b"],
    f"cat <<EOF | apply_patch\n{PATCH}\nEOF": ["a", "b"],
    f"apply_patch '{PATCH}'": ["a", "b"],
    "cd d; touch a; cd ..; touch b; cd -; touch c; cd; touch e": ["d/a", "b", "d/c", "/home/u/e"],
    "pushd d; touch a; popd; touch b": ["d/a", "b"],
    "(cd d; touch a) > b; touch c": ["d/a", "b", "c"],
    "cd d | cat; cd e & touch a": ["a"],
    "cd d > a": ["a"],
    "cd $X; touch a //b": ["/b"],
    'touch ~/a "$HOME/b" ${PWD}/c $(pwd)/d "~/e"': ["/home/u/a", "/home/u/b", "c", "d", "~/e"],
    "rm $X a/$Y ${Z:-b} $1 ~other/c d": ["d"],
    'f="a b"; rm $f "$f"': ["a", "b", "a b"],
    "f=a; for f in $(ls); do rm $f; done > b": ["b"],
    "f=a true; rm $f": [],
    "f=a; f+=b; rm $f": [],
    "A=1 env -u B -C d C=2 sudo -u me timeout -s KILL 5 nice -n 1 rm a": ["d/a"],
    "uv run --with x rm a": ["a"],
    "bash -euo pipefail -lc 'cd d && rm a' > b; rm c": ["b", "d/a", "c"],
    "bash <<'EOF'\nrm a\nEOF": ["a"],
    "eval 'cd d;' rm a; rm b": ["d/a", "d/b"],
    'echo "$(rm a)" `rm b` <(rm c) > >(tee d)': list("abcd"),
    "cat > a <<EOF\nrm b > c\n$(rm d)\nEOF\nrm e": ["d", "a", "e"],
    "cat <<-'A' <<B\n\t$(rm a)\n\tA\nrm b\nB\nrm c": ["c"],
    "git commit -m \"$(cat <<'EOF'\nit's ) > a\nEOF\n)\" && rm b": ["b"],
    "if true; then rm a; else ! rm b; fi; { rm c; }": list("abc"),
    "x=$(case $y in rm) rm a;; b|c) rm d;; esac); rm e": ["a", "d", "e"],
    "f() { rm a; }; function g { rm b; }": ["a", "b"],
    "[[ a > b && c < d ]] > e && rm f": ["e", "f"],
    "rm a \\\n b": ["a", "b"],
    "rm a; echo 'unclosed": ["a"],
}

READS = [
    "cat a < b; grep -i x c; head d | sort",
    "echo 'x > a' \"rm b\" \\> c",
    "echo rm a",
    "ls >/dev/null 2>&1 >&2 3>&- <&0",
    "sed -n 1p a; sed -e -i a; sed -es/i/j/ a",
    "perl -Mstrict -Ilib -ne print a; perl fix.pl -i a",
    "dd if=a",
    "cp a; rm --help a; install -d a",
    "command -v rm a; sudo -l rm a; uv add rm a",
    "bash -n -c 'rm a'; bash script.sh <<< 'rm a'",
    "python - <<EOF\nif a > b: print('rm c')\nEOF",
    "echo $((1 > 2)); ((a > b)); list=(rm a)",
    "git rm --cached a; git rm -n a; git mv --dry-run a b; git diff -- a",
]


def shown(write):
    return "glob:" * write.glob + write.path.removeprefix("/p/") + "/**" * write.recursive


@pytest.mark.parametrize(("command", "paths"), WRITES.items())
def test_written_paths_are_found(command, paths):
    assert [shown(write) for write in read_effects(command, "/p", "/home/u").writes] == paths


@pytest.mark.parametrize("command", READS)
def test_reading_is_not_writing(command):
    assert read_effects(command, "/p", "/home/u").writes == []


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("cp a file", ["/p/file"]),
        ("cp x/a b/ $X/c $Y dir", ["/p/dir/a", "/p/dir/b", "/p/dir/c"]),
        ("cp x/*.py dir", ["/p/dir/match.py"]),
        ("cp -r x/. dir", ["/p/dir"]),
        ("cp -rT x dir", ["/p/dir"]),
        ("ln -sfn x dir", ["/p/dir"]),
        ("ln -s x/a", ["/p/a"]),
    ],
)
def test_the_caller_settles_what_a_destination_means(command, paths):
    (write,) = read_effects(command, "/p", None).writes
    is_folder = {"/p", "/p/dir"}.__contains__
    assert write.targets(is_folder, lambda pattern: [pattern.replace("*", "match")]) == paths
