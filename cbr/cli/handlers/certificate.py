"""The command `certificate`, which loads no reasoner and no solver."""


def certificate(given: Arguments) -> Reply:
    """Check a certificate, without a solver."""


    return checked_certificate(check_certificate(given.file, given.original or None))
