"""From the model back to text: as written, or in llc's layout."""
