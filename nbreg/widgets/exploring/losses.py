"""What an edit takes out of the model without having been asked to, in words."""

from __future__ import annotations

from collections.abc import Iterator

from nbreg.design.editing import Editor
from nbreg.design.terms import expand
from nbreg.errors import listing
from nbreg.language.syntax import joined
from nbreg.model.vcov import Classical, Vcov


def _parts(editor: Editor) -> Iterator[tuple[str, frozenset[str], str]]:
    """Each term's role, its columns and its text."""
    formula = editor.formula
    sides = {"endogenous term": formula.endogenous, "instrument": formula.instruments}
    roles = {role: expand(formula.response, side, ()).terms for role, side in sides.items() if side}
    roles["term"] = editor.terms.terms
    roles["fixed effect"] = tuple((effect,) for effect in formula.effect_list)
    for role, terms in roles.items():
        for node in (joined(":", list(term)) for term in terms):
            yield role, frozenset(node.names), node.text


def lost_terms(before: Editor, after: Editor, asked: set[str]) -> str:
    """`asked` are the columns that the edit is about. A term may change its form unremarked."""
    left = {(role, names) for role, names, _ in _parts(after)}
    moved = {names for role, names in left if "term" in role and asked <= names}
    lost = [
        f"the {role} `{text}`"
        for role, names, text in _parts(before)
        if (role, names) not in left and names != asked and names not in moved
    ]
    return f"That also takes out {listing(lost)}. Undo goes back." if lost else ""


def replaced_errors(before: Vcov, after: Vcov) -> str:
    """Clusters have a picker of their own, so it and the menu can overrule each other."""
    if before.clusters and not after.clusters:
        names = listing(cluster.text for cluster in before.clusters)
        return f"These standard errors take no clusters, so they no longer cluster by {names}."
    if after.clusters and not before.clusters and before.kind not in (Classical().kind, after.kind):
        return f"Clustered standard errors take the place of {before.label} ones."
    return ""
