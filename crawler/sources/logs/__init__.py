"""Query and proxy logs. Only hosts leave this package: a URL can act on someone's account, and a client is a person."""
