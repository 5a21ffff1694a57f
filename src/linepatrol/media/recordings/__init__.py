"""Videos and ROS bags as moments in time. Their libraries are extras, so each is imported when it is needed."""

from linepatrol.media.recordings.moments import Moment, Sample, sampled
from linepatrol.media.recordings.opening import Recording, is_recording

__all__ = ["Moment", "Recording", "Sample", "is_recording", "sampled"]
