"""How a vessel's people meet other ships, learned from the meetings in her tracks."""
