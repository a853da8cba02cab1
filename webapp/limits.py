"""What one request may cost, where other people wait for the same process."""

from kb.scan.limits import Limits

LOG_BYTES = 200 * 2**20  # after unpacking
CODE = Limits(tokens=80_000, seconds=2)
