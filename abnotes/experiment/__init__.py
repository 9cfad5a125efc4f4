"""From a table or a file to a report: ``analyze`` and its parts."""
