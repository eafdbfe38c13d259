"""The warnings that evofeat gives. Bad input raises a plain ``ValueError``."""


class EvofeatWarning(UserWarning):
    """Something about the data or the result that deserves a look."""


class NothingFoundWarning(EvofeatWarning):
    """The search found no formula or column better than chance."""


class LeakWarning(EvofeatWarning):
    """One column predicts the label almost perfectly, so it may have been derived from it."""


class TextWarning(EvofeatWarning):
    """A column of a frame holds numbers or dates as text."""


class MismatchWarning(EvofeatWarning):
    """A column of new rows seems to be written otherwise than it was in training."""
