"""The check of a certificate, in words."""

from __future__ import annotations

import json
from dataclasses import asdict
from typing import TYPE_CHECKING

from cbr.present.text.reply import Reply, status_of

if TYPE_CHECKING:
    from cbr.certificates.opening import Checked

# What a no and a yes mean, for each kind of question.
_MEANING = {
    "check": ("the cases conflict", "no cases conflict"),
    "verify": ("the property fails", "the property holds"),
    "verify-all": ("the property fails", "the property holds in the scope below"),
    "sat": ("the formula cannot be true", "the formula can be true"),
    "valid": ("the formula does not follow", "the formula follows"),
    "holds": ("the formula does not hold", "the formula holds"),
}


def checked_certificate(checked: Checked) -> Reply:
    """Say whether the certificate that was `checked` is valid, and what it certifies."""
    lines = [f"{'Valid' if checked.valid else 'Not valid'}: {checked.why}."]
    if checked.valid:
        asked = {
            key: value
            for key, value in checked.question.items()
            if (value or (key in ("case", "atoms") and value is not None)) and key != "models"
        }
        asked |= (
            {"models": checked.question["models"]}
            if asked["kind"] in ("sat", "valid") and "model" not in asked
            else {}
        )
        meaning = _MEANING[asked["kind"]][bool(checked.answer)]
        lines += [
            f"Question: {json.dumps(asked, ensure_ascii=False)}",
            f"Answer: {'yes' if checked.answer else 'no'}, {meaning}.",
        ]
        if checked.directions:
            lines[-1] = (
                f"{lines[-1][:-1]}, by the certificate's own directions or thresholds. Today"
                f" {checked.matched} teaches others, and may get another answer. The certificate"
                f" has: {json.dumps(checked.directions, ensure_ascii=False)}"
            )
        if checked.scope:
            lines.append(f"Scope: {checked.scope}.")
        if checked.reading:
            lines.append(
                f"The casebase was read with: {json.dumps(checked.reading, ensure_ascii=False)}"
            )
        if checked.matched:
            what = "cases are those" if checked.directions else "casebase is the one"
            lines.append(f"Its {what} in {checked.matched}.")
        elif "model" in asked and asked["kind"] != "verify-all":
            lines.append(
                "It is about the casebase and the directions stored inside it. Compare them with a"
                " file by --casebase FILE."
            )
    return Reply(asdict(checked), lines, status_of(checked.valid))
