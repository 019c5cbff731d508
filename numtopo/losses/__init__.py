"""The terms that compare a batch's codes with its data.

A term is a subclass of ``term.Term`` in a file of its own, with its kernel beside it, and a row in ``table``.
"""
