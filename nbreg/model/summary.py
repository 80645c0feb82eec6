"""TEMPORARY: import from nbreg.present.summary."""

from nbreg.present.summary import Summary as Summary
