"""Numbers that print as what they stand for. To all but the printers they are plain floats."""

import datetime
import math

_EPOCH = datetime.datetime(1970, 1, 1)
_SECONDS_A_DAY = 86_400


class Pi(float):
    __slots__ = ()


PI = Pi(math.pi)


class Date(float):
    """A moment in UTC, to the second, counted in days since 1970-01-01."""

    __slots__ = ()

    @classmethod
    def nearest(cls, days: float) -> "Date":
        """Raises OverflowError outside the years 1 to 9999."""
        return cls._at(_moment(days))

    @classmethod
    def read(cls, text: str) -> "Date":
        moment = datetime.datetime.fromisoformat(text)
        if moment.microsecond:
            raise ValueError("A date has whole seconds.")
        return cls._at(moment.replace(tzinfo=None) - (moment.utcoffset() or datetime.timedelta()))

    @classmethod
    def _at(cls, moment: datetime.datetime) -> "Date":
        return cls((moment - _EPOCH).total_seconds() / _SECONDS_A_DAY)

    @property
    def iso(self) -> str:
        return _moment(self).isoformat(" ").removesuffix(" 00:00:00")


def _moment(days: float) -> datetime.datetime:
    return _EPOCH + datetime.timedelta(seconds=round(days * _SECONDS_A_DAY))
