from geese_swarm import api

TASK = api.load_config("demo").make_task()


def test_sentences_give_each_chance_and_the_rules_that_come_first():
    assert TASK.sentences("""
        in randwalk do 0.1 tonest 0.5 drop_food;
        in randwalk do 0.7 sendsignals 1.0 want_food;
        in tonest if on_nest do 1.0 randwalk;
        in tonest if !on_nest do 0.5 tosource;
        in randwalk sendsignals tosource do 0.2 tonest;
        in randwalk sendsignals tosource tonest if on_source do 1.0 !want_food;
    """) == [
        "When wandering: head for the nest (10% of ticks); set drop_food (50% of ticks).",
        "When wandering: signal (70% of ticks), unless rule 1 fires; set want_food.",
        "When heading for the nest, if it is on the nest: wander.",
        "When heading for the nest, if it is off the nest: head for the source (50% of ticks).",
        "Always: head for the nest (20% of ticks), unless rule 2 fires.",
        "Whenever it is on the source: clear want_food, unless rule 2 fires.",
    ]
