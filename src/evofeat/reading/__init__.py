"""Read data files.

``formats`` opens a file as an ``OpenFile``: column names, and blocks of raw cells. ``inferred``
gives the cells the types that they show, ``trained`` the types that a model expects, and
``dataset`` picks out the label and the groups. Nothing is imported here, so that the command line
can list its options without loading pandas.
"""
