"""A map as one HTML file. Python decides what it holds, and the scripts in ``assets/`` draw it with BokehJS."""

from numtopo.plot.pages.building import page, page_of_table

__all__ = ["page", "page_of_table"]
