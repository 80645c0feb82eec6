"""`%lm`, `%%lm` and `%explore`, and the table from R's verbs to nbreg's."""
