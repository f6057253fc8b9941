"""A module for each area, whose `python`, `command` and `window` take `(clock, inputs)`."""
