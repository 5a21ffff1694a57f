"""The review app: a local web page over a survey's store."""

from linepatrol.review.server import create_app, serve

__all__ = ["create_app", "serve"]
