"""Read data files.

A reader for each format turns a file into a ``Source`` of raw cells (``formats``). ``columns``
gives the cells their types, and ``dataset`` picks out the label and the groups. Nothing is
imported here, so that the command line can list its flags without loading pandas.
"""
