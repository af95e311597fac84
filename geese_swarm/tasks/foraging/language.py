"""Foraging's words for the rule language."""

from geese_swarm.tasks.rules.language import Vocabulary

_DOING = {
    "randwalk": ("wandering", "wander"),
    "tosource": ("heading for the source", "head for the source"),
    "tonest": ("heading for the nest", "head for the nest"),
    "dropcues": ("dropping cues", "drop cues"),
    "pickcues": ("reading cues", "read cues"),
    "sendsignals": ("signalling", "signal"),
    "recsignals": ("listening", "listen"),
}
_HOLDING = {
    "has_food": ("it is empty-handed", "it carries food"),
    "on_nest": ("it is off the nest", "it is on the nest"),
    "on_source": ("it is off the source", "it is on the source"),
    "drop_food": None,
    "want_food": None,
    "on_signals": ("it hears no signal", "it hears a signal"),
    "on_cues": ("it is on no cue", "it is on a cue"),
}

# Food is delivered before the conditions are read, and the source never touches the nest.
_NEVER = "on_nest has_food", "on_nest on_source"
_CAUSES = {"on_signals": "sendsignals", "on_cues": "dropcues"}

VOCABULARY = Vocabulary(_DOING, _HOLDING, _NEVER, _CAUSES)
