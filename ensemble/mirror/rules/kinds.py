"""What a message can be. The order is that of the columns in the weights."""

MILESTONE_KINDS = ("accept", "claim", "run", "fact", "blocker", "result", "question", "finish")
NOISE_KINDS = ("teammate", "debate", "hypothesis", "cost", "scrollback", "topology", "narration")
KINDS = MILESTONE_KINDS + NOISE_KINDS
ASKING_KINDS = ("question", "blocker")

# These come from what happened, so the classifier has no column for them.
LAST_WORD = "last_word"
COMMIT = "commit"
PUSH = "push"
PULL_REQUEST = "pull_request"
ANSWERED = "answered"
DEED_KINDS = (COMMIT, PUSH, PULL_REQUEST)
