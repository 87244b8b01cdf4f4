"""What a message can be. The order is that of the columns in the weights."""

MILESTONE_KINDS = ("accept", "claim", "run", "fact", "blocker", "result", "question", "finish")
NOISE_KINDS = ("teammate", "debate", "hypothesis", "cost", "scrollback", "topology", "narration")
KINDS = MILESTONE_KINDS + NOISE_KINDS
