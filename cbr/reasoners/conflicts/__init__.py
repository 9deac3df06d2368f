"""Which past cases conflict. Every audit reads this from one `Conflicts` value.

`base` computes everything from the tables of a definition's `opposed`. The other modules are
quicker ways for particular kinds of conflict, which the conformance tests hold to those tables.
"""
