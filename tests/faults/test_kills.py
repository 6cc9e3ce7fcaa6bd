from tests.faults.soak import VICTIMS, Soak


def test_no_kill_loses_a_message_sticks_a_session_leaves_a_process_or_touches_the_repository(world):
    soak = Soak(world, seed=7)
    assert list(soak.run(10))[-1] == 10
    assert [soak.tally[victim] for victim in VICTIMS] == [2] * 5 and soak.tally["acknowledged messages"] >= 20
