"""One reader per file format, and what they share. `gda_core.data.loading` is the way in.

A reader turns files into a `Listing`: a table with one row per graph, and a function that builds
the graphs. The preview and the choice of the label need only the table, so they never wait for
the slow part. `builder.finish` turns any listing into a `GraphSet`.
"""
