"""What a session remembers of the last thing that the person typed."""

from ensemble.sessions.session import Memo


class TaskMemo(Memo):
    # The id that its task has, or will have once it changes something.
    task_id: str = ""
    is_task_filed: bool = False
    # The prompt's time and its redacted start. The words go when they are filed or the turn ends.
    task_since: str = ""
    task_words: str = ""
    # The journal's length at the prompt, or at the task's last step if that came later.
    task_seq: int = 0
    # Its task is over, so only a further change has to be recorded.
    is_task_over: bool = False
