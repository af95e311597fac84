import pytest
from hypothesis import given
from hypothesis import strategies as st
from recordings import GENERATION, ROBOTS, place_at, program_at, unpacked, write_swarm
from support import peak_memory

from geese_swarm.onboard.messages import Status
from geese_swarm.reporting.report.recording import MAX_MOMENTS, History, Recording
from geese_swarm.reporting.report.replay import PAGE_BYTES, Replay, Stage

SHARE = 0.0015  # so small that a short bag fills it as a long one fills a whole page


def recording_of(folder, share=SHARE, lockstep=True):
    replay = Replay("", Stage(8, 8, 0.1, 0.2, 100, ["randwalk"]), share)
    return Recording(folder / "bag", replay, lockstep, lambda adoption: None), replay


@pytest.fixture(scope="module")
def long_run(tmp_path_factory):
    return write_swarm(tmp_path_factory.mktemp("long") / "run", 10_000)


def test_memory_does_not_grow_with_the_bag(long_run, tmp_path):
    def peak(folder):
        return peak_memory(recording_of, folder)

    assert peak(long_run) < 1.15 * peak(write_swarm(tmp_path / "short", 2500))


def test_a_thinned_replay_spans_the_run_and_every_frame_is_still_true(long_run):
    packed = recording_of(long_run)[1].packed()
    head, frames, programs = unpacked(packed)
    assert len(packed) <= PAGE_BYTES * SHARE * 4 / 3
    assert head["stride"] > GENERATION
    assert [frame[0] for frame in frames] == list(range(0, 10_000, head["stride"]))
    for tick, _, _, robots, *_ in frames:
        assert robots[6] * head["unit"] == pytest.approx(place_at(1, tick)[0], abs=0.002)
        *_, latest = (change for change in head["changes"] if change[0] <= tick and change[1] == 1)
        assert programs[latest[2]] == program_at(1, tick)


def test_every_adoption_is_counted_however_thin_the_replay(long_run):
    each = 10_000 // GENERATION - 1
    assert recording_of(long_run)[0].gifts == {(ROBOTS[n - 1], ROBOTS[n]): each for n in range(3)}


def test_in_real_time_a_new_program_starts_on_the_next_tick(tmp_path):
    replay = recording_of(write_swarm(tmp_path / "run", 30), 1, lockstep=False)[1]
    assert sorted({change[0] for change in unpacked(replay.packed())[0]["changes"]}) == [
        0,
        GENERATION + 1,
    ]


@given(st.lists(st.tuples(st.sampled_from("ab"), st.integers(0, 5000)), min_size=1, max_size=80))
def test_the_history_shows_each_robots_latest_status_at_each_step(reports):
    history = History()
    reports.sort()  # one robot's reports come in order, but far behind another's
    for robot, tick in reports:
        history.add(robot, Status(format=1, tick=tick, grammar="g", program=None))
    moments = list(history)
    assert len(moments) <= MAX_MOMENTS + 1
    assert moments[-1][0] == max(tick for _, tick in reports)
    for now, standings in moments:
        expected = {robot: tick for robot, tick in reports if tick <= now}
        assert {robot: status.tick for robot, status in standings.items()} == expected
