from gitext.plans.approvals import delegations
from gitext.plans.claims.ledger import Claim
from gitext.project.records.kinds import AwayRecord


def test_a_claim_is_its_holders_however_a_clone_spells_their_address():
    claim = Claim(plan="p", nonce="0" * 16, owner="Me@x.test", actor="Me@x.test", taken=0, expires=1, refereed=False)

    assert claim.belongs_to("me@x.test", "me@x.test ")
    assert claim.replace(owner="bot").belongs_to("bot", "me@x.test")
    assert not claim.replace(owner="bot").belongs_to("Bot", "me@x.test")
    assert not claim.belongs_to("Me@x.test", "you@x.test")


def test_so_is_a_delegation():
    leave = AwayRecord(version=1, id="0" * 16, subject="", time="1", actor="Me@x.test ", until="3")

    assert delegations.in_force([leave], "me@x.test", "2") == leave
