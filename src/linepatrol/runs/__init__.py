"""Feed frames to the inspector, and its results to the survey."""

from linepatrol.runs.batch import default_threads, inspect_files, inspect_into, list_inputs

__all__ = ["default_threads", "inspect_files", "inspect_into", "list_inputs"]
