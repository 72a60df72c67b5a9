from .subjects import prepare
from .subjects import subject_of as name_of

__all__ = ["name_of", "prepare"]
