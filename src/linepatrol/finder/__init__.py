"""Find the parts of the line in an overview of the photo."""

from linepatrol.finder.looks import Finder, Parts

__all__ = ["Finder", "Parts"]
