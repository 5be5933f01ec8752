"""Where sites come from: lists, logs, and the Open Directory's pages and dumps. A source yields entries."""
