"""Builds a cell from a registry export, by the sampling protocol of Multi-Legal-Bench."""
