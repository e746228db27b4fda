"""A model in HTML, for a notebook and for the report."""
