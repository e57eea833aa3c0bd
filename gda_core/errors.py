"""The errors that users are meant to read: each names the value, the reason and the way out."""


class GdaError(Exception):
    """A problem whose message can be shown to the user as it is."""


class BadData(GdaError, ValueError):
    """The graphs or their file cannot be used."""


class BadSetting(GdaError, ValueError):
    """A setting is unknown, out of range, or does not fit the data."""


class DownloadFailed(GdaError):
    """A data set could not be fetched."""


class StoreError(GdaError):
    """Something in the store is missing, damaged or cannot be written."""


class TrainingFailed(GdaError):
    """Training started and could not finish."""


class Cancelled(GdaError):
    """The user stopped the work."""


class DeviceLost(TrainingFailed):
    """A CUDA error after which this process can compute nothing more on its GPU."""
