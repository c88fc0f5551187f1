"""The dates of result files. Dates are seconds since 1970, and ages are seconds."""

import math
from datetime import datetime, timezone

from hipperf.results.model import Json

DAY = 86400.0
UNDATED = -math.inf  # so a file without a date is older than any with one


def recorded_date(context: Json) -> float:
    try:
        date = datetime.fromisoformat(context["date"].replace("Z", "+00:00"))
        return date.replace(tzinfo=date.tzinfo or timezone.utc).astimezone(timezone.utc).timestamp()
    except (KeyError, AttributeError, ValueError, OverflowError):
        return UNDATED


def day(date: float) -> str | None:
    """Returns a date such as 2026-06-01, in UTC."""
    return None if date == UNDATED else f"{datetime.fromtimestamp(date, timezone.utc):%Y-%m-%d}"
