"""Statistics, figures, tables and the report page."""
