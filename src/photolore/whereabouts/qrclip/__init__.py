"""QR-CLIP: several views of a photo retrieve knowledge, and a relevance module weighs it."""

from photolore.whereabouts.qrclip.settings import Decoding, QrClipError, Settings
from photolore.whereabouts.qrclip.trained import Trained, load_trained

__all__ = ["Decoding", "QrClipError", "Settings", "Trained", "load_trained"]
