"""The run that every driver must pass."""

from .script import call, edit, read, say, shell, write


def check_neutral_steps(driver):
    project = driver.cwd
    (project / "old.py").write_text("a = 1\nb = 2\n")
    done = driver.run(
        write("new.txt", "written\n"),
        edit("old.py", "a = 1", "a = 3"),
        call(lambda request: (project / "late.txt").write_text("put there mid-run\n")),
        read("late.txt"),
        shell("echo answer-$((6 * 7)) | tee shell.txt"),
        say("All finished."),
    )
    assert (project / "new.txt").read_text() == "written\n"
    assert (project / "old.py").read_text() == "a = 3\nb = 2\n"
    assert (project / "shell.txt").read_text() == "answer-42\n"
    assert driver.saw("put there mid-run")
    assert driver.saw("answer-42")
    assert "All finished." in done.stdout
    assert driver.workspace.model.refused == []
