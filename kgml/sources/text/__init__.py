"""Text as a source: from documents to a graph of the pairs that they mention."""
