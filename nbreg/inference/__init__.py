"""Tests, diagnostics, marginal effects and tables built on a fit."""
