"""The command `certificate`, which loads no reasoner and no solver."""

from typing import cast

from cbr.certificates.opening import check_certificate
from cbr.cli.arguments import Arguments
from cbr.cli.code import named
from cbr.definitions.properties import PropertyLike
from cbr.present.answers.certificate import checked_certificate
from cbr.present.text.reply import Reply


def certificate(given: Arguments) -> Reply:
    """Check a certificate, without a solver."""

    property = cast(PropertyLike, named(given.property_name)) or None
    model, against = (named(name) if name else None for name in (given.model, given.against))
    if given.cautious and model is not None:
        from cbr.reasoners.cautious import cautious  # which loads every reasoner

        model = cautious(model)
    checked = check_certificate(
        given.file, given.original or None, model=model, against=against, property=property
    )
    return checked_certificate(checked)
