"""TEMPORARY: import from nbreg.present.display."""

from nbreg.present.display import *  # noqa: F403
