"""Inquiries run the analyses that one question needs, once, and have `cbr.present` word the
results. The command line and the HTML report both ask through them."""
