"""The base of every error that photolore raises on purpose."""


class PhotoloreError(Exception):
    """Something the user can act on. The message names the cause and, where known, the fix."""
