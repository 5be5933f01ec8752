"""Turn runs into blocklists, and explain them.

`blocklist.publish` writes a list and `report.write_report` a report. All that is said of a site comes from
`standing.standing`.
"""
