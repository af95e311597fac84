"""The rule language of state machines, which foraging and missions speak with their own words."""
