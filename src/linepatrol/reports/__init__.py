"""What people see, written from the store."""

from linepatrol.reports.writing import compare, write_outputs, write_reports

__all__ = ["compare", "write_outputs", "write_reports"]
