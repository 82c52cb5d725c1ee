"""Write Praat's TextGrid."""

from praatio.utilities.textgrid_io import getTextgridAsStr

from diglot.annotation.results import Segmentation
from diglot.formats.tiers import MIN_INTERVAL_SECONDS, to_tiers


def to_textgrid(result: Segmentation) -> str:
    tiers = [tier for tier, _ in to_tiers(result)]
    ends = (interval.end for tier in tiers for interval in tier.intervals)
    domain = {"xmin": 0, "xmax": max(result.duration, MIN_INTERVAL_SECONDS, *ends)}
    tier_objects = [
        {
            "class": "TextTier" if tier.is_point_tier else "IntervalTier",
            "name": tier.name,
            "entries": [interval[tier.is_point_tier :] for interval in tier.intervals],
            **domain,
        }
        for tier in tiers
    ]
    grid = {"tiers": tier_objects, **domain}
    return str(getTextgridAsStr(grid, "long_textgrid", includeBlankSpaces=True))
