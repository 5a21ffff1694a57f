"""Find the parts of the line in an overview of the photo."""

from linepatrol.finder.strings import StringFinder

__all__ = ["StringFinder"]
