"""The rules of steering hold between machines."""

from concurrent.futures import ThreadPoolExecutor

from ensemble import EnsembleError


def test_one_machine_takes_an_offer_and_its_result_releases_the_next(fleet, north, south):
    lead = north.open()
    offer = lead.send("anyone", "Build", agent="pi", give=["src"])["messageId"]
    held = lead.send("reviewer", "Review", agent="pi", after=[offer], give=["src"])["messageId"]
    workers = {"alpha": north, "beta": south, "gamma": south}

    def try_ack(name):
        try:
            return workers[name].open().ack(offer, agent=name)["from"]
        except EnsembleError as error:
            return error.code, error.value

    with ThreadPoolExecutor(len(workers)) as pool:
        answers = list(pool.map(try_ack, workers))
    taker = lead.show(offer)["message"]["to"]
    assert answers == [name if name == taker else ("taken", taker) for name in workers]

    south.open().reassign(offer, "codex", agent="human")
    assert lead.done(offer, "Half", agent=taker)["late"]
    assert lead.inbox(agent="codex")["messages"][0]["messageId"] == offer
    south.open().done(offer, "Built", agent="codex")
    [delivered] = lead.inbox(agent="reviewer")["messages"]
    assert delivered["messageId"] == held and "> Built" in delivered["body"]
    assert [claim["agent"] for claim in south.open().claims().values()] == ["reviewer"]
    fleet.assert_in_step(north, south)
