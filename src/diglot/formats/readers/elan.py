"""Parse ELAN's annotation format, EAF."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import pairwise
from pathlib import Path
from urllib.parse import unquote, urlparse
from urllib.request import url2pathname
from xml.etree.ElementTree import Element, fromstring

import numpy as np

from diglot.annotation.results import Interval, Tier
from diglot.formats.document import Document, create_header
from diglot.formats.elan import CHANNEL_PROPERTY, DURATION_PROPERTY
from diglot.formats.readers.tiers import read_tiers
from diglot.utils.text_files import read_text

type Times = dict[str, tuple[float, float]]  # by annotation ID


def read_eaf(path: Path, tier: str | None) -> Iterator[Document]:
    root = fromstring(read_text(path).lstrip())
    slots = {
        slot.attrib["TIME_SLOT_ID"]: float(value) / 1000
        for slot in root.iter("TIME_SLOT")
        if (value := slot.get("TIME_VALUE"))
    }
    properties = {element.get("NAME"): element.text for element in root.iter("PROPERTY")}
    duration = max([float(properties.get(DURATION_PROPERTY) or 0), *slots.values()])
    annotations = {element: element.findall("ANNOTATION/*") for element in root.iter("TIER")}
    times = _resolve_times(list(annotations.values()), slots, duration)
    tiers = [
        Tier(
            element.attrib["TIER_ID"],
            tuple(
                Interval(
                    *times[child.attrib["ANNOTATION_ID"]], child.findtext("ANNOTATION_VALUE", "")
                )
                for child in children
            ),
        )
        for element, children in annotations.items()
    ]
    header = create_header(_find_media(root, path), duration)
    channel = int(properties.get(CHANNEL_PROPERTY) or 0) or None
    yield read_tiers(tiers, replace(header, channel=channel), tier)


def _resolve_times(
    tiers: Sequence[list[Element]], slots: dict[str, float], duration: float
) -> Times:
    """Return the interval of every annotation, resolving each tier after its parent."""
    times: Times = {}
    pending = [tier for tier in tiers if tier]
    while pending:
        is_ready = (
            all(
                child.get("ANNOTATION_REF", "") in times or child.tag != "REF_ANNOTATION"
                for child in tier
            )
            for tier in pending
        )
        tier = next((tier for tier, flag in zip(pending, is_ready, strict=True) if flag), None)
        if tier is None:
            raise ValueError("an annotation refers to a parent annotation that does not exist")
        pending.remove(tier)
        is_symbolic = tier[0].tag == "REF_ANNOTATION"
        times |= (
            _subdivide_parents(tier, times)
            if is_symbolic
            else _interpolate_slots(tier, slots, duration)
        )
    return times


def _interpolate_slots(tier: Sequence[Element], slots: dict[str, float], duration: float) -> Times:
    """Give the annotations between two aligned slots equal durations, and add to `slots`."""
    slot_ids = [child.attrib[f"TIME_SLOT_REF{side}"] for child in tier for side in (1, 2)]
    positions = (np.arange(len(slot_ids)) + 1) // 2  # annotations that end at or before each slot
    anchors = [
        (position, slots[slot])
        for position, slot in zip(positions, slot_ids, strict=True)
        if slot in slots
    ]
    anchor_positions, anchor_times = np.transpose(
        [(-1e-9, 0), *anchors, (len(tier) + 1e-9, duration)]
    )
    for slot, time in zip(
        slot_ids, np.interp(positions, anchor_positions, anchor_times), strict=True
    ):
        slots.setdefault(slot, round(float(time), 3))
    return {
        child.attrib["ANNOTATION_ID"]: (slots[start], slots[end])
        for child, start, end in zip(tier, slot_ids[::2], slot_ids[1::2], strict=True)
    }


def _subdivide_parents(
    tier: Sequence[Element], parent_times: Mapping[str, tuple[float, float]]
) -> Times:
    """Divide each parent's interval equally among its symbolic children, in their linked order."""
    successors: dict[str, dict[str | None, str]] = defaultdict(dict)
    for child in tier:
        siblings = successors[child.attrib["ANNOTATION_REF"]]
        previous_id = child.get("PREVIOUS_ANNOTATION")
        if previous_id in siblings:  # unlinked siblings are in document order
            previous_id = next(reversed(siblings.values()))
        siblings[previous_id] = child.attrib["ANNOTATION_ID"]
    times: Times = {}
    for parent_id, siblings in successors.items():
        child_id = None
        for start, end in pairwise(
            np.linspace(*parent_times[parent_id], len(siblings) + 1).round(3).tolist()
        ):
            times[child_id := siblings[child_id]] = start, end
    return times


def _find_media(root: Element, path: Path) -> str | None:
    """Return the first linked file: by its relative URL if that exists, else its absolute one."""
    if (media := root.find("HEADER/MEDIA_DESCRIPTOR")) is None:
        return None
    relative_url = media.get("RELATIVE_MEDIA_URL", "")
    candidates = (path.parent / name for name in (relative_url, unquote(relative_url)))
    existing = next((candidate for candidate in candidates if candidate.is_file()), None)
    return str(existing) if existing else url2pathname(urlparse(media.attrib["MEDIA_URL"]).path)
