"""The teaching instruments' statistics: the derivation, numerical minimisation and the Monte Carlo."""
