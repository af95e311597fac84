from geese_swarm import api

TASK = api.load_config("demo").make_task()


def test_sentences_give_the_chances_that_are_left_after_earlier_actions():
    assert TASK.sentences("""
        in randwalk do 0.1 tonest 0.5 drop_food;
        in randwalk do 0.7 sendsignals 1.0 want_food;
        in tonest if on_nest do 1.0 randwalk;
        in tonest do 0.5 tosource 0.5 dropcues;
        in tonest if on_nest do 1.0 pickcues;
    """) == [
        "When wandering: head for the nest (10% of ticks); set drop_food (50% of ticks).",
        "When wandering: signal (63% of ticks, as rule 1 comes first); set want_food.",
        "When heading for the nest, if it is on the nest: wander.",
        "When heading for the nest: head for the source (0% to 50% of ticks, as rule 3 comes "
        "first); drop cues (0% to 25% of ticks, as rule 3 comes first).",
        "When heading for the nest, if it is on the nest: read cues (never, as rules 3 and 4 come "
        "first).",
    ]
