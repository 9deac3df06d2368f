"""The command `certificate`, which loads no reasoner and no solver."""

from cbr.certificates.opening import check_certificate
from cbr.cli.arguments import Arguments
from cbr.present.answers.certificate import checked_certificate
from cbr.present.text.reply import Reply


def certificate(given: Arguments) -> Reply:
    """Check a certificate, without a solver."""

    return checked_certificate(check_certificate(given.file, given.original or None))
