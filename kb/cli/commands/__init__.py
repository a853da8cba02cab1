"""A module for each command, with SUMMARY, DETAILS, add_arguments() and run().

`kb --help` imports them all, so slow imports go inside run().
"""
