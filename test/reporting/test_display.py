from recordings import EVENTS

from geese_swarm.config import load_config
from geese_swarm.onboard.messages import Status
from geese_swarm.reporting.display import SwarmDisplay
from geese_swarm.reporting.events import events_in
from geese_swarm.reporting.palette import scenery_looks
from geese_swarm.storage.episodes import EpisodeSummary
from geese_swarm.storage.folder import SwarmSummary


def test_each_episode_has_its_prediction_after_its_events_and_before_the_corrections(capsys):
    config = load_config("demo", {"task.ticks": 100, "swarm.events": EVENTS})
    display, episodes = SwarmDisplay(config, minimised=False), []
    models = [{}, {"signal_range": 0.1}, {"signal_range": 0.105}]
    for number, (score, predicted) in enumerate([(30, 31.5), (2, 32), (25, None)]):
        status = Status(format=1, tick=0, grammar="g", program=None, model=models[number])
        display.update(100 * number + 101, 0, None, [status])  # scenes run ahead of the scores
        events = events_in(config, number)
        episodes.append(EpisodeSummary(score=score, predicted=predicted, events=events))
        display.episode_ended(number, episodes[-1])
    summary = SwarmSummary(ticks=300, wall_seconds=1, episodes=episodes, robots=[], complete=True)
    display.conclude("run", summary, None, [])
    assert capsys.readouterr().out.splitlines()[:10] == [
        "episode   1:     30  (predicted 31.5)",
        "  tick 100: signal_range 0",
        "episode   2:      2  (predicted   32)",
        "  the robots' model: signal_range 0.1",
        "  tick 250: robot_1 fails",
        "episode   3:     25",
        "",
        "Finished 300 ticks in 1 s.",
        "Episode scores:   30 |  2 | 25",
        "Predicted:      31.5 | 32 |  -",
    ]


def test_zones_whose_names_are_alike_differ_in_colour():
    looks = scenery_looks(["bin", "nib", "ibn", "black", "blue", "nest"])
    assert len({look.colour for look in looks.values()}) == 6
    assert looks["bin"].label and not looks["nest"].label
