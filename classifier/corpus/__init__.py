"""Folders, tables and archives as examples to train on or to classify."""
