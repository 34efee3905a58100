"""Keeping clear of other ships and of land: a filter on what the behaviours suggest."""
