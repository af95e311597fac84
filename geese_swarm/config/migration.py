"""Settings that an earlier release had. Stored configs and users' files may still name them."""

from collections.abc import Mapping
from typing import Any

REMOVED = "geese.archive", "geese.archive_by", "geese.niche", "geese.season"


def migrated(values: Mapping[str, Any]) -> dict[str, Any]:
    values = dict(values)
    for group, name in (path.split(".") for path in REMOVED):
        if isinstance(old := values.get(group), Mapping) and name in old:
            values[group] = {key: value for key, value in old.items() if key != name}
            if name == "archive_by":  # a stored run, whose agents never searched alone
                values[group].setdefault("alone", False)
    return values
