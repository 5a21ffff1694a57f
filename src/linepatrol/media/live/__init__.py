"""Streams, cameras and ROS topics, of which only the newest frame counts."""

from linepatrol.media.live.feed import Feed, Source
from linepatrol.media.live.opening import open_source

__all__ = ["Feed", "Source", "open_source"]
