def test_a_shared_ledger_refuses_to_redact_and_says_why(north):
    sent = north.send("pi", "codex", "The word is swordfish")
    before = north.journal.read_bytes()
    refusal = north.run("redact", sent, "swordfish", code=1).stderr
    assert "other machines" in refusal and north.journal.read_bytes() == before
