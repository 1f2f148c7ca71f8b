"""Put a photo's facts into a packet so that the next export, or indexing, can take them out.

An export is two layers on what others wrote: properties copied from the sidecars that this one
hides, then photolore's values. Each export first lifts both layers of the last.
"""

from collections.abc import Mapping, Sequence

from photolore.export import fields
from photolore.export.packet import Packet
from photolore.export.summary import printable
from photolore.facts.record import Record
from photolore.photos import provenance
from photolore.photos.provenance import DATES, NAMES, POSITION, REPEATS, REPLACED, WROTE, entries
from photolore.photos.xmp import read_properties

STEM = "stem"  # the donor `a.xmp`, as against the "own" `a.jpg.xmp`

_COPIED = "photolore:Copied"
_SUPERSEDED = "photolore:Superseded"


def merge(record: Record, packet: Packet, donors: Mapping[str, Packet], beside: bool) -> None:
    """Raises `ValueError` if a property has a form that cannot be changed without loss."""
    copied_before = set(packet.values(_COPIED))
    superseded = _lift_values(packet)
    for name in packet.names() if copied_before else ():
        # A copy whose original is gone is all that is left of it, and stays.
        if any(f"{kind} {name} {packet.digest(name)}" in copied_before for kind in donors):
            packet.remove(name)
    if beside and packet.names() and not copied_before:
        donors = {}  # another program's sidecar, which came first before the export too
    notes = {_SUPERSEDED: superseded, **_copy(packet, donors), WROTE: [], REPLACED: []}
    _put_facts(record, packet, notes)
    for name, value in (fields.own_fields(record) | notes).items():
        if isinstance(value, str):
            packet.put(name, value)
        else:
            packet.add_items(name, value)


def _lift_values(packet: Packet) -> list[str]:
    """Take out what an export wrote. Returns the replaced values that cannot go back."""
    now = packet.properties()
    before = provenance.before_export(now)
    for name in dict.fromkeys(name for name, _ in entries(now, WROTE) + entries(now, REPLACED)):
        values = before.get(name, [])
        if values == now.get(name, []):
            continue
        if values and name in (*DATES, *POSITION, *NAMES):
            packet.put(name, values[0])
        else:
            packet.keep_items(name, values)
    for name in now:
        if name.startswith("photolore:"):
            packet.remove(name)
    stranded = [f"{n}={v}" for n, v in entries(now, REPLACED) if v not in packet.values(n)]
    return list(dict.fromkeys([*now.get(_SUPERSEDED, ()), *stranded]))


def _copy(packet: Packet, donors: Mapping[str, Packet]) -> dict[str, list[str]]:
    copied, repeats = [], []
    for kind, donor in donors.items():
        _lift_values(donor)
        names = packet.copy_from(donor)
        copied += [f"{kind} {name} {packet.digest(name)}" for name in names]
        if kind == STEM:
            for name, values in read_properties(donor.text().encode()).items():
                if name.partition("/")[0] in names:
                    repeats += [f"{name}={value}" for value in values]
    return {_COPIED: copied, REPEATS: repeats}


def _put_facts(record: Record, packet: Packet, notes: dict[str, list[str]]) -> None:
    """Only a person's word replaces a value: the sidecar may be newer than the library."""

    def put(group: Sequence[str], ours: Mapping[str, str], overrule: bool) -> None:
        theirs = [(name, value) for name in group for value in packet.values(name)]
        if dict(theirs) == ours or (theirs and not overrule):
            return
        for name in group:
            if not packet.is_plain(name):
                raise ValueError(f"its {name} is not plain text")
            packet.remove(name)
        for name, value in ours.items():
            packet.put(name, value)
        notes[REPLACED] += [f"{name}={value}" for name, value in theirs]
        notes[WROTE] += [f"{name}={value}" for name, value in ours.items()]

    def add(name: str, items: Sequence[str], kind: str) -> None:
        present = {"", *packet.values(name)}
        new = [x for x in dict.fromkeys(printable(x).strip() for x in items) if x not in present]
        packet.add_items(name, new, kind)
        notes[WROTE] += [f"{name}={item}" for item in new]

    placed = record.where.source == "person"
    names = fields.name_fields(record)
    if placed and not any(c.about == "where" and "sidecar" in c.source for c in record.conflicts):
        names = {name: value for name in NAMES for value in packet.values(name)} | names
    dated = record.when.source == "person" or record.entered.date_unknown
    put(DATES, fields.date_fields(record), dated)
    put(POSITION, fields.position_fields(record), placed)
    put(NAMES, names, placed)
    add("dc:subject", fields.keywords(record), "Bag")
    if record.caption and not packet.values("dc:description"):
        packet.remove("dc:description")
        add("dc:description", [record.caption], "Alt")
