"""The fields of the index. A term's weight in an entry is worked out once, when it is built."""

PROMINENT = "prominent"  # the terms that an entry has outside its body
IN_PASSING = "body"  # those that it has only there
SPELLING = "spelling"  # its prominent words, as they are written
AREA = "area"
