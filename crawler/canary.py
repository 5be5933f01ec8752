"""How a crawl can tell that its resolver applies one of our lists.

Lists that answer NXDOMAIN for their entries also answer this name with the null address. No other resolver does.
"""

CANARY = "canary.bayescrawl.test"
CANARY_ADDRESS = "0.0.0.0"
