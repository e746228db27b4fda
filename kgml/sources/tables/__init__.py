"""Tables as sources, and tables of labels and entities."""
