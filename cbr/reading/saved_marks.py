"""What writing leaves in a file for reading to find."""

WRITER = "bcl-cbr"  # as a workbook names the program that saved it last
# In CSV an apostrophe keeps a spreadsheet from running text as a formula. Reading takes it off.
ESCAPED_TEXT = r"^'('*[=+\-@\t\r])"
