"""Feed frames to the inspector, and its results to the survey."""

from linepatrol.runs.batch import RunOptions, inspect_files, inspect_into, list_inputs
from linepatrol.runs.photos import default_threads, threads_for

__all__ = ["RunOptions", "default_threads", "inspect_files", "inspect_into", "list_inputs", "threads_for"]
