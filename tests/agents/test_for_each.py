from fox_agents import for_each
from fox_agents.for_each import Kept


def test_what_is_made_is_kept_until_the_process_has_grown_too_much(monkeypatch):
    made = []
    monkeypatch.setattr(for_each, "available_memory", lambda: 1000)
    monkeypatch.setattr(for_each, "_memory_in_use", lambda: len(made))
    kept = Kept(lambda key: made.append(key) or -key)
    assert [kept(key) for key in [*range(300)] * 2] == [-key for key in range(300)] * 2
    assert len(made) == 300
    for key in range(300, 600):
        kept(key)
    kept(599), kept(0)
    assert made[600:] == [0]
