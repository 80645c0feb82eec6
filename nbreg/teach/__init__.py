"""Teaching aids: the derivation, the search, experiments, exercises and handouts."""
