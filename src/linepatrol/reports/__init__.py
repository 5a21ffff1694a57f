"""What people see, written from stored results."""

from linepatrol.reports.html import write_report

__all__ = ["write_report"]
