"""Whether a session has been told in full how to take mail from the person."""

from __future__ import annotations

from ensemble.sessions.session import Memo


class CautionMemo(Memo):
    # Every start sets it afresh, since a compaction takes the words out of the model's context.
    is_cautioned: bool = False
